import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readFileSync, realpathSync, renameSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { dump } from 'js-yaml';
import writeFileAtomic from 'write-file-atomic';
import { dataDir } from '../data-dir';
import { readTextFile } from '../documents/text-file';
import { namesIn } from '../files';
import { withLock } from '../locks/lock';
import { InputError, messageOf } from '../problem';
import { oneLine } from './fields';
import { BACKLOG_LIMITS } from './limits';
import { taskFinder } from './links';
import { MUSTER_TASKS, PIPELINE } from './paths';
import {
  type Backlog,
  type BacklogOptions,
  brokenFilesFor,
  completedIn,
  readBacklogInSlices,
  taskFiles,
} from './reader';
import { inSlices } from './steps';
import { type BacklogTask, PRIORITIES, type Priority, TASK_STATUSES, type TaskStatus } from './task';
import { accessProblem, errorAt, type TaskFile } from './task-file';

export interface NewTask {
  title: string;
  priority?: Priority;
  dependencies?: string[];
}

export interface MoveOptions extends BacklogOptions {
  /** Says why the task is blocked. */
  reason?: string;
  /** Makes the move a claim, which only one of several callers wins. */
  from?: TaskStatus;
}

const UNCHANGED = 'The backlog was left as it is.';

export async function addTask(repository: string, task: NewTask, options: BacklogOptions = {}): Promise<BacklogTask> {
  const root = resolve(repository);
  const { priority = 'P2' } = task;
  const title = oneLine(task.title, Number.POSITIVE_INFINITY);
  if (title === '') throw new InputError('A task needs a title.');
  if (title.length > BACKLOG_LIMITS.titleLength) {
    throw new InputError(`A title may have ${BACKLOG_LIMITS.titleLength} characters at most.`);
  }
  if (!PRIORITIES.includes(priority)) throw new InputError(`The priority must be one of ${PRIORITIES.join(', ')}.`);
  const user = await userName(root);
  return locked(root, async () => {
    const backlog = await readBacklogInSlices(root, options);
    const find = await inSlices(taskFinder(backlog.tasks));
    const isCompleted = completedIn(root);
    const dependencies = [...new Set(task.dependencies)].map((id) => {
      const known = find(id, 'muster')?.id;
      if (known || isCompleted(id)) return known ?? id;
      throw new InputError(`The backlog has no task ${id} to depend on.`, brokenFilesFor(id, backlog));
    });
    const id = nextId(root, backlog);
    const file = unusedPath(root, `${MUSTER_TASKS}/backlog`, `${id}_${user}.yaml`);
    writeFileAtomic.sync(file, dump({ id, title, priority, dependencies }, { lineWidth: -1 }));
    return listed(root, id, options);
  });
}

/**
 * Returns the task in its new status. With `from`, it returns undefined and changes nothing unless the task is in that
 * status. Without `from`, it throws an `InputError` for a task that is missing or cannot be read.
 */
export async function moveTask(
  repository: string,
  id: string,
  status: TaskStatus,
  options: MoveOptions = {},
): Promise<BacklogTask | undefined> {
  const root = resolve(repository);
  if (!TASK_STATUSES.includes(status)) throw new InputError(`The status must be one of ${TASK_STATUSES.join(', ')}.`);
  return locked(root, async () => {
    const backlog = await readBacklogInSlices(root, options);
    const found = backlog.tasks.find((task) => task.id.toLowerCase() === id.trim().toLowerCase());
    const source = found && (await inSlices(taskFiles(root, options, []))).find(({ file }) => file === found.file);
    if (!source) {
      if (options.from) return undefined;
      const problems = brokenFilesFor(id, backlog);
      throw new InputError(
        problems.length > 0 ? `The task ${id} cannot be read.` : `The backlog has no task ${id}.`,
        problems,
      );
    }
    return (await rewrite(root, source, found, status, options)) ? listed(root, found.id, options) : undefined;
  });
}

