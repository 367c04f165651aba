import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addTask, moveTask } from '../../src/core/backlog/edits';
import { nextTask } from '../../src/core/backlog/order';
import { readBacklog } from '../../src/core/backlog/reader';
import { errorsIn } from '../../src/core/problem';
import { backlogMd, own, project, TASK_MASTER, TASKS, taskMaster } from './project';

const FORMATS = {
  muster: { id: 'TASK_1', files: own('backlog', 'TASK_1') },
  'backlog-md': { id: 'TASK-1', files: backlogMd('TASK-1', 'To Do') },
  'backlog-md, in .backlog': {
    id: 'TASK-1',
    files: { '.backlog/tasks/task-1 - Title.md': Object.values(backlogMd('TASK-1', 'To Do'))[0] },
  },
  'task-master': { id: '1', files: taskMaster({ id: 1, title: 'Do 1', status: 'pending' }) },
};

/** A repository whose one task a run has taken. The branch `bare` has no backlog. */
async function taken(format: string, committed = true) {
  const { id, files } = FORMATS[format];
  const p = project({ 'README.md': 'A project.\n' });
  const identity = ['-c', 'user.name=ann', '-c', 'user.email=ann@example.invalid'];
  const git = (line: string) => execFileSync('git', [...identity, ...line.split(' ')], { cwd: p.root, stdio: 'pipe' });
  for (const line of ['init --initial-branch=main', 'add .', 'commit -m Start', 'branch bare']) git(line);
  for (const [path, text] of Object.entries(files)) p.write(path, text);
  if (committed) for (const line of ['add .', 'commit -m Backlog']) git(line);
  const move = (status, options = {}) => moveTask(p.root, id, status, { by: { run: 'R1' }, ...options });
  await move('active', { from: 'backlog', by: { run: 'R1', takes: true } });
  const listed = () => {
    const { tasks, problems } = readBacklog(p.root);
    return [...tasks.map(({ status }) => status), ...errorsIn(problems).map(({ message }) => message)];
  };
  const edit = (from: string | RegExp, to: string) => {
    const path = relative(p.root, readBacklog(p.root).tasks[0].file);
    p.write(path, p.contents()[path].replace(from, to));
  };
  return { ...p, id, git, move, listed, edit };
}

describe.each(Object.keys(FORMATS))('a taken task in the format %s', (format) => {
  test.each([
    ['stash -u', true],
    ['stash -u', false],
    ['clean -fdx', true],
    ['clean -fdx', false],
    ['reset --hard', true],
    ['checkout .', true],
    ['switch --discard-changes bare', true],
  ])('is listed once, as it stands, after git %s (committed: %s)', async (command, committed) => {
    const p = await taken(format, committed);
    p.git(command);
    expect([p.listed(), nextTask(readBacklog(p.root).tasks)]).toEqual([['active'], undefined]);
    expect(await p.move('active', { from: 'backlog', by: { run: 'R2', takes: true } })).toBeUndefined();
    expect((await p.move('blocked', { from: 'active', reason: 'It is red' })).reason).toBe('It is red');
    await p.move('done');
    p.git(command);
    expect(p.listed()).toEqual(['done']);

    await moveTask(p.root, p.id, 'backlog');
    expect([p.listed(), nextTask(readBacklog(p.root).tasks).id]).toEqual([['backlog'], p.id]);
  });

  test('stays done when a stash from before is popped', async () => {
    const p = await taken(format, false);
    p.git('stash -u');
    await p.move('done');
    p.git('stash pop');
    expect(p.listed()).toEqual(['done']);
  });

  test('follows its run after it is given a new title', async () => {
    const p = await taken(format);
    p.edit(/Do (TASK_)?1|Ask @ann/, 'Another title');
    await p.move('done');
    expect(readBacklog(p.root).tasks).toMatchObject([{ title: 'Another title', status: 'done' }]);
    p.git('reset --hard');
    expect(p.listed()).toEqual(['done']);
  });

  test('passes nothing on to a new task with its id, which its run leaves alone', async () => {
    const p = await taken(format);
    for (const line of ['reset --hard', 'clean -fd']) p.git(line);
    p.edit(/Do (TASK_)?1|Ask @ann/, 'Another task');
    expect(p.listed()).toEqual(['backlog']);
    await p.move('done');
    expect(p.listed()).toEqual(['backlog']);
    p.git('checkout .');
    expect(p.listed()).toEqual(['done']);
  });
});

