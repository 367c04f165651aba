import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { addTask, moveTask } from '../../src/core/backlog/edits';
import { InputError } from '../../src/core/problem';
import { backlogMd, own, project, TASK_MASTER, TASKS, taskMaster } from './project';

const at = (status: string) => `${TASKS}/${status}/TASK_1_ann.yaml`;
const REASON = 'verify: "red" # @ann\\ \u0085😀';

describe('moving a task', () => {
  it('changes one value in a file with comments, custom keys, a BOM and CRLF', async () => {
    const text = "\uFEFF# note\r\nid: TASK_1\r\nStatus:  'backlog'  # why\r\nmine:\r\n  status: backlog\r\n";
    const { root, contents } = project({ [at('backlog')]: text });
    for (const _ of ['once', 'again']) {
      expect(await moveTask(root, 'TASK_1', 'active')).toMatchObject({
        status: 'active',
        file: join(root, at('active')),
      });
      expect(contents()).toEqual({ [at('active')]: text.replace("'backlog'", "'active'") });
    }
  });

  it.each([
    { [at('backlog')]: 'id: TASK_1' },
    { [at('backlog')]: '---\r\n  id: TASK_1\r\n  title: |+\r\n    a\r\n\r\n  # about b\r\n  "b": c\r\n...\r\n' },
    { [at('backlog')]: '{"id": "TASK_1", "status": "backlog"}' },
    { [at('backlog')]: 'id: TASK_1\nstatus:\n  mine: true\n' },
    taskMaster(
      { id: 2, status: 'done' },
      { id: 'TASK_1', status: 'pending', subtasks: [{ id: 1, status: 'pending' }] },
    ),
    { [TASK_MASTER]: '\uFEFF{"tasks":[/* a */{"id":"TASK_1","status":"pending"}]}' },
    backlogMd('TASK_1', 'To Do'),
  ])('keeps the reason for a block, and leaves no trace of it afterwards (%#)', async (files) => {
    const { root, contents } = project(files);
    await moveTask(root, 'TASK_1', 'blocked', { reason: 'first' });
    await moveTask(root, 'TASK_1', 'blocked', { reason: REASON });
    expect(await moveTask(root, 'TASK_1', 'blocked')).toMatchObject({
      status: 'blocked',
      reason: 'verify: "red" # @ann\\ 😀',
    });
    expect(await moveTask(root, 'TASK_1', 'backlog')).not.toHaveProperty('reason');
    expect(contents()).toEqual(files);
  });

  it("writes Task Master's own statuses, and keeps one that already means the same", async () => {
    const tasks = (status: string) =>
      taskMaster({ id: 1, status: 'review' }, { id: 2, subtasks: [{ id: 2, status: 'pending' }], status });
    const { root, contents } = project(tasks('pending'));
    await moveTask(root, '1', 'active');
    await moveTask(root, '2', 'active');
    expect(contents()).toEqual(tasks('in-progress'));
  });

  it.each([
    ['[Ideas, Building, Shipped, Cancelled]', 'active', 'Building'],
    ['[Ideas, Building, Shipped, Cancelled]', 'done', 'Shipped'],
    ['[Ideas, Building, Shipped, Cancelled]', 'blocked', 'Blocked'],
    ['[Ideas, On Hold, Done]', 'blocked', 'On Hold'],
    ['[Ideas, "Now: #1", Done]', 'active', '"Now: #1"'],
  ] as const)('on the board %s writes %s as %s', async (statuses, status, column) => {
    const config = { 'backlog/config.yml': `statuses: ${statuses}` };
    const { root, contents } = project({ ...config, ...backlogMd('task-1', 'Ideas') });
    expect((await moveTask(root, 'task-1', status))?.status).toBe(status);
    expect(contents()).toEqual({ ...config, ...backlogMd('task-1', column) });
  });

  it('reopens a completed Backlog.md task', async () => {
    const { root, contents } = project(backlogMd('task-1', 'Done', '', 'completed'));
    await moveTask(root, 'task-1', 'backlog');
    expect(contents()).toEqual(backlogMd('task-1', 'To Do'));
  });

  it('claims a task only from the status that is named', async () => {
    const { root } = project(own('backlog', 'TASK_1'));
    const claim = (id: string) => moveTask(root, id, 'active', { from: 'backlog' });
    const claims = await Promise.all([claim('TASK_1'), claim('TASK_1'), claim('TASK_2')]);
    expect(claims.map((task) => task?.status)).toEqual(['active', undefined, undefined]);
  });

  it.each<[string, Record<string, string>, string]>([
    ['does not parse', { [at('done')]: 'id: TASK_1\ntitle: a: b' }, ':2: '],
    ['would replace another', { ...own('done', 'TASK_1'), [at('backlog')]: 'id: TASK_2' }, 'in the way'],
    ['shares its status with another key', { [at('done')]: 'id: TASK_1\nstatus: &s done\nwas: *s' }, 'changing more'],
    ['is missing', {}, 'no task TASK_1'],
  ])('writes nothing when the file %s', async (_, files, cause) => {
    const { root, contents } = project(files);
    const error = await moveTask(root, 'TASK_1', 'backlog').catch((thrown) => thrown);
    expect([error instanceof InputError, error.message, contents()]).toEqual([
      true,
      expect.stringContaining(cause),
      files,
    ]);
  });
});

describe('adding a task', () => {
  it('takes the next number over all places, and leaves a broken file alone', async () => {
    const broken = { [`${TASKS}/done/TASK_7_ann.yaml`]: 'title: a: b' };
    const { root, write, contents } = project({ ...broken, ...own('done', 'TASK_1') });
    const title = 'Fix: "it" # now';
    expect(await addTask(root, { title, priority: 'P0', dependencies: ['task_1'] })).toMatchObject({
      id: 'TASK_8',
      title,
      priority: 'P0',
      dependencies: ['TASK_1'],
      file: join(root, TASKS, 'backlog/TASK_8_user.yaml'),
    });
    expect(contents()).toMatchObject(broken);
    write('dev/pipeline/completed/TASK_020_x.yaml', '');
    expect((await addTask(root, { title })).id).toBe('TASK_021');
    write('dev/pipeline/TASK_QUEUE.json', '{"tasks": [{"id": "TASK_200"}]}');
    expect((await addTask(root, { title })).id).toBe('TASK_201');
  });

  it('makes a safe file name of the git user', async () => {
    const { root, base } = project();
    writeFileSync(join(base, 'gitconfig'), '[user]\nname = ../../Zoë O:Neil');
    expect(basename((await addTask(root, { title: 'a' })).file)).toBe('TASK_1_Zoë-O-Neil.yaml');
  });

  it.each([{ title: ' ' }, { title: 'a'.repeat(1001) }, { title: 'a', dependencies: ['TASK_9'] }])(
    'refuses bad input (%#)',
    async (task) => {
      const { root, contents } = project();
      await expect(addTask(root, task)).rejects.toThrow(InputError);
      expect(contents()).toEqual({});
    },
  );
});

it.skipIf(process.platform === 'win32')('writes through no link', async () => {
  const { root, base } = project(own('done', 'TASK_1'));
  const outside = join(base, 'outside');
  mkdirSync(outside);
  symlinkSync(outside, join(root, TASKS, 'backlog'));
  await expect(addTask(root, { title: 'a' })).rejects.toThrow('symbolic link');
  await expect(moveTask(root, 'TASK_1', 'backlog')).rejects.toThrow('symbolic link');
  expect(readdirSync(outside)).toEqual([]);
});
