import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { digest } from '../digest';
import { namesIn, textOf } from '../files';
import { isCompiled } from '../git/compiled';
import type { Git } from '../git/git';
import { worktreeTag } from '../git/refs';
import { changesIn, gitFile, headOf, isAmong } from '../git/status';
import { withLock } from '../locks/lock';
import { type Project, privateGitDir } from '../project';
import { worktreeRecords } from '../worktree-records';
import { removeWorktree } from './location';
import { otherOwner, repairWorktree } from './moved';

// A worktree that a person has opened is theirs. It lies outside the run's folder, so no runner lends or clears it, and
// git alone says what it holds, so it needs no journal.

const SETUP_FILES = 'muster-setup-files.json';

export interface Opened {
  /** This is `result`, or `task-` and an id. */
  name: string;
  /** Muster last brought the worktree to this commit. */
  commit: string;
  /** The person may have removed the folder or the branch. */
  dir?: string;
  branch?: string;
}

function markerOf(run: string, name: string): string {
  return `refs/muster/${run}/opened/${name}`;
}

/** Ends as the run's own branch does, so that it is never taken for a branch on which the work has landed. */
export function openedBranch(prefix: string, run: string, name: string): string {
  return `${prefix}open-${name}-${run}`;
}

/** The folder's name starts with the project's, since an editor shows it as the window's title. */
export function openedDir(project: Project, root: string, run: string, name: string): string {
  return join(root, `opened-${digest(project.gitDir, 4)}`, `${basename(project.root)}-${worktreeTag(run)}${name}`);
}

export async function listOpened(project: Project, git: Git, run: string): Promise<Opened[]> {
  const patterns = [markerOf(run, ''), `refs/heads/**/${openedBranch('*', run, '*')}`];
  const lines = await git.run(['for-each-ref', '--format=%(refname) %(objectname)', ...patterns]);
  const refs = lines.split('\n').map((line) => line.split(' ') as [string, string]);
  const dirs = worktreeRecords(project).map(({ dir }) => dir);
  const opened: Opened[] = [];
  for (const [marker, commit] of refs.filter(([ref]) => ref.startsWith(markerOf(run, '')))) {
    const name = marker.slice(markerOf(run, '').length);
    const branch = refs.find(([ref]) => ref.endsWith(openedBranch('', run, name)))?.[0].slice('refs/heads/'.length);
    const dir = dirs.find((each) => each.endsWith(worktreeTag(run) + name) && !otherOwner(project, each));
    if (dir) await repairWorktree(project, git, dir);
    opened.push({ name, commit, branch, dir: dir && privateGitDir(dir) ? dir : undefined });
  }
  return opened;
}

export async function markOpened(git: Git, run: string, name: string, commit: string): Promise<void> {
  await git.run(['update-ref', markerOf(run, name), commit]);
}

/** Adds the worktree, with `branch` at `commit`. Git refuses a folder that holds anything. */
export function addOpened(project: Project, git: Git, dir: string, branch: string, commit: string): Promise<unknown> {
  return withLock(join(project.gitDir, 'muster', 'locks', 'worktrees'), async () => {
    if (!existsSync(dir)) await removeWorktree(project, dir);
    mkdirSync(dirname(dir), { recursive: true });
    await git.run(['worktree', 'add', '--quiet', '--no-track', '-B', branch, dir, commit]);
  });
}

export function saveSetupFiles(worktree: Git, paths: string[]): void {
  writeFileSync(gitFile(worktree, SETUP_FILES), JSON.stringify([...new Set([...setupFilesOf(worktree), ...paths])]));
}

function setupFilesOf(worktree: Git): string[] {
  return JSON.parse(textOf(gitFile(worktree, SETUP_FILES)) || '[]');
}

/** Sorts what is not committed into the person's edits, and the new files that the set-up or a compiler has made. */
export async function uncommittedIn(worktree: Git): Promise<{ edited: string[]; made: string[] }> {
  const setupFiles = setupFilesOf(worktree);
  const [edited, made]: [string[], string[]] = [[], []];
  for (const { path, state } of await changesIn(worktree)) {
    const isMade = state === '??' && (isAmong(path, setupFiles) || isCompiled(worktree.dir, path));
    (isMade ? made : edited).push(path);
  }
  return { edited, made };
}

/** Says whether there is an edit or a commit that none of the `known` commits holds. */
export async function hasEdits(git: Git, { commit, dir, branch }: Opened, known: string[]): Promise<boolean> {
  if (dir && (await uncommittedIn(git.at(dir))).edited.length > 0) return true;
  const tips = [dir && (await headOf(git.at(dir))), branch && `refs/heads/${branch}`].filter(Boolean);
  const input = [...tips, ...[commit, ...known].map((each) => `^${each}`), ''].join('\n');
  return (await git.run(['rev-list', '--max-count=1', '--ignore-missing', '--stdin'], { input })) !== '';
}

export async function removeOpened(project: Project, git: Git, { dir, branch }: Opened): Promise<void> {
  if (dir) await removeWorktree(project, dir);
  if (dir && namesIn(dirname(dir)).length === 0) rmSync(dirname(dir), { recursive: true, force: true });
  if (branch) await git.run(['update-ref', '-d', `refs/heads/${branch}`]);
}
