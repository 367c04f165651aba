import { copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isBacklogPath } from '../backlog/paths';
import { unlessMissing } from '../files';
import { userEnvironment } from '../processes/environment';
import { Git, gitSaid, PLAIN_DIFF } from './git';
import { checkoutWith, moveRef } from './refs';
import { changesIn, gitFile, stage } from './status';

// All that Muster does in the user's own checkout. Only `fastForward` and `applyAsEdits` change it.

/** Takes no optional lock, so that looking never gets in the way of the user's own commands. */
export function checkoutGit(root: string, env: NodeJS.ProcessEnv): Git {
  return new Git(root, { ...userEnvironment(env), GIT_OPTIONAL_LOCKS: '0' });
}

export async function currentBranch(git: Git): Promise<string | null> {
  return (await git.find(['symbolic-ref', '--quiet', 'HEAD']))?.replace(/^refs\/heads\//, '') ?? null;
}

/** Muster's own folders and the status of backlog tasks are not work. */
export async function uncommittedPaths(git: Git): Promise<string[]> {
  const paths = new Set((await changesIn(git)).map(({ path }) => path));
  return [...paths].filter((path) => !/^\.(formation|collaboration)\//.test(path) && !isBacklogPath(path));
}

/** The untracked files that worktrees get a copy of. */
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

/** A commit on `head` that holds these files as they are now. The user's index is not touched. */
export function snapshot(git: Git, head: string, paths: string[]): Promise<string> {
  return inTempFolder(async (dir) => {
    const env = { GIT_INDEX_FILE: join(dir, 'index') };
    // Starting from a copy keeps git from reading every file again.
    unlessMissing(() => copyFileSync(gitFile(git, 'index'), env.GIT_INDEX_FILE));
    await git.run(['read-tree', '--reset', head], { env });
    await stage(git, paths, env);
    const tree = await git.run(['write-tree'], { env });
    const signed = (await git.find(['config', '--type=bool', 'commit.gpgSign'])) === 'true';
    return git.run(['commit-tree', ...(signed ? ['-S'] : []), '-p', head, '-m', 'Snapshot of uncommitted work', tree]);
  });
}

/** Moves a branch forward, with the checkout that has it. Gives git's reason where it refuses, having changed nothing. */
export async function fastForward(git: Git, branch: string, from: string, to: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const checkout = await checkoutWith(git, ref);
  if (!checkout) return (await moveRef(git, ref, from, to)) ? undefined : `${branch} moved meanwhile.`;
  const careful = ['--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
  const result = await git.at(checkout).attempt(['merge', '--quiet', ...careful, to]);
  return result.exitCode === 0 ? undefined : gitSaid(result);
}

/** Makes the changes between two commits as uncommitted edits: all, or none with git's reason. Safe to repeat. */
export function applyAsEdits(git: Git, from: string, to: string): Promise<string | undefined> {
  return inTempFolder(async (dir) => {
    const patch = join(dir, 'patch');
    await git.run(['diff', ...PLAIN_DIFF, '--binary', '--unified=3', `--output=${patch}`, from, to]);
    const apply = ['apply', '--whitespace=nowarn'];
    const [fits, isThere] = await Promise.all([
      git.attempt([...apply, '--check', patch]),
      git.attempt([...apply, '--check', '--reverse', patch]),
    ]);
    // A patch that only adds lines can fit a second time, so where both hold the files themselves decide.
    if (isThere.exitCode === 0 && (fits.exitCode !== 0 || (await holdsFilesOf(git, from, to)))) return undefined;
    if (fits.exitCode !== 0) return /No valid patches|unrecognized input/.test(fits.stderr) ? undefined : gitSaid(fits);
    await git.run([...apply, patch]);
    return undefined;
  });
}

async function holdsFilesOf(git: Git, from: string, to: string): Promise<boolean> {
  const paths = await git.list(['diff', '--name-only', '--no-renames', '-z', from, to]);
  const now = await snapshot(git, to, paths);
  return (await git.find(['diff', '--quiet', now, to])) !== undefined;
}

async function inTempFolder<T>(action: (dir: string) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), 'muster-'));
  try {
    return await action(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
