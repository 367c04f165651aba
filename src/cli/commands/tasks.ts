import { relative } from 'node:path';
import { addTask, moveTask } from '../../core/backlog/edits';
import { nextTask, waitsFor } from '../../core/backlog/order';
import { type BacklogOptions, readBacklog } from '../../core/backlog/reader';
import type { BacklogTask, Priority, TaskStatus } from '../../core/backlog/task';
import { describeProblem, errorsIn, InputError, type Problem } from '../../core/problem';
import { findProject } from '../../core/project';
import { refreshTasks } from '../../core/runner/task-refresh';
import { loadSettings, settingsPath } from '../../core/settings/reader';
import { oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { projectRoot } from '../host';
import { paintStatus } from '../paint';
import { table } from '../table';
import type { Terminal } from '../terminal';

export function taskJson(task: BacklogTask): object {
  const { id, title, status, priority, dependencies, file, line, format, reason, url, awaits } = task;
  return { id, title, status, priority, dependencies, source: url ?? file, line, format, reason, awaits };
}

/** The settings name Task Master's tag, so an error in them may change what the backlog holds. */
function locate(root: string): { root: string; options: BacklogOptions; problems: Problem[] } {
  const { value, problems } = loadSettings(root);
  return { root, options: value.backlog ?? {}, problems: errorsIn(problems) };
}

export async function readTasks(root: string): Promise<{ tasks: BacklogTask[]; problems: Problem[] }> {
  const { options, problems } = locate(root);
  const project = findProject(root);
  if (project && options.github)
    await (await import('../../core/runner/issue-refresh')).refreshIssues(project, options, process.env);
  if (project) await refreshTasks(project, options);
  const backlog = readBacklog(root, options);
  return { tasks: backlog.tasks, problems: [...problems, ...backlog.problems] };
}

export function locateToEdit(root: string): { root: string; options: BacklogOptions } {
  const { problems, ...place } = locate(root);
  if (problems.length > 0) throw new InputError('The settings have an error, so nothing was changed.', problems);
  return place;
}

export async function list(terminal: Terminal): Promise<number> {
  const { tasks, problems } = await readTasks(projectRoot());
  terminal.result({ tasks: tasks.map(taskJson), problems }, (paint) => {
    if (tasks.length === 0 && errorsIn(problems).length > 0) return ['No task in the backlog can be read.'];
    if (tasks.length === 0) return ['The backlog is empty. Add to it with "muster tasks add TITLE".'];
    const first = nextTask(tasks);
    const rows = tasks.map((task) => {
      const waits = task.status === 'backlog' ? waitsFor(task, tasks) : [];
      const note = task === first ? 'next' : waits.length > 0 ? `waits for ${waits.join(', ')}` : task.reason;
      const title = `${oneLine(task.title)} ${note ? paint('dim', `(${oneLine(note)})`) : ''}`;
      return [oneLine(task.id), paintStatus(paint, task.status), task.priority, title];
    });
    return table([['TASK', 'STATUS', 'PRIORITY', 'TITLE'].map((title) => paint('dim', title)), ...rows]);
  });
  terminal.listProblems(problems);
  return EXIT.done;
}

export async function next(terminal: Terminal): Promise<number> {
  const { tasks, problems } = await readTasks(projectRoot());
  const task = nextTask(tasks);
  terminal.result(task ? taskJson(task) : null, () => [
    task ? oneLine(`${task.id} (${task.priority}): ${task.title}`, 300) : 'No task is ready to be taken.',
  ]);
  // The JSON has no field for problems, and an unreadable file may hold the task that should have come first.
  const hiding = problems.filter(({ severity, file }) => severity === 'error' || file === settingsPath(projectRoot()));
  for (const problem of hiding) terminal.notify(describeProblem(problem));
  return EXIT.done;
}

interface AddFlags {
  priority?: Priority;
  depends?: string[];
}

export async function add(terminal: Terminal, [words]: [string[]], { priority, depends }: AddFlags): Promise<number> {
  const { root, options } = locateToEdit(projectRoot());
  const task = await addTask(root, { title: words.join(' '), priority, dependencies: depends }, options);
  terminal.result(taskJson(task), () => [oneLine(`Added ${task.id}: ${relative(process.cwd(), task.file)}`, 1000)]);
  return EXIT.done;
}

export async function move(terminal: Terminal, [id, status]: [string, TaskStatus]): Promise<number> {
  const { root, options } = locateToEdit(projectRoot());
  const task = await moveTask(root, id, status, options);
  if (!task) throw new InputError(`There is no task "${id}".`);
  terminal.result(taskJson(task), () => [`Moved ${oneLine(task.id)} to ${task.status}.`]);
  return EXIT.done;
}
