import type { Tokens } from '../agents/driver';
import type { RunState } from '../journal/state';
import { dollars } from '../wording';

/** What a run has cost, in words that never claim more than is known. */
export function spendOf(run: RunState): string {
  const unpriced = run.calls.some((call) => call.status === 'done' && call.costUsd === undefined);
  const amount = `${unpriced ? 'at least ' : ''}${dollars(run.costUsd)}`;
  return run.spec.estimatedCost ? `${amount} estimated, ${tokenCount(run.tokens)}` : amount;
}

export function tokenCount({ input, output, cacheRead, cacheWrite }: Tokens): string {
  const total = input + output + cacheRead + cacheWrite;
  if (total < 1000) return `${total} tokens`;
  return total < 1e6 ? `${(total / 1e3).toFixed(1)}k tokens` : `${(total / 1e6).toFixed(1)}M tokens`;
}
