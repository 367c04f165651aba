import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { describeFailure } from '../recovery/sweep';
import { soakRun } from './soak-run';

// `npm run soak` is the long form. `SOAK_SEEDS=17,40-45 npm run soak` repeats the faults and the person's actions of
// those runs, though not the order in which parallel agents finish.
const LONG = import.meta.env.MODE === 'soak';
const SEEDS = seedsIn(process.env.SOAK_SEEDS ?? (LONG ? '1-500' : '1-8'));
/** More than there are cores, since a run spends some of its time in hangs and waits. */
const AT_ONCE = Number(process.env.SOAK_AT_ONCE ?? 4);

function seedsIn(text: string) {
  return text.split(',').flatMap((part) => {
    const [, first, last = first] = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(part) ?? [];
    if (!(Number(first) <= Number(last))) throw new Error(`SOAK_SEEDS: "${part}" is not like 17 or 1-250.`);
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
  });
}

/** One table of the person's actions by their moment, and one of all else. */
function printTally(tally: Map<string, number>) {
  const actions: Record<string, Record<string, number>> = {};
  const rest: Record<string, number> = {};
  for (const [what, times] of [...tally].sort()) {
    const [, moment, action] = /^person (.*?): (.*)/.exec(what) ?? [];
    if (action) actions[action] = { ...actions[action], [moment]: times };
    else rest[what] = times;
  }
  console.table(actions);
  console.table(rest);
}

test(
  `${SEEDS.length} runs with random faults and a busy person land their own work once, and lose or repeat nothing`,
  async () => {
    const tally = new Map<string, number>();
    const count = (what: string, amount = 1) => void tally.set(what, (tally.get(what) ?? 0) + amount);
    const failures: string[] = [];
    await pLimit(AT_ONCE).map(SEEDS, async (seed) => {
      const told = await soakRun(seed, count).then(
        (story) => [`seed ${seed} held`, ...(SEEDS.length === 1 ? story : [])].join('\n    '),
        (error) => {
          failures.push([`seed ${seed} FAILED: ${describeFailure(error)}`, ...error.story].join('\n    '));
          return failures.at(-1);
        },
      );
      if (LONG) process.stdout.write(`${told}\n`);
    });
    if (LONG) printTally(tally);
    const listed = LONG ? failures.map((failure) => failure.split('\n')[0]) : failures;
    expect(failures.length, listed.join('\n')).toBe(0);
    // A soak in which nothing happens proves nothing. A few chosen seeds may well be quiet.
    for (const kind of SEEDS.length < 8 ? [] : ['fault', 'person in a run', 'person in a landing', 'landed']) {
      const times = [...tally].filter(([what]) => what.startsWith(kind)).reduce((sum, [, each]) => sum + each, 0);
      expect(times, kind).toBeGreaterThanOrEqual(SEEDS.length / 4);
    }
  },
  120_000 * SEEDS.length,
);
