import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, textOf } from '../files';
import { branchOf } from '../journal/paths';
import type { Project } from '../project';
import type { Git } from './git';

export function branchRef(run: string): string {
  return `refs/heads/${branchOf(run)}`;
}

/** Moves a ref, or creates it if `from` is undefined. Returns false if it points elsewhere. It is safe to repeat. */
export async function moveRef(git: Git, ref: string, from: string | undefined, to: string): Promise<boolean> {
  try {
    await git.run(['update-ref', '-m', 'muster', ref, to, from ?? '']);
    return true;
  } catch (error) {
    const now = await git.commitOf(ref);
    if (now === from) throw error;
    return now === to;
  }
}

/** Protects a commit from git's garbage collection until its run is discarded, even if no branch holds it. */
export async function protectCommit(git: Git, run: string, commit: string): Promise<void> {
  await git.run(['update-ref', `refs/muster/${run}/${commit.slice(0, 12)}`, commit]);
}

export async function deleteRefs(git: Git, run: string): Promise<void> {
  const refs = await git.run(['for-each-ref', '--format=delete %(refname)', branchRef(run), `refs/muster/${run}/`]);
  if (refs) await git.run(['update-ref', '--stdin'], { input: `${refs}\n` });
}

export async function checkoutWith(git: Git, ref: string): Promise<string | undefined> {
  const lines = await git.run(['for-each-ref', '--format=%(refname)%00%(worktreepath)', ref]);
  const entries = lines.split('\n').map((line) => line.split('\0'));
  return entries.find(([name]) => name === ref)?.[1] || undefined;
}

/** A checkout names the branch that it is rebasing in one of these files. */
export const REBASING = ['rebase-merge/head-name', 'rebase-apply/head-name'];

/** Tells whether any checkout names the branch in one of these files of its git folder. It starts no process. */
export function isNamedIn(project: Project, files: string[], ref: string): boolean {
  const records = join(project.gitDir, 'worktrees');
  const gitDirs = [project.gitDir, ...namesIn(records).map((name) => join(records, name))];
  return gitDirs.some((dir) => files.some((file) => textOf(join(dir, file))?.replace('ref: ', '').trim() === ref));
}

/** Removes the locks that a killed git left on the run's refs. Call this only after the old runner's processes end. */
export function unlockRefs(project: Project, run: string): void {
  rmSync(join(project.gitDir, `${branchRef(run)}.lock`), { force: true });
  removeLocksIn(join(project.gitDir, 'refs', 'muster', run));
}

export function removeLocksIn(dir: string): void {
  for (const name of namesIn(dir)) if (name.endsWith('.lock')) rmSync(join(dir, name), { force: true });
}
