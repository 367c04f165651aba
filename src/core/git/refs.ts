import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../digest';
import { namesIn, textOf, unlessMissing } from '../files';
import { branchOf, RUN_ID, type RunName } from '../journal/paths';
import type { Project } from '../project';
import type { Git } from './git';
import { gitFile, headOf } from './status';

const RUN_ID_LENGTH = 'YYYYMMDD-HHMMSS-xxxx'.length;

/** Tells whether a branch is that of a run, or of one of its worktrees. */
export function isBranchOfRun(name: string): boolean {
  return RUN_ID.test(name.slice(-RUN_ID_LENGTH)) || /m[0-9a-f]{6}-\d+$/.test(name);
}

export function branchRef(run: RunName): string {
  return `refs/heads/${branchOf(run)}`;
}

/**
 * Moves a ref, or creates it if `from` is undefined. Returns false if it points elsewhere. It is safe to repeat. The ref
 * `copy` is set in the same transaction.
 */
export async function moveRef(
  git: Git,
  ref: string,
  from: string | undefined,
  to: string,
  copy?: string,
): Promise<boolean> {
  const updates = [
    from ? `update ${ref} ${to} ${from}` : `create ${ref} ${to}`,
    ...(copy ? [`update ${copy} ${to}`] : []),
  ];
  try {
    await git.run(['update-ref', '-m', 'muster', '--stdin'], { input: `${updates.join('\n')}\n` });
    return true;
  } catch (error) {
    const now = await git.commitOf(ref);
    if (now === from) throw error;
    return now === to;
  }
}

/** Moves the run's branch. A second ref keeps its commits if the person deletes it. */
export function moveBranch(git: Git, run: RunName, from: string | undefined, to: string): Promise<boolean> {
  return moveRef(git, branchRef(run), from, to, `refs/muster/${run.id}/head`);
}

/** Protects a commit from git's garbage collection until its run is discarded, even if no branch holds it. */
export async function protectCommit(git: Git, run: string, commit: string): Promise<void> {
  await git.run(['update-ref', protectingRef(run, commit), commit]);
}

export async function releaseCommit(git: Git, run: string, commit: string): Promise<void> {
  await git.run(['update-ref', '-d', protectingRef(run, commit)]);
}

function protectingRef(run: string, commit: string): string {
  return `refs/muster/${run}/${commit.slice(0, 12)}`;
}

/** This, and a number, is the name of each of a run's worktrees. The name of a worktree's branch ends the same way. */
export function worktreeTag(run: string): string {
  return `m${digest(run, 6)}-`;
}

/** Puts HEAD on a worktree's own branch, if it has one. Edits, and a merge that has begun, stay as they are. */
export async function putOnBranch(git: Git, branch: string | undefined): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if (!branch || textOf(gitFile(git, 'HEAD'))?.trim() === `ref: ${ref}`) return;
  await git.run(['update-ref', ref, await headOf(git)]);
  await git.run(['symbolic-ref', 'HEAD', ref]);
}

export function deleteRefs(git: Git, run: RunName): Promise<void> {
  return deleteMatching(git, [branchRef(run), `refs/muster/${run.id}/`, worktreeBranches(run.id)]);
}

/** Deletes the branches of a run's worktrees, but for those of the worktrees with these names. */
export function deleteWorktreeBranches(git: Git, run: string, kept: string[]): Promise<void> {
  return deleteMatching(git, [worktreeBranches(run)], kept);
}

function worktreeBranches(run: string): string {
  return `refs/heads/**/*${worktreeTag(run)}[0-9]*`;
}

async function deleteMatching(git: Git, patterns: string[], keptEndings: string[] = []): Promise<void> {
  const refs = (await git.run(['for-each-ref', '--format=%(refname)', ...patterns])).split('\n');
  const lines = refs
    .filter((ref) => ref && !keptEndings.some((end) => ref.endsWith(end)))
    .map((ref) => `delete ${ref}\n`);
  if (lines.length > 0) await git.run(['update-ref', '--stdin'], { input: lines.join('') });
}

/** Returns the branch, if there is one, whose name git would need as a folder for names with this prefix. */
export async function branchInTheWay(git: Git, prefix: string): Promise<string | undefined> {
  for (const { index } of prefix.matchAll(/\//g)) {
    if (await git.commitOf(`refs/heads/${prefix.slice(0, index)}`)) return prefix.slice(0, index);
  }
  return undefined;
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
export function unlockRefs(project: Project, run: RunName): void {
  rmSync(join(project.gitDir, `${branchRef(run)}.lock`), { force: true });
  removeLocksIn(join(project.gitDir, 'refs', 'muster', run.id));
  const heads = join(project.gitDir, 'refs', 'heads');
  for (const name of unlessMissing(() => readdirSync(heads, { recursive: true, encoding: 'utf8' })) ?? []) {
    if (name.includes(worktreeTag(run.id)) && name.endsWith('.lock')) rmSync(join(heads, name), { force: true });
  }
}

export function removeLocksIn(dir: string): void {
  for (const name of namesIn(dir)) if (name.endsWith('.lock')) rmSync(join(dir, name), { force: true });
}
