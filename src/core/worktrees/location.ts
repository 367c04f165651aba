import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { dataDir } from '../data-dir';
import { digest } from '../digest';
import { namesIn } from '../files';
import { worktreeTag } from '../git/refs';
import { findWork } from '../journal/runs';
import { type Project, privateGitDir } from '../project';
import type { Settings } from '../settings/settings';
import { otherOwner } from './moved';

const LEASED = 'muster-leased';

export function worktreesRoot(project: Project, settings: Settings, env: NodeJS.ProcessEnv): string {
  return resolve(project.root, settings.worktrees.root ?? join(dataDir(env), 'worktrees'));
}

/** The name is short and made from ids alone, since Windows limits a path's length, and a title can change. */
export function runFolder(project: Project, run: string, settings: Settings, env: NodeJS.ProcessEnv): string {
  // A repository that has been moved keeps the folder that it had.
  const known = findWork(project, run).worktrees.find((dir) => existsSync(dir) && !otherOwner(project, dir));
  const name = known ? basename(dirname(known)) : `${run}-${digest(project.gitDir, 4)}`;
  return join(worktreesRoot(project, settings, env), name);
}

/** Git names its record of a worktree after the folder, so this one says whose it is even when half made. */
export function worktreeName(run: string, number: number): string {
  return `${worktreeTag(run)}${number}`;
}

export function worktreesIn(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

/** The journal says which worktrees hold work. This mark is a second record of it, for a journal that is damaged. */
export function markLeased(dir: string, leased: boolean): void {
  const gitDir = privateGitDir(dir);
  if (gitDir && leased) writeFileSync(join(gitDir, LEASED), '');
  else if (gitDir) rmSync(join(gitDir, LEASED), { force: true });
}

export function isMarkedLeased(dir: string): boolean {
  const gitDir = privateGitDir(dir);
  return gitDir !== undefined && existsSync(join(gitDir, LEASED));
}

/** Removes one of Muster's own worktrees and git's record of it. `git worktree prune` would also drop the user's. */
export async function removeWorktree(project: Project, dir: string): Promise<void> {
  const records = join(project.gitDir, 'worktrees');
  const named = privateGitDir(dir);
  const record = named && dirname(named) === records ? named : join(records, basename(dir));
  await rm(record, { recursive: true, force: true, maxRetries: 3 });
  await rm(dir, { recursive: true, force: true, maxRetries: 3 });
}

/** Removes a run's worktrees but for those to keep, and its folder if that leaves none. */
export async function clearFolder(project: Project, folder: string, kept: string[]): Promise<void> {
  const dirs = worktreesIn(folder);
  await Promise.all(dirs.filter((dir) => !kept.includes(dir)).map((dir) => removeWorktree(project, dir)));
  if (!dirs.some((dir) => kept.includes(dir))) await rm(folder, { recursive: true, force: true });
}
