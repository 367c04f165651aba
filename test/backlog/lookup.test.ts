import { expect, it } from 'vitest';
import { resolveAssignment } from '../../src/core/backlog/lookup';
import { own, project, TASKS } from './project';

const QUEUE = 'dev/pipeline/TASK_QUEUE.json';

it('looks in the backlog, the completed tasks, the open ones and the queue, in that order', () => {
  const file = (folder: string, id: string) => ({ [`dev/pipeline/${folder}/${id}_x.yaml`]: `title: ${folder}` });
  const { root } = project({
    ...own('backlog', 'TASK_1'),
    ...file('completed', 'TASK_1'),
    ...file('completed', 'TASK_2'),
    ...file('completed', 'TASK_30'),
    ...file('tasks', 'TASK_2'),
    ...file('tasks', 'TASK_3'),
    [QUEUE]: JSON.stringify({
      tasks: [3, 40, 4].map((n) => ({ id: `TASK_${n}`, title: `queue ${n}`, extra: 'kept' })),
    }),
  });
  const found = ['task_1', 'TASK_2', 'TASK_3', 'TASK_4'].map((id) => resolveAssignment(root, id).assignment);
  expect(found.map(({ title, backlogId }) => [title, backlogId])).toEqual([
    ['Do TASK_1', 'TASK_1'],
    ['completed', undefined],
    ['tasks', undefined],
    ['queue 4', undefined],
  ]);
  expect(found[3]?.text).toContain('extra: kept');
});

it.each(['Fix TASK_1 too', 'refactor', '../TASK_1', '  two\nlines $(x)\n'])('keeps %j as text', (text) => {
  const { root } = project({
    ...own('backlog', 'TASK_1'),
    'dev/pipeline/tasks/refactor-all.yaml': 'a: b',
    [QUEUE]: '{',
  });
  expect(resolveAssignment(root, text)).toEqual({ assignment: { title: expect.any(String), text }, warnings: [] });
});

it('warns that another file has the same id, in any letter case, and only for that task', () => {
  const { root } = project({
    ...own('backlog', 'TASK_1'),
    ...own('backlog', 'TASK_2'),
    [`${TASKS}/backlog/z.yaml`]: 'id: task_1',
  });
  expect(resolveAssignment(root, 'TASK_1').warnings).toEqual([expect.stringContaining('Duplicate id task_1')]);
  expect(resolveAssignment(root, 'TASK_2').warnings).toEqual([]);
});

it('warns of an id that is found nowhere, and of a task that is not ready', () => {
  const { root } = project({ ...own('done', 'TASK_10'), ...own('backlog', 'TASK_11', 'dependencies: TASK_5') });
  expect(resolveAssignment(root, 'TASK_1')).toEqual({
    assignment: { title: 'TASK_1', text: 'TASK_1' },
    warnings: [expect.stringContaining('not found')],
  });
  expect(resolveAssignment(root, 'TASK_10').warnings).toEqual(['TASK_10 is already done.']);
  expect(resolveAssignment(root, 'TASK_11').warnings).toEqual(['TASK_11 still waits for TASK_5.']);
});

it.each([
  [`${TASKS}/backlog/TASK_1_ann.yaml`, 'id: TASK_1\ntitle: a: b'],
  ['dev/pipeline/tasks/TASK_1.yaml', 'id: TASK_1\ntitle: a: b'],
  [QUEUE, '{"tasks":\n[{"id" "TASK_1"}]}'],
])('refuses an id when %s is broken, with the line', (path, text) => {
  expect(() => resolveAssignment(project({ [path]: text }).root, 'TASK_1')).toThrow(/\.(yaml|json):2: /);
});

it('takes the next task, or says why there is none', () => {
  const next = (files = {}) => resolveAssignment(project(files).root, undefined).assignment.backlogId;
  expect(next(own('backlog', 'TASK_1'))).toBe('TASK_1');
  expect(() => next()).toThrow('the backlog is empty');
  expect(() => next(own('done', 'TASK_1'))).toThrow('active, done or blocked');
  expect(() => next(own('backlog', 'TASK_2', 'dependencies: TASK_1'))).toThrow('TASK_2 waits for TASK_1');
});
