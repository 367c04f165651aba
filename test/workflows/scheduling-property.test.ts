import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { factsOf } from '../../src/core/journal/state';
import { memoryPipeline } from '../memory/project';
import { breaches, checkRun, FILES, KINDS, plans, play, type RandomPlan, runsOf, tasksOf } from './random-plans';

/** Delays are counted in turns of the event loop, so one seed always gives the same order of events. */
async function wait(delay: number) {
  for (let left = delay; left >= 0; left -= 20) await nextTurn();
}

function stray(call) {
  call.change('T0.txt', 'stray\n');
  call.change('README.md', 'stray\n');
}

/** This is red for a file that is broken, and for two that make the same claim. */
async function check(files) {
  await wait(80);
  const having = (word: string) => Object.values(files).filter((text) => text.includes(word)).length;
  return having('broken') === 0 && having('claim') < 2;
}

/** Counts the tasks that hold a worktree. A repair does not wait for a place, so it is left out. */
function tasksAtWork(state) {
  const repaired = factsOf(state, 'remark.made').filter(({ text }) => text.startsWith('merge repair'));
  return state.tasks.filter(
    ({ id }) => state.leases.has(`work-${id}`) && !repaired.some(({ subject }) => subject === id),
  ).length;
}

async function runPlan(plan: RandomPlan) {
  const { maxParallel } = plan;
  const broken: string[] = [];
  const seen: string[] = [];
  const agent = (call) => {
    const beside = p.calls.filter((other) => other !== call && !other.finished);
    const isMerged = (id: string) =>
      `${id}.txt` in call.files() && call.files()[`${id}.txt`].trim() === p.shown(`${id}.txt`);
    broken.push(...breaches(plan, call, beside, isMerged));
    const atWork = tasksAtWork(p.state());
    if (atWork > maxParallel) broken.push(`${atWork} tasks are at work, and the limit is ${maxParallel}`);
    if (maxParallel > 1 && atWork === maxParallel) seen.push('the parallel limit');
    return play(call, plan, { wait, stray });
  };
  const roles = ['implementer', 'reviewer', 'fixer', 're-reviewer', 'resolver', 'final-reviewer'];
  const p = memoryPipeline(tasksOf(plan), Object.fromEntries(roles.map((role) => [role, agent])), {
    files: FILES,
    config: { check: 'check', limits: { maxParallel } },
    commands: { check },
  });
  const { json } = await p.runPlan();
  expect(broken).toEqual([]);
  const trees = p.repo.reflogs.get(p.branch).map((commit) => p.repo.files(commit));
  return [...seen, ...checkRun(plan, json, trees)];
}

test('on random plans, dependencies, scopes and the parallel limit hold, and the branch is never red', async () => {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(plans, async (plan) => {
      for (const each of await runPlan(plan)) seen.add(each);
    }),
    runsOf(120),
  );
  expect([...seen]).toEqual(expect.arrayContaining([...KINDS, 'the parallel limit']));
}, 1_800_000);