test('a file that says backlog for a finished task gets a warning with the way to send it back', async () => {
  const p = await taken('task-master');
  await p.move('done');
  p.git('checkout .');
  expect(readBacklog(p.root).problems).toMatchObject([
    { severity: 'warning', message: expect.stringMatching(/1 is done.*muster tasks move 1 backlog/) },
  ]);
});

test('the next move removes an old copy that git has brought back, but no copy with words of its own', async () => {
  const p = await taken('muster');
  p.git('reset --hard');
  await p.move('done');
  const files = () => Object.keys(p.contents()).filter((path) => path.startsWith(TASKS));
  expect(files()).toEqual([`${TASKS}/done/TASK_1_ann.yaml`]);
  p.write(`${TASKS}/done/TASK_1_bob.yaml`, 'id: TASK_1\ntitle: Do TASK_1\nnote: mine\n');
  p.write(`${TASKS}/done/TASK_1_eve.yaml`, 'id: TASK_1\ntitle: Do TASK_1\nnote: hers\n');
  expect(p.listed()).toEqual(['done', expect.stringContaining('Duplicate id')]);
  await moveTask(p.root, 'TASK_1', 'blocked');
  expect(Object.values(p.contents()).filter((text) => text.includes('note: '))).toHaveLength(2);
});

describe('a person sends a task back by hand', () => {
  test('by moving its file', async () => {
    const p = await taken('muster');
    await p.move('done');
    mkdirSync(join(p.root, TASKS, 'backlog'), { recursive: true });
    renameSync(...['done', 'backlog'].map((status) => join(p.root, TASKS, status, 'TASK_1_ann.yaml')));
    expect(p.listed()).toEqual(['backlog']);
    expect((await p.move('active', { from: 'backlog', by: { run: 'R2', takes: true } })).status).toBe('active');
  });

  test('by setting the status of a blocked task', async () => {
    const p = await taken('task-master');
    await p.move('blocked', { reason: 'It is red' });
    p.edit('"blocked"', '"pending"');
    expect(p.listed()).toEqual(['backlog']);
  });

  test('with the other tool, which stamps the task', async () => {
    const p = await taken('backlog-md');
    await p.move('done');
    p.edit('status: Done', 'status: To Do\nupdated_date: 2030-01-01');
    expect(p.listed()).toEqual(['backlog']);
  });
});

test('a new task does not get the id of one whose file is gone, and may depend on it', async () => {
  const p = await taken('muster', false);
  await p.move('done');
  rmSync(join(p.root, TASKS), { recursive: true });
  await addTask(p.root, { title: 'Do TASK_1', dependencies: ['TASK_1'] });
  expect(nextTask(readBacklog(p.root).tasks).id).toBe('TASK_2');
});

test('a record belongs to its tag of Task Master', async () => {
  const p = await taken('task-master');
  p.git('checkout .');
  const { master } = JSON.parse(p.contents()[TASK_MASTER]);
  p.write(TASK_MASTER, JSON.stringify({ master, other: master }));
  expect([p.listed(), readBacklog(p.root, { taskMasterTag: 'other' }).tasks[0].status]).toEqual([
    ['active'],
    'backlog',
  ]);
});

test.each(['', '{', 'null', '{"task":{"status":"done"}}'])('a record that holds %j is reported', async (text) => {
  const p = await taken('muster');
  const [name] = readdirSync(join(p.root, '.git/muster/tasks'));
  p.write(`.git/muster/tasks/${name}`, text);
  expect(p.listed()).toEqual(['active', expect.stringContaining('is damaged')]);
});
