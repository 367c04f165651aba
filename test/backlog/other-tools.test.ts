import { basename } from 'node:path';
import { describe, expect, it } from 'vitest';
import { moveTask } from '../../src/core/backlog/edits';
import { nextTask } from '../../src/core/backlog/order';
import { isBacklogPath } from '../../src/core/backlog/paths';
import { readBacklog } from '../../src/core/backlog/reader';
import { backlogMd, project, TASK_MASTER } from './project';

const read = (files: Record<string, string>, options = {}) => readBacklog(project(files).root, options);
const rows = ({ tasks }: ReturnType<typeof read>) => tasks.map(({ id, status }) => `${id} ${status}`);
const messages = ({ problems }: ReturnType<typeof read>) =>
  problems.map(({ file, line, message }) => `${basename(file)}:${line}: ${message}`);

describe('the folder of Backlog.md', () => {
  const tasksIn = (folder: string) => ({
    [`${folder}/tasks/task-1 - A.md`]: '---\nid: task-1\nstatus: Ideas\n---\n',
    [`${folder}/completed/task-2 - B.md`]: '---\nid: task-2\nstatus: Shipped\n---\n',
  });
  const board = 'statuses: [Ideas, Shipped]\ndefault_assignee: @ann\n';

  it.each([
    ['.backlog', { '.backlog/config.yml': board }],
    ['.backlog', { '.backlog/config.yaml': board, ...backlogMd('task-9', 'To Do') }],
    ['.backlog', { 'backlog.config.yml': board, 'backlog/notes.md': 'Other notes.' }],
    ['docs/work', { 'backlog.config.yml': `${board}backlog_directory: "./docs/work/"`, 'backlog/config.yml': '' }],
    ['docs/work', { 'backlog.config.yml': `\uFEFF${board}backlogDirectory: docs\\work\n`.replaceAll('\n', '\r\n') }],
  ])('may be %s (%#), and its tasks move within it', async (folder, settings) => {
    const { root, contents } = project({ ...tasksIn(folder), ...settings });
    const backlog = readBacklog(root);
    expect([rows(backlog), backlog.problems]).toEqual([['task-1 backlog', 'task-2 done'], []]);
    await moveTask(root, 'task-2', 'backlog');
    expect(contents()[`${folder}/tasks/task-2 - B.md`]).toContain('status: Ideas');
    const paths = [`${folder}/tasks/task-2 - B.md`, 'src/tasks/a.md'];
    expect(paths.map((path) => isBacklogPath(path, folder))).toEqual([true, false]);
  });

  it.each(['../elsewhere', '/work', 'missing', '.'])('cannot be %s, and the line is named', (folder) => {
    expect(messages(read({ 'backlog.config.yml': `project_name: x\nbacklog_directory: ${folder}` }))).toEqual([
      expect.stringContaining(`backlog.config.yml:2: The backlog's folder, ${folder}, `),
    ]);
  });
});

describe('the tag of Task Master', () => {
  const tags = { master: { tasks: [{ id: 1 }] }, login: { tasks: [{ id: 2 }] }, search: { tasks: [{ id: 3 }] } };
  const list = { [TASK_MASTER]: JSON.stringify(tags) };
  const state = { '.taskmaster/state.json': '{\n\t"currentTag": "login",\n\t"branchTagMapping": {\n\t}\n}' };
  const config = { '.taskmaster/config.json': '{\n  "global": { "defaultTag": "search" }\n}' };

  it('is that of the setting, the current one, the default one or master, in that order', () => {
    expect([
      rows(read({ ...list, ...state, ...config }, { taskMasterTag: 'master' })),
      rows(read({ ...list, ...state, ...config })),
      rows(read({ ...list, ...config })),
      rows(read(list)),
    ]).toEqual([['1 backlog'], ['2 backlog'], ['3 backlog'], ['1 backlog']]);
  });

  it('is master if the state is broken, which is reported', () => {
    const backlog = read({ ...list, '.taskmaster/state.json': '<<<<<<< HEAD\n{"currentTag": "login"}\n=======\n' });
    expect([rows(backlog), messages(backlog)]).toEqual([
      ['1 backlog'],
      [expect.stringMatching(/^state.json:1: .*merge conflict/)],
    ]);
  });
});

describe('the subtasks of Backlog.md', () => {
  const order = (...tasks: [id: string, more?: string][]) => {
    const backlog = read(Object.assign({}, ...tasks.map(([id, more]) => backlogMd(id, 'To Do', more && `${more}\n`))));
    expect([backlog.problems, nextTask(backlog.tasks)]).toEqual([[], backlog.tasks[0]]);
    return backlog.tasks.map(({ id }) => id.slice('task-'.length)).join(' ');
  };

  it('come before their parent, at any depth and however the parent is named', () => {
    expect(order(['task-1'], ['task-1.1', 'parent_task_id: task-1'], ['task-2'])).toBe('1.1 1 2');
    expect(order(['task-1', 'priority: high'], ['task-1.1'], ['task-1.1.1'], ['task-7', 'parent_task_id: 1'])).toBe(
      '1.1.1 1.1 7 1',
    );
  });

  it('wait for what their parent waits for', () => {
    expect(order(['task-1', 'dependencies: [task-2, task-1.2]'], ['task-1.1'], ['task-1.2'], ['task-2'])).toBe(
      '2 1.1 1.2 1',
    );
  });

  it('follow their parent if they say so', () => {
    expect(
      order(['task-1'], ['task-1.1', 'dependencies: [task-1]'], ['task-1.2', 'dependencies: [task-1.1]'], ['task-1.3']),
    ).toBe('1.3 1 1.1 1.2');
  });
});
