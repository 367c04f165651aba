import { copyFileSync, existsSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { isBacklogPath } from '../backlog/paths';
import { inTempFolder, unlessMissing } from '../files';
import { userEnvironment } from '../processes/environment';
import { Git, type GitLimits } from './git';
import { clearMarks, markedIn } from './marks';
import { commitTree } from './merge';
import { changesIn, gitFile, isAmong, stage } from './status';

// This file reads the user's own checkout, which only `landing.ts` changes.

/** Edits are in no commit, so a file that a sparse checkout would leave out must be written too. */
export const WRITE_FILES = ['read-tree', '-u', '--no-sparse-checkout'];

/** This git takes no optional lock, so that reading never blocks the user's own commands. */
export function checkoutGit(root: string, env: NodeJS.ProcessEnv, limits?: GitLimits): Git {
  return new Git(root, { ...userEnvironment(env), GIT_OPTIONAL_LOCKS: '0' }, limits);
}

export async function currentBranch(git: Git): Promise<string | null> {
  return (await git.find(['symbolic-ref', '--quiet', 'HEAD']))?.replace(/^refs\/heads\//, '') ?? null;
}

export function hooksPathOf(git: Git): Promise<string | undefined> {
  return git.find(['config', '--type=path', 'core.hooksPath']);
}

/** Leaves out Muster's own folders and the backlog, since a change there is not the user's work. */
export async function uncommittedPaths(git: Git): Promise<string[]> {
  const paths = new Set((await changesIn(git)).map(({ path }) => path));
  if (paths.size === 0) return [];
  const { placesOf } = await import('../backlog/places');
  const { backlogMdFolder } = placesOf(git.dir);
  return [...paths].filter(
    (path) => !/^\.(formation|collaboration)\//.test(path) && !isBacklogPath(path, backlogMdFolder),
  );
}

/** Returns the untracked files that each worktree gets a copy of. */
export async function filesToCopy(git: Git, patterns: string[]): Promise<string[]> {
  const others = ['ls-files', '-z', '--others'];
  const named = patterns.flatMap((pattern) => [`:(literal)${pattern}`, `:(glob)${pattern}`]);
  const included = existsSync(join(git.dir, '.worktreeinclude'));
  const lists = await Promise.all([
    named.length > 0 ? git.list([...others, '--', ...named]) : [],
    included ? git.list([...others, '--ignored', '--exclude-from=.worktreeinclude']) : [],
  ]);
  return [...new Set(lists.flat())].filter((path) => !path.endsWith('/'));
}

/** Makes a commit on `head` that holds these files as they are now. It does not touch the user's index. */
export function snapshot(git: Git, head: string, paths: string[]): Promise<string> {
  return withOwnIndex(git, head, async (env) => {
    await stage(git, paths, env);
    const tree = await git.run(['write-tree'], { env });
    return commitTree(git, tree, [head], 'Snapshot of uncommitted work');
  });
}

/** Returns the tree that a worktree's files would make, less the new files among `skipped`. It changes no index. */
export async function treeOfWork(git: Git, skipped: string[]): Promise<string> {
  const changes = (await changesIn(git)).filter(({ path, state }) => state !== '??' || !isAmong(path, skipped));
  const paths = changes.map(({ path }) => path).filter((path) => !path.endsWith('/'));
  return withOwnIndex(git, 'HEAD', async (env) => {
    await stage(git, paths, env);
    return git.run(['write-tree'], { env });
  });
}

/** Gives `action` the variables under which git uses a temporary index that holds `commit` and hides no edit. */
export function withOwnIndex<T>(git: Git, commit: string, action: (env: NodeJS.ProcessEnv) => Promise<T>): Promise<T> {
  return inTempFolder(async (dir) => {
    const env = { GIT_INDEX_FILE: join(dir, 'index') };
    // Starting from a copy keeps git from reading every file again.
    unlessMissing(() => copyIndex(gitFile(git, 'index'), env.GIT_INDEX_FILE));
    await clearMarks(git, (await markedIn(git, env)).hidden, env);
    await git.run(['read-tree', '--reset', commit], { env });
    return action(env);
  });
}

/**
 * Git reads a file that is no older than the index, since an edit in that second may have left its size and times as
 * they were. A copy that looked newer would hide that edit. The time is read first, as the index may be replaced.
 */
function copyIndex(index: string, copy: string): void {
  const second = Math.floor(statSync(index).mtimeMs / 1000);
  copyFileSync(index, copy);
  utimesSync(copy, second, second);
}

export function pathsBetween(git: Git, from: string, to: string): Promise<string[]> {
  return git.list(['diff', '--name-only', '--no-renames', '-z', from, to]);
}
