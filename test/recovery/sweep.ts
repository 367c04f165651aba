import pLimit from 'p-limit';
import { expect } from 'vitest';
import { audit, resultOf } from './audit';
import type { Scenario } from './scenarios';
import { type Sabotage, type Trial, type TrialOptions, withTrial } from './trial';

export const SWEEP_TIMEOUT_MS = 30 * 60_000;

/** Tries the cases two at a time, and gives a line for each that fails. */
export async function failuresAmong<T>(cases: T[], name: (item: T) => string, attempt: (item: T) => Promise<unknown>) {
  const failure = (item: T, { message, actual }: Error & { actual?: unknown }) =>
    `${name(item)}: ${message}${actual === undefined ? '' : ` ${JSON.stringify(actual)}`}`;
  const results = await pLimit(2).map(cases, (item) =>
    attempt(item).then(
      () => [],
      (error) => [failure(item, error)],
    ),
  );
  return results.flat();
}

/**
 * Runs a scenario undisturbed, then once for each sabotage that `choose` makes of the points it passed, with a resume.
 * `SWEEP_ONLY`, a regular expression such as `after git commit`, narrows that to the sabotages that it matches.
 */
export async function sweep(
  scenario: Scenario,
  choose: (points: string[]) => Sabotage[],
  recover: (trial: Trial, first: Awaited<ReturnType<Trial['go']>>) => Promise<void>,
  options: TrialOptions = {},
) {
  const { points, result } = await withTrial(scenario, options, async (trial) => {
    const { points } = await trial.go();
    await audit(trial);
    return { points, result: resultOf(trial) };
  });
  const name = ({ how, at }: Sabotage) => `${how} ${at}`;
  const chosen = choose(points);
  const tried = chosen.filter((sabotage) => new RegExp(process.env.SWEEP_ONLY ?? '').test(name(sabotage)));
  const failures = await failuresAmong(tried, name, (sabotage) =>
    withTrial(scenario, options, async (trial) => {
      const first = await trial.go(sabotage);
      expect(first.struck, 'the point that was struck').toBe(sabotage.at);
      await recover(trial, first);
      await audit(trial);
      expect(resultOf(trial)).toEqual(result);
    }),
  );
  expect(failures.length, failures.join('\n')).toBe(0);
  return { chosen, result };
}
