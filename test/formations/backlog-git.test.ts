import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject, type TestProject } from '../support/project';
import { backlogFiles, backlogProject, byTask, doing, numberOf, PIPELINE, SCHEDULE, TRUSTING } from './formation';

// The person uses git while a run works on a task, or afterwards.

async function listed(p: TestProject) {
  const { tasks, problems } = (await p.muster('tasks', '--json')).json;
  expect(problems.filter(({ severity }) => severity === 'error')).toEqual([]);
  return tasks.map(({ id, status }) => `${id} ${status}`).sort();
}

const commitsOf = (p: TestProject, path: string) => p.git('log', '--format=%h', '--no-merges', '--', path).split('\n');

test('a stash under the scheduler gets no task paid for or landed twice, and can be popped', async () => {
  const agent = byTask({ 2: (call) => p.git('stash', '-u') && doing(call) });
  const p = await backlogProject({ 1: {}, 2: {}, 3: { needs: [1, 2] } }, { agent });
  expect((await p.muster(...SCHEDULE, '--land')).code).toBe(0);
  expect([p.calls.map(numberOf), commitsOf(p, '1.txt').length]).toEqual([[1, 2, 3], 1]);
  p.git('stash', 'pop');
  expect(await listed(p)).toEqual(['TASK_1 done', 'TASK_2 done', 'TASK_3 done']);
});

test('a stash that takes the person’s own edit of a task with it does not send the task back', async () => {
  const tasks = (details: string) => ({
    '.taskmaster/tasks/tasks.json': JSON.stringify({
      master: { tasks: [1, 2].map((id) => ({ id, title: `Job ${id}`, status: 'pending', details })) },
    }),
  });
  const agent = byTask({ 2: (call) => p.git('stash') && doing(call) });
  const p = await makeProject({ files: tasks('Committed'), config: TRUSTING, agent });
  p.write(tasks('Not committed'));
  await p.muster(...SCHEDULE, '--land');
  expect([p.calls.map(numberOf), await listed(p)]).toEqual([
    [1, 2],
    ['1 done', '2 done'],
  ]);
});

test('a pipeline survives the loss of its task, its reports and all of .formation', async () => {
  let meanwhile: string[] = [];
  const cleaning = (role) => async (call) => {
    p.git('clean', '-fdx');
    if (role === 'reviewer') meanwhile = await listed(p);
    return PIPELINE[role](call);
  };
  const p = await makeProject({
    agent: Object.fromEntries(Object.keys(PIPELINE).map((role) => [role, cleaning(role)])),
  });
  p.write({ ...backlogFiles({ 1: {} }), '.formation/config.yaml': 'permissions: trust\n' });
  const { code, text, json } = await p.muster('run', '--skill', 'overnight', '--land', '--json');
  expect(code, text).toBe(0);
  expect(json).toMatchObject({ proof: 'red-to-green', tasks: [{ id: 'TASK_1', proof: 'red-to-green' }] });
  expect([meanwhile, await listed(p), p.read('T1.txt')]).toEqual([['TASK_1 active'], ['TASK_1 done'], 'T1\n']);
  expect(p.report('task-1-report.md', p.state(json.id).queue[0].run)).toContain('Did it.');

  await p.muster('discard', json.id);
  expect(await listed(p)).toEqual([]);
});

test.each([
  ['a run', ['run', '--json']],
  ['a scheduler', SCHEDULE],
])('the task of %s is done for as long as the branch holds its work', async (_, command) => {
  const p = await backlogProject({ 1: {} });
  const start = p.git('rev-parse', 'HEAD');
  const { id } = (await p.muster(...command, '--land')).json;
  p.git('reset', '--hard', start);
  expect(await listed(p)).toEqual(['TASK_1 active']);
  await p.muster(...SCHEDULE);
  expect(p.calls).toHaveLength(1);

  expect((await p.muster('land', id)).code).toBe(0);
  expect([await listed(p), p.read('1.txt')]).toEqual([['TASK_1 done'], '1.txt']);
  p.git('reset', '--hard', start);
  expect(await listed(p)).toEqual(['TASK_1 active']);
  p.git('merge', '--no-ff', '--no-edit', `muster/${id}`);
  expect(await listed(p)).toEqual(['TASK_1 done']);
  p.git('reset', '--hard', start);
  expect((await p.muster('discard', id, '--yes')).code).toBe(0);
  expect([await listed(p), p.git('status', '--porcelain')]).toEqual([['TASK_1 backlog'], '']);
});

test('a merge by hand lets the next task start, and a discard keeps the task done', async () => {
  const p = await backlogProject({ 1: {}, 2: { needs: [1] } });
  const first = (await p.muster('run', '--json')).json;
  p.git('merge', '--no-edit', `muster/${first.id}`);
  const second = (await p.muster('run', '--json')).json;
  expect(existsSync(join(p.root, '.collaboration/tasks/done/TASK_1_tester.yaml'))).toBe(true);
  p.git('merge', '--no-edit', `muster/${second.id}`);
  await p.muster('discard', second.id);
  p.git('stash', '-u');
  expect([p.calls.map(numberOf), await listed(p)]).toEqual([
    [1, 2],
    ['TASK_1 done', 'TASK_2 done'],
  ]);
});

test('overnight pays nothing where it may not approve plans and no one can', async () => {
  const p = await backlogProject({ 1: {} }, { agent: PIPELINE, config: { permissions: 'ask' } });
  const { code, text } = await p.muster('run', '--skill', 'overnight');
  expect([code, text, p.calls]).toEqual([2, expect.stringContaining('Pass --yes'), []]);
});
