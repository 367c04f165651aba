import type { RunState } from '../journal/state';
import { dollars, tokenCount } from './wording';

/** What a run has cost, in words that never claim more than is known. */
export function spendOf(run: RunState): string {
  const unpriced = run.calls.some((call) => call.status === 'done' && call.costUsd === undefined);
  const amount = `${unpriced ? 'at least ' : ''}${dollars(run.costUsd)}`;
  return run.spec.estimatedCost ? `${amount} estimated, ${tokenCount(run.tokens)}` : amount;
}
