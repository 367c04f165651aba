import { createHash } from 'node:crypto';
import { rmdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { dataDir } from '../data-dir';
import { namesIn } from '../files';
import { type Project, privateGitDir } from '../project';
import type { Settings } from '../settings/settings';

export function digest(text: string, length = 8): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

export function worktreesRoot(project: Project, settings: Settings, env: NodeJS.ProcessEnv): string {
  return resolve(project.root, settings.worktrees.root ?? join(dataDir(env), 'worktrees'));
}

/** Short, and made from ids alone: Windows limits a path's length, and a title can change. */
export function runFolder(project: Project, run: string, settings: Settings, env: NodeJS.ProcessEnv): string {
  return join(worktreesRoot(project, settings, env), `${run}-${digest(project.gitDir, 4)}`);
}

/** Git names its record of a worktree after the folder, so this one says whose it is even when half made. */
export function worktreeName(run: string, number: number): string {
  return `m${digest(run, 6)}-${number}`;
}

export function worktreesIn(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

/** Removes one of Muster's own worktrees and git's record of it. `git worktree prune` would also drop the user's. */
export async function removeWorktree(project: Project, dir: string): Promise<void> {
  const records = join(project.gitDir, 'worktrees');
  const named = privateGitDir(dir);
  const record = named && dirname(named) === records ? named : join(records, dir.slice(dirname(dir).length + 1));
  await rm(record, { recursive: true, force: true, maxRetries: 3 });
  await rm(dir, { recursive: true, force: true, maxRetries: 3 });
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // It holds work that is kept, or was never made.
  }
}
