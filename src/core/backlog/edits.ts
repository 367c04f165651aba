import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { dump } from 'js-yaml';
import writeFileAtomic from 'write-file-atomic';
import { dataDir } from '../data-dir';
import { readTextFile } from '../documents/text-file';
import { namesIn } from '../files';
import { withLock } from '../locks/lock';
import { InputError } from '../problem';
import { oneLine } from './fields';
import { BACKLOG_LIMITS } from './limits';
import { taskFinder } from './links';
import { moveTaken, replacedRecord, withStatus } from './mirror';
import { MUSTER_TASKS, PIPELINE } from './paths';
import { type Backlog, type BacklogOptions, brokenFilesFor, completedIn, readBacklogInSlices } from './reader';
import { readRecords, saveRecord, type TaskRecord } from './records';
import { type MoveOptions, rewrite, unusedPath } from './rewrite';
import { atOnce, inSlices } from './steps';
import { type BacklogTask, PRIORITIES, type Priority, TASK_STATUSES, type TaskStatus } from './task';

export interface NewTask {
  title: string;
  priority?: Priority;
  dependencies?: string[];
}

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
  given: MoveOptions = {},
): Promise<BacklogTask | undefined> {
  const root = resolve(repository);
  const options = { ...given, named: id };
  if (!TASK_STATUSES.includes(status)) throw new InputError(`The status must be one of ${TASK_STATUSES.join(', ')}.`);
  return locked(root, async () => {
    const backlog = await readBacklogInSlices(root, options);
    const found = backlog.tasks.find((task) => task.id.toLowerCase() === id.trim().toLowerCase());
    const taken = backlog.taken.find(
      ({ record, copies: [copy = record.task] }) => copy.id === found?.id && copy.file === found.file,
    );
    const broken = brokenFilesFor(id, backlog);
    if (!found || (taken?.copies.length === 0 && broken.length > 0 && !options.by)) {
      if (options.from) return undefined;
      throw new InputError(
        broken.length > 0 ? `The task ${id} cannot be read.` : `The backlog has no task ${id}.`,
        broken,
      );
    }
    const replaced = options.by && (await replacedRecord(root, found, taken, options.by));
    if (replaced) {
      if ((options.from ?? replaced.task.status) === replaced.task.status && status !== 'backlog')
        saveRecord(root, { ...replaced, task: withStatus(replaced.task, status, options) });
      return undefined;
    }
    if (options.from && found.status !== options.from) return undefined;
    const moved =
      taken || options.by?.takes
        ? await moveTaken(root, found, taken, status, options)
        : await rewrite(root, found, status, options);
    return moved ? listedNow(root, found, status, options) : undefined;
  });
}

/** Changes a record, unless its task has been moved since `read` was read. */
export function amendRecord(root: string, read: TaskRecord, change: Partial<TaskRecord>): Promise<void> {
  return locked(root, async () => {
    const now = (await inSlices(readRecords(root))).find(({ name }) => name === read.name);
    if (now?.run === read.run && now.task.status === read.task.status && now.byPerson === read.byPerson)
      saveRecord(root, { ...now, ...change });
  });
}

/** The lock is kept in the user's data folder, so that none is ever left in the repository. */
export function locked<T>(root: string, action: () => Promise<T>): Promise<T> {
  const name = createHash('sha256').update(realpathSync.native(root)).digest('hex').slice(0, 16);
  return withLock(join(dataDir(), 'locks', `backlog-${name}`), action);
}

/** A task whose file and run are both gone leaves the list when it is closed. */
async function listedNow(
  root: string,
  task: BacklogTask,
  status: TaskStatus,
  options: MoveOptions,
): Promise<BacklogTask> {
  const { tasks } = await readBacklogInSlices(root, options);
  return tasks.find(({ id }) => id === task.id) ?? withStatus(task, status, options);
}

async function listed(root: string, id: string, options: BacklogOptions): Promise<BacklogTask> {
  const { tasks, problems } = await readBacklogInSlices(root, options);
  const task = tasks.find((each) => each.id === id);
  if (!task) throw new InputError(`The task ${id} was written, but cannot be read back.`, problems.slice(0, 5));
  return task;
}

/** This also reads file names and raw text, so that a file that does not parse keeps its number. */
function nextId(root: string, { tasks }: Backlog): string {
  const folders = [...TASK_STATUSES.map((status) => `${MUSTER_TASKS}/${status}`), PIPELINE.completed, PIPELINE.tasks];
  const queue = readTextFile(join(root, PIPELINE.queue), BACKLOG_LIMITS.listBytes);
  const numbers = [
    ...tasks.map(({ id }) => id),
    ...atOnce(readRecords(root)).map(({ task }) => task.id),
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
