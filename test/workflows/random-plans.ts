import fc from 'fast-check';
import { expect } from 'vitest';
import { CLEAN, DONE, finding, GOOD_ROLES, objecting } from '../support/roles';

// The scheduling property runs these plans twice: many in memory, and a few on real git.

/** An implementer leaves this in its task's file. Only `red` fails the task's own verify. */
const FIRST_TEXT = {
  clean: 'ok',
  red: 'broken',
  'red-in-check': 'ok broken',
  claims: 'ok claim',
  'claims-for-good': 'ok claim',
  finding: 'ok draft',
  stray: 'ok',
  blocked: 'broken',
};

/** Each key is a scope beside the task's own file, and the task adds a line to the file that it maps to. */
const AREAS = { 'lib/a.txt': 'lib/a.txt', 'lib/**': 'lib/a.txt', 'doc/*.txt': 'doc/b.txt' };

export const FILES = { 'lib/a.txt': 'a\n', 'doc/b.txt': 'b\n' };

export const plans = fc.record({
  maxParallel: fc.integer({ min: 1, max: 4 }),
  tasks: fc
    .array(
      fc.record({
        behaviour: fc.constantFrom(...Object.keys(FIRST_TEXT), 'clean', 'claims', 'claims'),
        area: fc.constantFrom(...Object.keys(AREAS), '', '', ''),
        after: fc.array(fc.nat(11), { maxLength: 2 }),
        delay: fc.constantFrom(0, 20, 80, 200),
      }),
      { minLength: 4, maxLength: 8 },
    )
    .map((tasks) =>
      tasks.map(({ after, ...task }, index) => ({
        ...task,
        id: `T${index + 1}`,
        depends: [...new Set(after)].filter((other) => other < index).map((other) => `T${other + 1}`),
      })),
    ),
});

export type RandomPlan = typeof plans extends fc.Arbitrary<infer T> ? T : never;

export function tasksOf({ tasks }: RandomPlan) {
  const keysOf = ({ id, area, depends }: RandomPlan['tasks'][0]) => ({
    verify: `grep -q ok ${id}.txt`,
    writable: [`${id}.txt`, area].filter(Boolean).join(', '),
    ...(depends.length > 0 && { depends: depends.join(', ') }),
  });
  return Object.fromEntries(tasks.map((task) => [task.id, keysOf(task)]));
}

/** Plays any role. `wait` takes the task's delay, and `stray` changes files past the guard. */
export async function play(call, { tasks }: RandomPlan, { wait, stray }) {
  const task = tasks.find(({ id }) => id === call.subject);
  await wait(task?.delay ?? 0);
  if (!task) return CLEAN;
  const { id, area, behaviour } = task;
  if (call.role === 'reviewer') {
    return (await call.read(`${id}.txt`)).includes('draft') ? objecting(finding('It is a draft')) : CLEAN;
  }
  if (call.role === 're-reviewer') return GOOD_ROLES['re-reviewer'](call);
  if (call.role === 'fixer') {
    if (behaviour !== 'claims-for-good') await call.write(`${id}.txt`, 'ok\n');
    return DONE;
  }
  if (call.prompt.includes('These files are outside your scope')) return DONE;
  await call.write(`${id}.txt`, `${FIRST_TEXT[behaviour]}\n`);
  if (behaviour === 'blocked') return { status: 'BLOCKED', summary: 'I cannot.' };
  if (area) await call.write(AREAS[area], `${await call.read(AREAS[area])}${id}\n`);
  if (behaviour === 'stray') await stray(call);
  return DONE;
}

/**
 * Lists the rules that are broken at the moment when `call` starts. `beside` holds the other agents that are at work,
 * and `isMerged` says whether the call's worktree has a task's file as the run's branch has it.
 */
export function breaches({ tasks }: RandomPlan, call, beside, isMerged: (id: string) => boolean) {
  const taskOf = ({ subject }) => tasks.find(({ id }) => id === subject);
  const writesIn = (agent) => !agent.role.endsWith('reviewer') && AREAS[taskOf(agent)?.area ?? ''];
  return [
    ...(call.role === 'resolver' ? ['is needed, so two tasks wrote one file from one base'] : []),
    ...(call.role === 'implementer' ? (taskOf(call)?.depends ?? []) : [])
      .filter((id) => !isMerged(id))
      .map((id) => `started without ${id}`),
    ...beside
      .filter((other) => writesIn(call) && writesIn(call) === writesIn(other))
      .map((other) => `writes beside ${other.subject}`),
  ].map((breach) => `${call.role} ${call.subject} ${breach}`);
}

type Files = Record<string, string>;

const taskFiles = (files: Files) => Object.keys(files).filter((name) => /^T\d+\.txt$/.test(name));

function isGreen(files: Files) {
  const texts = taskFiles(files).map((name) => files[name].trimEnd());
  return texts.every((text) => /^ok( claim)?$/.test(text)) && texts.filter((text) => text.includes('claim')).length < 2;
}

/** Checks an ended run, and returns what it came across. `trees` holds all that its branch has had, oldest first. */
export function checkRun({ tasks, maxParallel }: RandomPlan, json, trees: Files[]) {
  const seen: string[] = [];
  const last = trees.at(-1);
  expect(trees.filter((files) => !isGreen(files))).toEqual([]);

  const having = (status: string) => tasks.filter((_, index) => json.tasks[index].status === status);
  const done = having('done').map(({ id }) => id);
  expect(taskFiles(last).sort()).toEqual(done.map((id) => `${id}.txt`));
  expect(last['README.md'].trimEnd()).toBe('A project.');
  for (const file of new Set(Object.values(AREAS))) {
    const writers = having('done').filter(({ area }) => AREAS[area] === file);
    expect(last[file].trimEnd().split('\n').slice(1).sort()).toEqual(writers.map(({ id }) => id));
    if (writers.length > 1 && maxParallel > 1) seen.push('writers that overlap');
  }
  for (const { behaviour } of having('blocked')) expect(['blocked', 'claims-for-good']).toContain(behaviour);
  for (const { depends } of having('pending')) expect(done).not.toEqual(expect.arrayContaining(depends));
  expect([having('running'), json.status]).toEqual([[], done.length === tasks.length ? 'done' : 'failed']);

  for (const { behaviour, depends } of having('done')) seen.push(behaviour, `${depends.length} dependencies`);
  if (having('blocked').length > 0) seen.push('blocked');
  if (tasks.filter(({ id, behaviour }) => behaviour === 'claims' && done.includes(id)).length > 1) seen.push('a clash');
  return seen;
}

/** A set of plans proves little unless `checkRun` came across all of these. */
export const KINDS = [
  'red',
  'red-in-check',
  'finding',
  'stray',
  'blocked',
  'a clash',
  '1 dependencies',
  'writers that overlap',
];

export const runsOf = (byDefault: number) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: Number(process.env.PROPERTY_RUNS ?? byDefault),
  unbiased: true,
  endOnFailure: true,
});
