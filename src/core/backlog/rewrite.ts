import { lstatSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { readTextFile } from '../documents/text-file';
import { InputError, messageOf } from '../problem';
import { oneLine } from './fields';
import { BACKLOG_LIMITS } from './limits';
import { type BacklogOptions, taskFiles } from './reader';
import { inSlices } from './steps';
import type { BacklogTask, TaskStatus } from './task';
import { accessProblem, errorAt } from './task-file';

export interface MoveOptions extends BacklogOptions {
  /** Says why the task is blocked. */
  reason?: string;
  /** Makes the move a claim, which only one of several callers wins. */
  from?: TaskStatus;
  /** Is unset when a person moves the task. */
  by?: Mover;
}

/** This run moves a task. Once one `takes` it, a record says how the task stands, and its file only mirrors that. */
export interface Mover {
  run: string;
  takes?: boolean;
}

const UNCHANGED = 'The backlog was left as it is.';

/**
 * Returns the task as its file then has it, or undefined for a claim that is lost. The text is written before the file
 * moves. The folder decides the status, so a crash between keeps the old one.
 */
export async function rewrite(
  root: string,
  found: BacklogTask,
  status: TaskStatus,
  options: MoveOptions,
): Promise<BacklogTask | undefined> {
  const { file } = found;
  const source = (await inSlices(taskFiles(root, options, []))).find((each) => each.file === file);
  if (!source && options.from) return undefined;
  if (!source) throw new InputError(`The backlog has no task ${found.id}.`);
  // The list may come from the cache, and a claim must be based on the bytes that it replaces.
  const read = readTextFile(file, source.maxBytes);
  if ('problem' in read) throw new InputError(UNCHANGED, [read.problem]);
  const { tasks, problems } = await inSlices(source.parse(read.text));
  const current = readFileSync(file, 'utf8');
  const bom = current.startsWith('\uFEFF') ? '\uFEFF' : '';
  // An editor or the format's own tool, which know nothing of the lock, may have saved it meanwhile.
  if (current !== bom + read.text) return rewrite(root, found, status, options);
  const copies = tasks.filter(({ id }) => id === found.id);
  const task = copies.find((copy) => copy.status === found.status) ?? copies[0];
  if (!task) throw new InputError(`The task ${found.id} cannot be read.`, problems);
  if (options.from && task.status !== options.from) return undefined;

  const reason = status === 'blocked' ? oneLine(options.reason ?? '', BACKLOG_LIMITS.reasonLength) : '';
  if (task.status === 'blocked' && status === 'blocked' && reason === '') return task;
  const { text, folder } = source.change(read.text, task, status, reason || undefined);
  if (Buffer.byteLength(bom + text) > source.maxBytes) {
    throw new InputError(UNCHANGED, [errorAt(file, 1, 'This file would grow past its size limit.')]);
  }
  const target = folder && task.status !== status ? unusedPath(root, folder, basename(file)) : undefined;
  if (text !== read.text) writeFileAtomic.sync(file, bom + text);
  if (target) renameSync(file, target);
  const after = (await inSlices(source.parse(text))).tasks.find(({ id }) => id === found.id) ?? task;
  return { ...after, status, file: target ?? file };
}

/** Creates the folder, and returns the file's path in it. Throws an `InputError` if that path is taken. */
export function unusedPath(root: string, folder: string, name: string): string {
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
