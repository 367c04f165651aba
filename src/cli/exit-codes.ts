import { hasObjections } from '../core/journal/review';
import type { RunState } from '../core/journal/state';

export const EXIT = { done: 0, failed: 1, badInput: 2, paused: 3, stopped: 130, outputClosed: 141 } as const;

export function exitCodeOf(run: RunState): number {
  const { status } = run;
  if (status === 'done' && hasObjections(run)) return EXIT.failed;
  return status === 'done' || status === 'paused' || status === 'stopped' ? EXIT[status] : EXIT.failed;
}
