import { expect, test } from 'vitest';
import { until } from '../support/project';
import { inTurn } from '../support/roles';
import { backlogProject, doing, failing, hang, numberOf, statuses } from './formation';

const FILE = (status: string) => `.collaboration/tasks/${status}/TASK_1_tester.yaml`;

test('the next task goes whole into the prompt, is active until its work lands, and is then done', async () => {
  const text = '# A note\r\nid: TASK_1\r\ntitle: Job 1\r\npriority: P0\r\nmy_key: MINE\r\n';
  const p = await backlogProject({ 2: {} }, { files: { [FILE('backlog')]: text } });
  const first = await p.muster('run', '--json');
  expect([first.code, statuses(p)]).toEqual([0, ['active', 'backlog']]);
  expect(p.calls[0].prompt).toMatch(/# A note.*my_key: MINE/s);

  expect((await p.muster('run', '--land')).code).toBe(0);
  expect([p.calls.map(numberOf), statuses(p)]).toEqual([
    [1, 2],
    ['active', 'done'],
  ]);
  expect((await p.muster('land', first.json.id)).code).toBe(0);
  expect([p.read(FILE('done')), p.read('1.txt')]).toEqual([text, '1.txt']);
  expect((await p.muster('run')).code).toBe(2);
});

test.each([
  ['do', 'blocked'],
  ['analyze', 'done'],
  ['council', 'done'],
  ['blitz', 'blocked'],
  ['forge', 'blocked'],
  ['ship', 'blocked'],
])('a run of %s whose agents only talk leaves its task %s', async (skill, status) => {
  const seen = new Set();
  const p = await backlogProject({ 1: {} }, { agent: () => seen.add(statuses(p)[0]) && 'Words.' });
  await p.muster('run', '--skill', skill, '--task', 'TASK_1');
  expect([[...seen], statuses(p)]).toEqual([['active'], [status]]);
});

test('a failure blocks the task with its reason, and a resume takes it up again', async () => {
  const p = await backlogProject({ 1: {} }, { agent: inTurn(failing, doing) });
  await p.muster('run', '--land');
  expect(p.read(FILE('blocked'))).toMatch(/blocked_reason: .*400/);
  expect((await p.muster('resume')).code).toBe(0);
  expect(p.read(FILE('done'))).not.toContain('blocked_reason');
});

test('a stopped run keeps its task, and discarding it gives the task back', async () => {
  const p = await backlogProject({ 1: {} }, { agent: hang });
  await p.muster('run', '--detach');
  await until(() => p.calls.length > 0);
  await p.muster('stop');
  expect(statuses(p)).toEqual(['active']);
  expect((await p.muster('discard', p.state().id, '--yes')).code).toBe(0);
  expect([statuses(p), p.git('status', '--porcelain')]).toEqual([['backlog'], '']);
});

test('discarding an earlier attempt leaves the task with the run that has it now', async () => {
  const p = await backlogProject({ 1: {} }, { agent: inTurn(failing, doing) });
  const first = await p.muster('run', '--json');
  await p.muster('run', '--task', 'TASK_1');
  expect((await p.muster('discard', first.json.id, '--yes')).code).toBe(0);
  expect(statuses(p)).toEqual(['active']);
});

test('an id is also found under dev/pipeline, and one that is nowhere is plain text with a warning', async () => {
  const files = {
    'dev/pipeline/tasks/TASK_70_other.yaml': 'title: Job 70',
    'dev/pipeline/TASK_QUEUE.json': '{ "tasks": [{ "id": "TASK_7", "title": "Job 7" }] }',
  };
  const p = await backlogProject({}, { files, agent: () => 'Words.' });
  for (const id of ['TASK_7', 'TASK_70']) await p.muster('run', '--task', id);
  expect(p.calls.map(numberOf)).toEqual([7, 70]);
  expect((await p.muster('run', '--task', 'TASK_8')).stderr).toMatch(/TASK_8.*text/);
  expect([p.calls[2].prompt.includes('## Task\n\nTASK_8'), p.git('status', '--porcelain')]).toEqual([true, '']);
});
