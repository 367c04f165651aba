import { expect, test } from 'vitest';
import { failuresAmong } from '../recovery/sweep';
import { soakRun } from './soak-run';

// `npm run soak` is the long form. A run that fails names its seed: `SOAK_SEED=17 SOAK_RUNS=1 npm run soak` repeats its
// faults, though not the order in which parallel agents finish.
const RUNS = Number(process.env.SOAK_RUNS ?? (import.meta.env.MODE === 'soak' ? 200 : 8));
const FIRST_SEED = Number(process.env.SOAK_SEED ?? 0);

test(
  `${RUNS} runs with random faults lose nothing, repeat no finished call and leave nothing behind`,
  async () => {
    const tally = new Map<string, number>();
    const count = (what: string, amount = 1) => void tally.set(what, (tally.get(what) ?? 0) + amount);
    const seeds = Array.from({ length: RUNS }, (_, index) => FIRST_SEED + index);
    const failures = await failuresAmong(
      seeds,
      (seed) => `seed ${seed}`,
      (seed) => soakRun(seed, count),
    );
    if (import.meta.env.MODE === 'soak') console.table(Object.fromEntries([...tally].sort()));
    expect(failures.length, failures.join('\n')).toBe(0);
    const faults = [...tally].filter(([what]) => what.startsWith('fault')).reduce((sum, [, times]) => sum + times, 0);
    expect(faults).toBeGreaterThanOrEqual(RUNS);
  },
  120_000 * RUNS,
);
