import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { identify } from '../../src/core/processes/identity';
import { makeProject, type TestProject, until } from '../support/project';
import { planOf } from '../support/roles';
import {
  breaches,
  checkRun,
  FILES,
  KINDS,
  plans,
  play,
  type RandomPlan,
  runsOf,
  tasksOf,
} from '../workflows/random-plans';

// The same property runs on many plans in test/workflows. This counts real processes and reads git's own reflog.

/** This is red for a file that is broken, and for two that make the same claim. */
const CHECK = `! grep -qs broken T*.txt && test -z "$(cat T*.txt | grep claim | sort | uniq -d)"`;

/** This plan runs first, and holds every kind of case. The rest of the PROPERTY_RUNS plans are random. */
const EVERY_KIND: RandomPlan = {
  maxParallel: 3,
  tasks: [
    { behaviour: 'claims', area: 'lib/a.txt' },
    { behaviour: 'claims' },
    { behaviour: 'red', area: 'lib/**' },
    { behaviour: 'red-in-check' },
    { behaviour: 'finding', depends: ['T1'] },
    { behaviour: 'stray' },
    { behaviour: 'blocked' },
  ].map((task, index) => ({ id: `T${index + 1}`, area: '', depends: [], delay: 200, ...task })),
};

const stray = (call) => call.shell('echo stray > T0.txt; echo stray >> README.md');

function filesAt({ git }: TestProject, commit: string): Record<string, string> {
  const names = git('ls-tree', '-r', '--name-only', commit).match(/^(.*\.txt|README\.md)$/gm);
  return Object.fromEntries(names.map((name) => [name, git('show', `${commit}:${name}`)]));
}

async function runPlan(plan: RandomPlan) {
  const { maxParallel } = plan;
  const broken: string[] = [];
  const seen: string[] = [];
  const p: TestProject = await makeProject({
    shared: true,
    files: { 'plan.md': planOf(tasksOf(plan)), ...FILES },
    config: { check: CHECK, permissions: 'trust', limits: { maxParallel } },
    agent: async (call) => {
      const beside = p.calls.filter((other) => other !== call && identify(other.pid));
      const isMerged = (id: string) =>
        existsSync(join(call.cwd, `${id}.txt`)) &&
        readFileSync(join(call.cwd, `${id}.txt`), 'utf8').trim() === p.shown(`${id}.txt`);
      broken.push(...breaches(plan, call, beside, isMerged));
      if (beside.length >= maxParallel)
        broken.push(`${call.role} ${call.subject} is agent ${beside.length + 1} of ${maxParallel}`);
      if (maxParallel > 1 && beside.length + 1 === maxParallel) seen.push('the parallel limit');
      if (plan === EVERY_KIND) await until(() => p.calls.length >= maxParallel, 'the first agents');
      return play(call, plan, { wait: sleep, stray });
    },
  });
  try {
    const { json } = await p.muster('run', '--plan', 'plan.md', '--yes', '--json');
    expect(broken).toEqual([]);
    const reflog = p.git('reflog', '--format=%H', json.branch).split('\n');
    const trees = reflog.toReversed().map((commit) => filesAt(p, commit));
    return [...seen, ...checkRun(plan, json, trees)];
  } finally {
    await p.close();
  }
}

test('on real git, dependencies, scopes and the parallel limit hold, and the branch is never red', async () => {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(plans, async (plan) => {
      for (const each of await runPlan(plan)) seen.add(each);
    }),
    { ...runsOf(2), examples: [[EVERY_KIND]] },
  );
  expect([...seen]).toEqual(expect.arrayContaining([...KINDS, 'the parallel limit']));
}, 1_800_000);
