import { mkdirSync, rmSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { digest } from '../digest';
import { namesIn, textOf } from '../files';
import { messageOf, type Problem } from '../problem';
import { privateGitDir } from '../project';
import type { BacklogPlaces } from './places';
import type { Steps } from './steps';
import { type BacklogTask, TASK_STATUSES, type TaskStatus } from './task';
import { errorAt } from './task-file';

/** This is what Muster knows of a task that a run has taken. It is in the git folder, which no git command rolls back. */
export interface TaskRecord {
  /** This names the record's file. */
  name: string;
  /** The status and the reason are Muster's word. The rest is from the task's file when it was last there. */
  task: BacklogTask;
  /** See `placeOf`. */
  place: string;
  run: string;
  takenAt: number;
  /** The task's file has held these versions of it, and git can bring any of them back. */
  versions: string[];
  /** Muster last left the task's file with this status and this time of change. */
  filed: { status: TaskStatus; mtimeMs?: number };
  /** A person gave the task its status, so it no longer follows the run's landing. */
  byPerson?: boolean;
  /** The run has been discarded. */
  discarded?: boolean;
}

/** Each checkout has a backlog of its own, and so its own records. Outside a repository there are none. */
export function recordsDir(root: string): string | undefined {
  const gitDir = privateGitDir(root);
  return gitDir && join(gitDir, 'muster', 'tasks');
}

/** An id means another task under another tag of Task Master, or in another folder of Backlog.md. */
export function placeOf({ format }: BacklogTask, places: BacklogPlaces): string {
  return { muster: '', github: '', 'task-master': places.taskMasterTag, 'backlog-md': places.backlogMdFolder }[format];
}

export function recordName(task: BacklogTask, place: string): string {
  return `${digest([task.id.toLowerCase(), task.title, place].join('\n'), 16)}.json`;
}

/** `task` must be as its file has it. */
export function versionOf({ status, text }: BacklogTask): string {
  return digest(`${status}\n${text}`, 16);
}

/** Returns the records, the latest taken first. */
export function* readRecords(root: string, problems: Problem[] = []): Steps<TaskRecord[]> {
  const dir = recordsDir(root);
  const records: TaskRecord[] = [];
  for (const name of dir ? namesIn(dir).filter((each) => each.endsWith('.json')) : []) {
    const file = join(dir ?? '', name);
    try {
      const text = textOf(file);
      if (text !== undefined) records.push(parseRecord(root, name, text));
    } catch (error) {
      const advice = 'Remove it, and the task’s own file will say how the task stands.';
      problems.push(errorAt(file, 1, `This record of a taken task is damaged (${messageOf(error)}). ${advice}`));
    }
    yield;
  }
  return records.sort((a, b) => b.takenAt - a.takenAt);
}

function parseRecord(root: string, name: string, text: string): TaskRecord {
  const record: TaskRecord = JSON.parse(text);
  const { task, versions, filed, run } = record;
  const texts = [run, task.id, task.title, task.text, filed.status, ...versions, ...task.dependencies];
  if (!TASK_STATUSES.includes(task.status) || texts.some((each) => typeof each !== 'string'))
    throw new Error('a field is missing');
  return { ...record, name, task: { ...task, file: resolve(root, task.file) } };
}

export function saveRecord(root: string, { name, task, ...record }: TaskRecord): void {
  const dir = recordsDir(root);
  if (!dir) return;
  mkdirSync(dir, { recursive: true });
  const stored = { ...record, task: { ...task, file: relative(root, task.file) } };
  writeFileAtomic.sync(join(dir, name), JSON.stringify(stored));
}

export function removeRecord(root: string, { name }: TaskRecord): void {
  const dir = recordsDir(root);
  if (dir) rmSync(join(dir, name), { force: true });
}
