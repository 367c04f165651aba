import pLimit from 'p-limit';
import { expect } from 'vitest';
import { audit, resultOf } from './audit';
import type { Scenario } from './scenarios';
import { type Sabotage, type Trial, type TrialOptions, withTrial } from './trial';

export const SWEEP_TIMEOUT_MS = 30 * 60_000;

const EVERY_POINT = import.meta.env.MODE === 'sweep';

const SAMPLE_SIZE = 5;

/** Takes a few of a list, spread evenly over it. */
function sampleOf<T>(all: T[]) {
  const size = Math.min(SAMPLE_SIZE, all.length);
  return Array.from({ length: size }, (_, index) => all[Math.floor(((index + 0.5) * all.length) / size)]);
}

/** An error in one line, with the value that an assertion found. */
export function describeFailure({ message, actual }: Error & { actual?: unknown }) {
  return actual === undefined ? message : `${message} ${JSON.stringify(actual)}`;
}

/**
 * Runs a scenario undisturbed, then once for each sabotage that `choose` makes of the points it passed, with a resume.
 * `npm run sweep` tries them all, and other commands only a sample. `SWEEP_ONLY`, a regular expression
 * such as `after git commit`, picks the sabotages that it matches.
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
  const only = process.env.SWEEP_ONLY;
  const tried = only
    ? chosen.filter((sabotage) => new RegExp(only).test(name(sabotage)))
    : EVERY_POINT
      ? chosen
      : sampleOf(chosen);
  const failures: string[] = [];
  const missed: string[] = [];
  await pLimit(2).map(tried, (sabotage) =>
    withTrial(scenario, options, async (trial) => {
      const first = await trial.go(sabotage);
      if (first.struck !== sabotage.at) missed.push(name(sabotage));
      await recover(trial, first);
      await audit(trial);
      expect(resultOf(trial)).toEqual(result);
    }).catch((error) => failures.push(`${name(sabotage)}: ${describeFailure(error)}`)),
  );
  expect(failures.length, failures.join('\n')).toBe(0);
  // Work that runs side by side may need one worktree more or fewer, so not every run passes every point.
  expect(missed.length, `points never reached: ${missed.join(', ')}`).toBeLessThan(Math.min(tried.length / 2, 5));
  return { chosen, result };
}