/** The text is written before the file moves. The folder decides the status, so a crash between keeps the old one. */
async function rewrite(
  root: string,
  source: TaskFile,
  found: BacklogTask,
  status: TaskStatus,
  options: MoveOptions,
): Promise<boolean> {
  const { file } = source;
  // The list may come from the cache, and a claim must be based on the bytes that it replaces.
  const read = readTextFile(file, source.maxBytes);
  if ('problem' in read) throw new InputError(UNCHANGED, [read.problem]);
  const { tasks, problems } = await inSlices(source.parse(read.text));
  const current = readFileSync(file, 'utf8');
  const bom = current.startsWith('\uFEFF') ? '\uFEFF' : '';
  // An editor or the format's own tool, which know nothing of the lock, may have saved it meanwhile.
  if (current !== bom + read.text) return rewrite(root, source, found, status, options);
  const copies = tasks.filter(({ id }) => id === found.id);
  const task = copies.find((copy) => copy.status === found.status) ?? copies[0];
  if (!task) throw new InputError(`The task ${found.id} cannot be read.`, problems);
  if (options.from && task.status !== options.from) return false;

  const reason = status === 'blocked' ? oneLine(options.reason ?? '', BACKLOG_LIMITS.reasonLength) : '';
  if (task.status === 'blocked' && status === 'blocked' && reason === '') return true;
  const { text, folder } = source.change(read.text, task, status, reason || undefined);
  if (Buffer.byteLength(bom + text) > source.maxBytes) {
    throw new InputError(UNCHANGED, [errorAt(file, 1, 'This file would grow past its size limit.')]);
  }
  const target = folder && task.status !== status ? unusedPath(root, folder, basename(file)) : undefined;
  if (text !== read.text) writeFileAtomic.sync(file, bom + text);
  if (target) renameSync(file, target);
  return true;
}

/** The lock is kept in the user's data folder, so that none is ever left in the repository. */
function locked<T>(root: string, action: () => Promise<T>): Promise<T> {
  const name = createHash('sha256').update(realpathSync.native(root)).digest('hex').slice(0, 16);
  return withLock(join(dataDir(), 'locks', `backlog-${name}`), action);
}

async function listed(root: string, id: string, options: BacklogOptions): Promise<BacklogTask> {
  const { tasks, problems } = await readBacklogInSlices(root, options);
  const task = tasks.find((each) => each.id === id);
  if (!task) throw new InputError(`The task ${id} was written, but cannot be read back.`, problems.slice(0, 5));
  return task;
}

/** Creates the folder, and returns the file's path in it. Throws an `InputError` if that path is taken. */
function unusedPath(root: string, folder: string, name: string): string {
  const problem = accessProblem(root, folder);
  if (problem) throw new InputError(UNCHANGED, [problem]);
  const file = join(root, folder, name);
  try {
    mkdirSync(join(root, folder), { recursive: true });
  } catch (error) {
    throw new InputError(UNCHANGED, [
      errorAt(join(root, folder), 1, `This folder cannot be made: ${messageOf(error)}`),
    ]);
  }
  if (lstatSync(file, { throwIfNoEntry: false })) {
    throw new InputError(UNCHANGED, [errorAt(file, 1, 'This file is in the way. Rename or remove it.')]);
  }
  return file;
}

/** This also reads file names and raw text, so that a file that does not parse keeps its number. */
function nextId(root: string, { tasks }: Backlog): string {
  const folders = [...TASK_STATUSES.map((status) => `${MUSTER_TASKS}/${status}`), PIPELINE.completed, PIPELINE.tasks];
  const queue = readTextFile(join(root, PIPELINE.queue), BACKLOG_LIMITS.listBytes);
  const numbers = [
    ...tasks.map(({ id }) => id),
    ...folders.flatMap((folder) => namesIn(join(root, folder))),
    ...(('text' in queue && queue.text.match(/(?<="id"\s{0,9}:\s{0,9}")TASK_\d+/gi)) || []),
  ].flatMap((name) => /^TASK_(\d{1,15})(?!\d)/i.exec(name)?.[1] ?? []);
  const highest = numbers.reduce((most, digits) => (Number(digits) > Number(most) ? digits : most), '0');
  return `TASK_${String(Number(highest) + 1).padStart(highest.length, '0')}`;
}

async function userName(root: string): Promise<string> {
  const { stdout } = await promisify(execFile)('git', ['-C', root, 'config', 'user.name'], { windowsHide: true }).catch(
    () => ({ stdout: '' }),
  );
  const words = stdout.normalize().match(/[\p{L}\p{M}\p{N}_]+/gu) ?? ['user'];
  return [...words.join('-')].slice(0, 40).join('');
}
