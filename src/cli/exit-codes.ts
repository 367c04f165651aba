import type { RunState } from '../core/journal/state';

export const EXIT = { done: 0, failed: 1, badInput: 2, paused: 3, stopped: 130, outputClosed: 141 } as const;

export function exitCodeOf({ status }: RunState): number {
  return status === 'done' || status === 'paused' || status === 'stopped' ? EXIT[status] : EXIT.failed;
}
