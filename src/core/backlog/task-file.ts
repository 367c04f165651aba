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

/** A file that holds tasks, with its format's way to read and to change it. */
export interface TaskFile {
  file: string;
  maxBytes: number;
  /** All that `parse` depends on, apart from the path and the text. */
  context: string;
  parse(text: string): Steps<Parsed>;
  /** For a task that `parse` found in this text: the text with its new status, and the folder for that status. */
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

/** What is wrong with a path that exists in part or in whole: a link on the way, or a folder that cannot be read. */
export function placeProblem(root: string, relativePath: string): Problem | undefined {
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

/** The names in a folder that match, in order. Hidden files are those of editors and file managers. */
export function namesInFolder(root: string, folder: string, pattern: RegExp, problems: Problem[]): string[] {
  const path = join(root, folder);
  try {
    const names = (unlessMissing(() => readdirSync(path)) ?? []).filter(
      (name) => name[0] !== '.' && pattern.test(name),
    );
    const tooMany = `This folder has ${names.length} task files, and the limit is ${BACKLOG_LIMITS.tasks}.`;
    if (names.length === 0) return [];
    const problem = names.length > BACKLOG_LIMITS.tasks ? errorAt(path, 1, tooMany) : placeProblem(root, folder);
    if (!problem) return names.sort();
    if (!problems.some(({ file }) => file === problem.file)) problems.push(problem);
  } catch (error) {
    problems.push(errorAt(path, 1, `This folder cannot be read: ${messageOf(error)}`));
  }
  return [];
}

/** Whether a file's name starts with the whole id: TASK_1 names neither TASK_10_ann.yaml nor TASK_1.2.yaml. */
export function isNamedFor(name: string, id: string): boolean {
  return name.toLowerCase().startsWith(id.toLowerCase()) && /^([\s_-]|\.\D)/.test(name.slice(id.length));
}

export function idInName(name: string): string | undefined {
  return /^([a-z]+[_-]?)?\d+(\.\d+)*(?=[\s_.-])/i.exec(name)?.[0];
}
