import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { describeFailure } from '../recovery/sweep';
import { soakRun } from './soak-run';

// `npm run soak` is the long form. `SOAK_SEEDS=17,40 npm run soak` repeats the faults of those runs, though not the
// order in which parallel agents finish.
const LONG = import.meta.env.MODE === 'soak';
const RUNS = Number(process.env.SOAK_RUNS ?? (LONG ? 200 : 8));
const SEEDS = process.env.SOAK_SEEDS?.split(',').map(Number) ?? [...Array(RUNS).keys()];
/** More than there are cores, since a run spends much of its time in hangs and waits. */
const AT_ONCE = 4;

test(
  `${SEEDS.length} runs with random faults lose nothing, repeat no finished call and leave nothing behind`,
  async () => {
    const tally = new Map<string, number>();
    const count = (what: string, amount = 1) => void tally.set(what, (tally.get(what) ?? 0) + amount);
    const failures: string[] = [];
    await pLimit(AT_ONCE).map(SEEDS, async (seed) => {
      const line = await soakRun(seed, count).then(
        (story) => `seed ${seed} held: ${story}`,
        (error) => {
          failures.push(`seed ${seed} FAILED: ${describeFailure(error)}`);
          return failures.at(-1);
        },
      );
      if (LONG) process.stdout.write(`${line}\n`);
    });
    if (LONG) console.table(Object.fromEntries([...tally].sort()));
    expect(failures.length, failures.join('\n')).toBe(0);
    const faults = [...tally].filter(([what]) => what.startsWith('fault')).reduce((sum, [, times]) => sum + times, 0);
    expect(faults).toBeGreaterThanOrEqual(SEEDS.length);
  },
  120_000 * SEEDS.length,
);
