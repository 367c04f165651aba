import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../files';
import { messageOf, type Problem } from '../problem';
import { BACKLOG_LIMITS } from './limits';
import type { Steps } from './steps';
import type { BacklogTask, TaskStatus } from './task';

export interface Parsed {
  tasks: BacklogTask[];
  problems: Problem[];
}

/** Describes a file that holds tasks, and how its format is read and changed. */
export interface TaskFile {
  file: string;
  maxBytes: number;
  /** Holds everything else that `parse` depends on, besides the path and the text. The cache compares it. */
  context: string;
  parse(text: string): Steps<Parsed>;
  /** Returns the text with the task's new status, and its folder. `parse` must have found the task in this text. */
  change(
    text: string,
    task: BacklogTask,
    status: TaskStatus,
    reason: string | undefined,
  ): { text: string; folder?: string };
}

export const IS_A_LINK =
  'This is a symbolic link. The backlog follows none, since a link could lead out of the repository.';

export function errorAt(file: string, line: number, message: string): Problem {
  return { file, line, message, severity: 'error' };
}

export function failed(problem: Problem): Parsed {
  return { tasks: [], problems: [problem] };
}

/** Reports a symbolic link or an unreadable folder along a path. The path need not exist. */
export function accessProblem(root: string, relativePath: string): Problem | undefined {
  let path = root;
  try {
    for (const name of relativePath.split('/')) {
      path = join(path, name);
      if (unlessMissing(() => lstatSync(path))?.isSymbolicLink()) return errorAt(path, 1, IS_A_LINK);
    }
    return undefined;
  } catch (error) {
    return errorAt(path, 1, `This cannot be read: ${messageOf(error)}`);
  }
}

/** Returns the sorted names in a folder that match. Hidden files belong to editors and file managers. */
export function namesInFolder(root: string, folder: string, pattern: RegExp, problems: Problem[]): string[] {
  const path = join(root, folder);
  try {
    const names = (unlessMissing(() => readdirSync(path)) ?? []).filter(
      (name) => name[0] !== '.' && pattern.test(name),
    );
    const tooMany = `This folder has ${names.length} task files, and the limit is ${BACKLOG_LIMITS.tasks}.`;
    if (names.length === 0) return [];
    const problem = names.length > BACKLOG_LIMITS.tasks ? errorAt(path, 1, tooMany) : accessProblem(root, folder);
    if (!problem) return names.sort();
    if (!problems.some(({ file }) => file === problem.file)) problems.push(problem);
  } catch (error) {
    problems.push(errorAt(path, 1, `This folder cannot be read: ${messageOf(error)}`));
  }
  return [];
}

/** Tells whether a name starts with the whole id: TASK_1 names neither TASK_10_ann.yaml nor TASK_1.2.yaml. */
export function isNamedFor(name: string, id: string): boolean {
  return name.toLowerCase().startsWith(id.toLowerCase()) && /^([\s_-]|\.\D)/.test(name.slice(id.length));
}

export function idInName(name: string): string | undefined {
  return /^([a-z]+[_-]?)?\d+(\.\d+)*(?=[\s_.-])/i.exec(name)?.[0];
}
