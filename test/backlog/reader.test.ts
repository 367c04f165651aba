import { symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { BACKLOG_LIMITS } from '../../src/core/backlog/limits';
import { nextTask, queueOrder, waitsFor } from '../../src/core/backlog/order';
import { isBacklogPath } from '../../src/core/backlog/paths';
import { readBacklog, readBacklogInSlices } from '../../src/core/backlog/reader';
import { backlogMd, own, project, TASK_MASTER, TASKS, taskMaster } from './project';

const read = (files: Record<string, string>, options = {}) => readBacklog(project(files).root, options);
const rows = ({ tasks }: ReturnType<typeof read>) => tasks.map(({ id, status }) => `${id} ${status}`);
const messages = ({ problems }: ReturnType<typeof read>) =>
  problems.map(({ file, line, message }) => `${basename(file)}:${line}: ${message}`);

it('lists by status, then by priority, number and dependencies', () => {
  const backlog = read({
    ...own('backlog', 'TASK_10'),
    ...own('backlog', 'TASK_9'),
    ...own('backlog', 'TASK_20', 'priority: P0\ndependencies: [TASK_9, TASK_1]'),
    ...own('backlog', 'TASK_30', 'priority: P1'),
    ...own('backlog', 'TASK_4', 'priority: P0\ndependencies: TASK_2'),
    ...own('done', 'TASK_1'),
    ...own('blocked', 'TASK_2'),
    ...own('active', 'TASK_3'),
  });
  const { tasks } = backlog;
  const queue = ['TASK_30', 'TASK_9', 'TASK_20', 'TASK_10', 'TASK_4'];
  expect(rows(backlog)).toEqual([
    ...queue.map((id) => `${id} backlog`),
    'TASK_3 active',
    'TASK_1 done',
    'TASK_2 blocked',
  ]);
  expect(queueOrder(tasks.toReversed()).map(({ id }) => id)).toEqual(queue);
  expect(tasks.slice(0, 5).map((task) => waitsFor(task, tasks))).toEqual([[], [], ['TASK_9'], [], ['TASK_2']]);
  expect(nextTask(tasks)?.id).toBe('TASK_30');
  expect(nextTask(tasks, { skip: new Set(['TASK_30']) })?.id).toBe('TASK_9');
  expect(nextTask(tasks, { met: new Set(['TASK_9']) })?.id).toBe('TASK_20');
});

it('reads a task as people type it', () => {
  const { tasks, problems } = read({
    [`${TASKS}/backlog/TASK_7_ann.YML`]:
      '\uFEFF# mine\r\nTitle: Hello\r\nPRIORITY:\u00a0p1\r\nDependencies: task_01, 2\r\nx: y\r\n',
    [`${TASKS}/done/a.yaml`]: 'id: 007',
    ...own('done', 'TASK_1'),
    ...own('done', 'TASK_2'),
  });
  expect(problems).toEqual([]);
  expect(tasks[0]).toMatchObject({ id: 'TASK_7', title: 'Hello', priority: 'P1', dependencies: ['TASK_1', 'TASK_2'] });
  expect(tasks[0]?.text).toContain('\nx: y');
  expect(tasks.at(-1)?.id).toBe('007');
});

it('lets no bad file hide another', () => {
  const backlog = read({
    [`${TASKS}/backlog/TASK_1_ann.yaml`]: 'id: TASK_1\ntitle: Fix: the thing\n',
    [`${TASKS}/backlog/TASK_2_ann.yaml`]: '',
    [`${TASKS}/backlog/TASK_3_ann.yaml`]: 'id: ../../x',
    [`${TASKS}/backlog/TASK_4_ann.yaml`]: `#${'x'.repeat(BACKLOG_LIMITS.taskBytes)}`,
    ...own('backlog', 'TASK_5'),
    [TASK_MASTER]: '{\n"tasks": [\n{"id": 1},\n]}',
    'backlog/tasks/task-1 - Open.md': '---\nid: task-1\n',
    'backlog/tasks/readme.md': '# Tasks\n\n---\n\nid: how ids look\n\n---\n',
  });
  expect(rows(backlog)).toEqual(['TASK_5 backlog']);
  expect(messages(backlog)).toEqual(
    [
      /^TASK_1.*:2: .*colon/,
      /^TASK_2.*empty/,
      /^TASK_3.*slash/,
      /^TASK_4.*too large/,
      /^tasks.json:3: .*trailing comma/,
      /^task-1.*front matter/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

it('reports a repeated id, and does not offer finished work again', () => {
  const backlog = read({ ...own('backlog', 'TASK_1'), ...own('done', 'TASK_1') });
  expect([rows(backlog), messages(backlog)]).toEqual([
    ['TASK_1 done'],
    [expect.stringContaining('Duplicate id TASK_1')],
  ]);
});

it('warns of dependencies that can never be met, and counts completed pipeline tasks as met', () => {
  const backlog = read({
    ...own('backlog', 'TASK_1', 'dependencies: [TASK_2]'),
    ...own('backlog', 'TASK_2', 'dependencies: [TASK_1]'),
    ...own('backlog', 'TASK_3', 'dependencies: [TASK_8]'),
    ...own('backlog', 'TASK_4', 'dependencies: [TASK_80]'),
    'dev/pipeline/completed/TASK_80_old.yaml': 'id: TASK_80',
  });
  expect(messages(backlog)).toEqual([
    expect.stringContaining('TASK_3 waits for TASK_8,'),
    expect.stringContaining('cycle'),
  ]);
  expect(nextTask(backlog.tasks)?.id).toBe('TASK_4');
});

it('reads Task Master, with subtasks inside their task', () => {
  const statuses = ['in-progress', 'review', 'completed', 'deferred', 'cancelled', 'odd'];
  const backlog = read(
    taskMaster(
      { id: 1, title: 'One', priority: 'high', dependencies: ['4.1', 2], subtasks: [{ id: 1, title: 'Inner' }] },
      ...statuses.map((status, at) => ({ id: `${at + 2}`, status })),
    ),
  );
  expect(rows(backlog)).toEqual(['1 backlog', '2 active', '3 active', '4 done', '5 blocked', '6 blocked', '7 blocked']);
  expect(backlog.tasks[0]).toMatchObject({
    priority: 'P1',
    dependencies: ['4', '2'],
    line: 4,
    text: expect.stringContaining('Inner'),
  });
  expect(backlog.tasks[4]?.reason).toContain('deferred');
  expect(messages(backlog)).toEqual([expect.stringContaining('"odd" is not known')]);
});

it('reads the Task Master tag that is asked for, and files from before tags', () => {
  const tagged = { [TASK_MASTER]: '{"next": {"tasks": [{"id": 2}]}}' };
  expect(rows(read(tagged, { taskMasterTag: 'next' }))).toEqual(['2 backlog']);
  expect(messages(read(tagged))).toEqual([expect.stringContaining('one of: next')]);
  expect(rows(read({ [TASK_MASTER]: '// old\n{"tasks": [{"id": 1}]}' }))).toEqual(['1 backlog']);
});

it.each([
  ['['.repeat(1_000_000), 'levels deep'],
  [JSON.stringify({ tasks: Array(BACKLOG_LIMITS.tasks + 1).fill({}) }), 'the limit is 20000'],
])('refuses a Task Master file past a limit (%#)', (text, cause) => {
  expect(messages(read({ [TASK_MASTER]: text }))).toEqual([expect.stringContaining(cause)]);
});

it('reads Backlog.md with its own statuses, an older prefix and an unquoted @name', () => {
  const backlog = read({
    'backlog/config.yml': 'statuses: [Ideas, Building, Shipped]\ntask_prefix: app',
    ...backlogMd('APP-1', 'ideas', 'dependencies:\n  - task-3\n  - task-4.1\npriority: low\n'),
    ...backlogMd('APP-2', 'Building'),
    ...backlogMd('APP-3', 'Shipped'),
    ...backlogMd('APP-4.1', 'Building', '', 'completed'),
  });
  expect([rows(backlog), backlog.problems]).toEqual([
    ['APP-1 backlog', 'APP-2 active', 'APP-3 done', 'APP-4.1 done'],
    [],
  ]);
  expect(backlog.tasks[0]).toMatchObject({
    title: 'Ask @ann',
    priority: 'P3',
    dependencies: ['APP-3', 'APP-4.1'],
    line: 2,
  });
});

it.skipIf(process.platform === 'win32')('reads no task through a link', () => {
  const { root, write } = project({ ...own('backlog', 'TASK_1'), 'secret.yaml': 'id: TASK_2' });
  write('other/TASK_3.yaml', 'id: TASK_3');
  symlinkSync(join(root, 'secret.yaml'), join(root, TASKS, 'backlog/TASK_2.yaml'));
  symlinkSync(join(root, 'other'), join(root, TASKS, 'done'));
  const backlog = readBacklog(root);
  expect([rows(backlog), messages(backlog)]).toEqual([
    ['TASK_1 backlog'],
    Array(2).fill(expect.stringContaining('symbolic link')),
  ]);
});

it('sees an edit that keeps the size of a file it has cached', async () => {
  const { root, write } = project(own('backlog', 'TASK_1', 'priority: P1'));
  await sleep(50);
  expect(readBacklog(root).tasks[0]?.priority).toBe('P1');
  write(`${TASKS}/backlog/TASK_1_ann.yaml`, 'id: TASK_1\ntitle: Do TASK_1\npriority: P3');
  expect(readBacklog(root).tasks[0]?.priority).toBe('P3');
});

it('reads a chain of 5,000 tasks in slices, letting other work run', async () => {
  const { root } = project(
    taskMaster(...Array.from({ length: 5000 }, (_, id) => ({ id, dependencies: id < 4999 ? [id + 1] : [] }))),
  );
  let ran = false;
  setImmediate(() => {
    ran = true;
  });
  const backlog = await readBacklogInSlices(root);
  expect([ran, backlog.tasks[0]?.id, backlog.tasks.at(-1)?.id, backlog.problems]).toEqual([true, '4999', '0', []]);
  expect(backlog).toEqual(readBacklog(root));
});

it('tells the files that a change of status writes from all others', () => {
  const paths = [`${TASKS}/done/TASK_1_a.yaml`, TASK_MASTER, 'backlog/tasks/task-1 - A.md'];
  expect(
    [...paths, 'backlog/tasks/run.ts', 'backlog/config.yml', `src/${TASK_MASTER}`].filter((path) =>
      isBacklogPath(path),
    ),
  ).toEqual(paths);
});
