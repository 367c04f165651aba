import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { dataDir } from '../data-dir';
import { digest } from '../digest';
import { namesIn } from '../files';
import { worktreeTag } from '../git/refs';
import { type Project, privateGitDir } from '../project';
import type { Settings } from '../settings/settings';
import { isMadeBy, worktreeRecords } from '../worktree-records';
import { otherOwner } from './moved';

const LEASED = 'muster-leased';

export function worktreesRoot(project: Project, settings: Settings, env: NodeJS.ProcessEnv): string {
  return resolve(project.root, settings.worktrees.root ?? join(dataDir(env), 'worktrees'));
}

/** The name is short and made from ids alone, since Windows limits a path's length, and a title can change. */
export function runFolder(project: Project, run: string, settings: Settings, env: NodeJS.ProcessEnv): string {
  // A repository that has been moved keeps the folder that it had.
  const known = worktreeRecords(project)
    .map(({ dir }) => dir)
    .find((dir) => isMadeBy(run, dir) && existsSync(dir) && !otherOwner(project, dir));
  const name = known ? basename(dirname(known)) : `${run}-${digest(project.gitDir, 4)}`;
  return join(worktreesRoot(project, settings, env), name);
}

/** Git names its record of a worktree after the folder, so this one says whose it is even when half made. */
export function worktreeName(run: string, number: number): string {
  return `${worktreeTag(run)}${number}`;
}

/** A worktree's branch is named for the run that has the worktree, which may not be the one that made it. */
export function branchEnding(run: string, dir: string): string {
  const [tag, name] = [worktreeTag(run), basename(dir)];
  return name.startsWith(tag) ? name : `${tag}0${digest(name, 6)}`;
}

/** Lists what is in the run's folder and has not been passed on, and what the run has taken over from others. */
export function worktreesOf(project: Project, run: string, folder: string): string[] {
  const passed = worktreeRecords(project).filter(({ heldFor }) => heldFor !== undefined);
  const taken = passed.filter(({ heldFor, dir }) => heldFor === run && !otherOwner(project, dir));
  const own = namesIn(folder).filter((name) => !passed.some(({ dir }) => basename(dir) === name));
  return [...own.map((name) => join(folder, name)), ...taken.map(({ dir }) => dir)];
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

/** Removes the worktrees, and the runs' folders that this leaves empty. */
export async function removeWorktrees(project: Project, dirs: string[], folder?: string): Promise<void> {
  await Promise.all(dirs.map((dir) => removeWorktree(project, dir)));
  for (const parent of new Set([...dirs.map(dirname), ...(folder ? [folder] : [])])) {
    if (namesIn(parent).length === 0) await rmdir(parent).catch(() => {});
  }
}
