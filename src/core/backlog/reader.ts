import { existsSync, lstatSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { readTextFile } from '../documents/text-file';
import { codeOf, errorsIn, messageOf, type Problem } from '../problem';
import { backlogMdFiles } from './backlog-md';
import { issueFiles } from './issues';
import { withLinks, withoutDuplicates } from './links';
import { musterFiles, YAML_NAME } from './muster-format';
import { byRank, queueInSteps } from './order';
import { PIPELINE, TASK_MASTER_FILE } from './paths';
import { type BacklogPlaces, placesOf } from './places';
import { placeOf, readRecords } from './records';
import { atOnce, inSlices, type Steps } from './steps';
import { matchRecords, standingOf, type Taken } from './taken';
import { type BacklogProblem, type BacklogTask, TASK_STATUSES } from './task';
import {
  errorAt,
  failed,
  IS_A_LINK,
  idInName,
  isNamedFor,
  namesInFolder,
  type Parsed,
  type TaskFile,
} from './task-file';
import { taskMasterFiles } from './task-master';

export interface BacklogOptions extends Partial<BacklogPlaces> {
  github?: { label?: string };
  /** The task with this id is wanted, even if it is an issue that has no label. */
  named?: string;
}

export interface Backlog {
  /** These are sorted by status, then in the order in which they would be taken. */
  tasks: BacklogTask[];
  problems: BacklogProblem[];
  /** Runs have taken these of the tasks. */
  taken: Taken[];
}

type Cache = Map<string, { stamp: string; parsed: Parsed }>;

/** Each repository has a cache. Each read replaces it, so files that are gone are forgotten. */
const caches = new Map<string, Cache>();
/** File times are coarse, so a file that changed this recently could change again and look the same. */
const TICK_MS = 20;
/** This is the result for a file that another process moved after its folder was listed. */
const MOVED: Parsed = { tasks: [], problems: [] };

export function readBacklog(root: string, options: BacklogOptions = {}): Backlog {
  return atOnce(backlogInSteps(resolve(root), options));
}

/** Gives the event loop a turn every few milliseconds. */
export function readBacklogInSlices(root: string, options: BacklogOptions = {}): Promise<Backlog> {
  return inSlices(backlogInSteps(resolve(root), options));
}

export function* taskFiles(root: string, options: BacklogOptions, problems: Problem[]): Steps<TaskFile[]> {
  const { taskMasterTag, backlogMdFolder } = placesOf(root, options, problems);
  const own = yield* musterFiles(root, problems);
  return own.concat(
    taskMasterFiles(root, problems, taskMasterTag),
    yield* backlogMdFiles(root, backlogMdFolder, problems),
    issueFiles(root, options, problems),
  );
}

function* backlogInSteps(root: string, options: BacklogOptions): Steps<Backlog> {
  const problems: Problem[] = [];
  const found: BacklogTask[] = [];
  const [known, cache] = [caches.get(root), new Map()];
  for (const source of yield* taskFiles(root, options, problems)) {
    const parsed = yield* readCached(source, known, cache);
    for (const task of parsed.tasks) found.push(task);
    for (const problem of parsed.problems) problems.push(problem);
    yield;
  }
  caches.set(root, cache);

  const places = placesOf(root, options);
  // Where all of a tool's tasks are gone, the settings that named their place may be gone too.
  const formats = new Set(found.map(({ format }) => format));
  const records = (yield* readRecords(root, problems)).filter(
    ({ task, place }) => place === placeOf(task, places) || !formats.has(task.format),
  );
  const { untaken, taken } = yield* matchRecords(found, records);
  const standing = untaken.concat(taken.map((each) => standingOf(each, problems)));
  const linked = yield* withLinks(yield* withoutDuplicates(standing, problems), completedIn(root), problems);
  let tasks = yield* queueInSteps(linked);
  for (const status of TASK_STATUSES.slice(1)) {
    tasks = tasks.concat(yield* byRank(linked.filter((task) => task.status === status)));
  }
  return { tasks, problems, taken };
}

/** Returns a test for whether `dev/pipeline` has completed a task. The folder is read on first use. */
export function completedIn(root: string): (id: string) => boolean {
  let ids: Set<string | undefined> | undefined;
  return (id) => {
    ids ??= new Set(
      namesInFolder(root, PIPELINE.completed, YAML_NAME, []).map((name) => idInName(name)?.toLowerCase()),
    );
    return ids.has(id.toLowerCase());
  };
}

function* readCached(source: TaskFile, known: Cache | undefined, cache: Cache): Steps<Parsed> {
  const { file, context } = source;
  try {
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return failed(errorAt(file, 1, IS_A_LINK));
    const stamp = `${stats.mtimeMs} ${stats.ctimeMs} ${stats.size} ${stats.ino} ${context}`;
    const isSettled = Math.abs(Date.now() - stats.ctimeMs) > TICK_MS;
    let entry = known?.get(file);
    if (entry?.stamp !== stamp) {
      const read = readTextFile(file, source.maxBytes);
      if ('problem' in read) return existsSync(file) ? failed(read.problem) : MOVED;
      entry = { stamp, parsed: yield* source.parse(read.text) };
    }
    if (isSettled) cache.set(file, entry);
    return entry.parsed;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return MOVED;
    return failed(errorAt(file, 1, `This file cannot be read: ${messageOf(error)}`));
  }
}

/** Returns the errors of the files that should hold this id, but from which no task could be read. */
export function brokenFilesFor(id: string, { tasks, problems }: Backlog): Problem[] {
  const isListBroken = /^\d+$/.test(id) && !tasks.some(({ format }) => format === 'task-master');
  return errorsIn(problems).filter(
    ({ file }) => isNamedFor(basename(file), id) || (isListBroken && basename(file) === basename(TASK_MASTER_FILE)),
  );
}
