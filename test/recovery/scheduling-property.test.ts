import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { identify } from '../../src/core/processes/identity';
import { makeProject, type TestProject } from '../support/project';
import { CLEAN, DONE, finding, GOOD_ROLES, objecting, planOf } from '../support/roles';
import type { AgentCall, AgentHandler } from '../support/scripted-agent';

/** Red for a file that is broken, and for two that make the same claim. */
const CHECK = `! grep -qs broken T*.txt && test -z "$(cat T*.txt | grep claim | sort | uniq -d)"`;

/** What an implementer leaves in its task's file. Only `red` fails the task's own verify. */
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

/** A scope beside the task's own file, and the file in it that the task adds a line to. */
const AREAS = { 'lib/a.txt': 'lib/a.txt', 'lib/**': 'lib/a.txt', 'doc/*.txt': 'doc/b.txt' };

const plans = fc.record({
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

type RandomPlan = typeof plans extends fc.Arbitrary<infer T> ? T : never;

function planText({ tasks }: RandomPlan) {
  const keysOf = ({ id, area, depends }: RandomPlan['tasks'][0]) => ({
    verify: `grep -q ok ${id}.txt`,
    writable: [`${id}.txt`, area].filter(Boolean).join(', '),
    ...(depends.length > 0 && { depends: depends.join(', ') }),
  });
  return planOf(Object.fromEntries(tasks.map((task) => [task.id, keysOf(task)])));
}

async function play(call: AgentCall, task: RandomPlan['tasks'][0] | undefined): ReturnType<AgentHandler> {
  await sleep(task?.delay ?? 0);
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
  if (behaviour === 'stray') await call.shell('echo stray > T0.txt; echo stray >> README.md');
  return DONE;
}

/** The rules that are broken at the moment when `call` starts. `beside` are the agents whose processes still live. */
function breaches(p: TestProject, { tasks, maxParallel }: RandomPlan, call: AgentCall, beside: AgentCall[]) {
  const taskOf = ({ subject }: AgentCall) => tasks.find(({ id }) => id === subject);
  const writesIn = (agent: AgentCall) => !agent.role.endsWith('reviewer') && AREAS[taskOf(agent)?.area ?? ''];
  const isMerged = (id: string) =>
    existsSync(join(call.cwd, `${id}.txt`)) &&
    readFileSync(join(call.cwd, `${id}.txt`), 'utf8').trim() === p.shown(`${id}.txt`);
  return [
    ...(beside.length >= maxParallel ? [`is agent ${beside.length + 1} of ${maxParallel}`] : []),
    ...(call.role === 'resolver' ? ['is needed, so two tasks wrote one file from one base'] : []),
    ...(call.role === 'implementer' ? (taskOf(call)?.depends ?? []) : [])
      .filter((id) => !isMerged(id))
      .map((id) => `started without ${id}`),
    ...beside
      .filter((other) => writesIn(call) && writesIn(call) === writesIn(other))
      .map((other) => `writes beside ${other.subject}`),
  ].map((breach) => `${call.role} ${call.subject} ${breach}`);
}

function filesAt({ git }: TestProject, commit: string): Record<string, string> {
  const names = git('ls-tree', '--name-only', commit).match(/^T\d+\.txt$/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.slice(0, -4), git('show', `${commit}:${name}`)]));
}

function isGreen(files: Record<string, string>) {
  const texts = Object.values(files);
  return texts.every((text) => /^ok( claim)?$/.test(text)) && texts.filter((text) => text.includes('claim')).length < 2;
}

/** Checks one plan, and says what it came across. */
async function runPlan(plan: RandomPlan) {
  const { tasks, maxParallel } = plan;
  const broken: string[] = [];
  const seen = new Set<string>();
  const p: TestProject = await makeProject({
    shared: true,
    files: { 'plan.md': planText(plan), 'lib/a.txt': 'a\n', 'doc/b.txt': 'b\n' },
    config: { check: CHECK, permissions: 'trust', limits: { maxParallel } },
    agent: (call) => {
      const beside = p.calls.filter((other) => other !== call && identify(other.pid));
      broken.push(...breaches(p, plan, call, beside));
      if (maxParallel > 1 && beside.length + 1 === maxParallel) seen.add('the parallel limit');
      return play(
        call,
        tasks.find(({ id }) => id === call.subject),
      );
    },
  });
  try {
    const { json } = await p.muster('run', '--plan', 'plan.md', '--yes', '--json');
    expect(broken).toEqual([]);
    const reflog = p.git('reflog', '--format=%H', json.branch).split('\n');
    expect(reflog.map((commit) => filesAt(p, commit)).filter((files) => !isGreen(files))).toEqual([]);

    const having = (status: string) => tasks.filter((_, index) => json.tasks[index].status === status);
    const done = having('done').map(({ id }) => id);
    expect(Object.keys(filesAt(p, json.branch))).toEqual(done);
    expect(p.shown('README.md')).toBe('A project.');
    for (const file of new Set(Object.values(AREAS))) {
      const writers = having('done').filter(({ area }) => AREAS[area] === file);
      expect(p.shown(file).split('\n').slice(1).sort()).toEqual(writers.map(({ id }) => id));
      if (writers.length > 1 && maxParallel > 1) seen.add('writers that overlap');
    }
    for (const { behaviour } of having('blocked')) expect(['blocked', 'claims-for-good']).toContain(behaviour);
    for (const { depends } of having('pending')) expect(done).not.toEqual(expect.arrayContaining(depends));
    expect([having('running'), json.status]).toEqual([[], done.length === tasks.length ? 'done' : 'failed']);

    for (const { behaviour, depends } of having('done')) seen.add(behaviour).add(`${depends.length} dependencies`);
    if (having('blocked').length > 0) seen.add('blocked');
    if (tasks.filter(({ id, behaviour }) => behaviour === 'claims' && done.includes(id)).length > 1)
      seen.add('a clash');
    return seen;
  } finally {
    await p.close();
  }
}

test('on random plans, dependencies, scopes and the parallel limit hold, and the branch is never red', async () => {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(plans, async (plan) => {
      for (const each of await runPlan(plan)) seen.add(each);
    }),
    {
      seed: Number(process.env.PROPERTY_SEED ?? 1),
      numRuns: Number(process.env.PROPERTY_RUNS ?? 12),
      unbiased: true,
      endOnFailure: true,
    },
  );
  const kinds = ['red', 'red-in-check', 'finding', 'stray', 'blocked', 'a clash', '1 dependencies'];
  expect([...seen]).toEqual(expect.arrayContaining([...kinds, 'the parallel limit', 'writers that overlap']));
}, 1_800_000);
