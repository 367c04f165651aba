import type { Tokens } from '../agents/driver';
import type { RunState } from '../journal/state';
import { dollars } from '../wording';

/** Words a run's cost, and says so if it is an estimate or if some calls reported none. */
export function spendOf(run: RunState): string {
  const unpriced = run.calls.some((call) => call.status === 'done' && call.costUsd === undefined);
  const known = `${unpriced ? 'at least ' : ''}${dollars(run.costUsd)}${run.spec.estimatedCost ? ' estimated' : ''}`;
  const amount = unpriced && run.costUsd === 0 ? 'cost not reported' : known;
  return run.spec.estimatedCost ? `${amount}, ${tokenCount(run.tokens)}` : amount;
}

/** Marks an estimate with a tilde, where there is no room for the word. */
export function shortCost(run: RunState, usd: number): string {
  return `${run.spec.estimatedCost ? '~' : ''}${dollars(usd)}`;
}

export function tokenCount({ input, output, cacheRead, cacheWrite }: Tokens): string {
  return `${shortNumber(input + output + cacheRead + cacheWrite)} tokens`;
}

export function shortNumber(amount: number): string {
  if (amount < 1000) return String(amount);
  return amount < 1e6 ? `${(amount / 1e3).toFixed(1)}k` : `${(amount / 1e6).toFixed(1)}M`;
}
