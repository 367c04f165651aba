import { copyFileSync, existsSync, lstatSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isBacklogPath } from '../backlog/paths';
import { unlessMissing } from '../files';
import { userEnvironment } from '../processes/environment';
import { Git, type GitLimits, gitOutput, PLAIN_DIFF } from './git';
import { commitTree } from './merge';
import { checkoutWith, moveRef } from './refs';
import { changesIn, gitFile, stage } from './status';

// This file works in the user's own checkout. Only `fastForward` and `applyAsEdits` change it.

const REFUSED_BEFORE_WRITING =
  /would be (overwritten|removed)|Not possible to fast-forward|index\.lock|not concluded|unmerged files/;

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
  return [...paths].filter((path) => !/^\.(formation|collaboration)\//.test(path) && !isBacklogPath(path));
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
  return inTempFolder(async (dir) => {
    const env = { GIT_INDEX_FILE: join(dir, 'index') };
    // Starting from a copy keeps git from reading every file again.
    unlessMissing(() => copyFileSync(gitFile(git, 'index'), env.GIT_INDEX_FILE));
    await git.run(['read-tree', '--reset', head], { env });
    await stage(git, paths, env);
    const tree = await git.run(['write-tree'], { env });
    return commitTree(git, tree, [head], 'Snapshot of uncommitted work');
  });
}

/**
 * Moves a branch forward, and the checkout that has it. If git refuses, nothing changes and this returns the reason.
 * The file `marker` exists while git may have written only some of the files, as on a full disk.
 */
export async function fastForward(
  git: Git,
  branch: string,
  from: string,
  to: string,
  marker: string,
): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const dir = await checkoutWith(git, ref);
  if (!dir) return (await moveRef(git, ref, from, to)) ? undefined : `${branch} moved meanwhile.`;
  const checkout = git.at(dir);
  if (existsSync(marker)) await removeHalfWritten(checkout, from, to);
  writeFileSync(marker, '');
  const flags = ['--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
  const result = await checkout.attempt(['merge', '--quiet', ...flags, to]);
  if (result.exitCode === 0 || REFUSED_BEFORE_WRITING.test(result.stderr)) rmSync(marker);
  return result.exitCode === 0 ? undefined : gitOutput(result);
}

/** Removes a file only if its content is the start of its new version, so no byte is lost. */
async function removeHalfWritten(git: Git, from: string, to: string): Promise<void> {
  const dirty = new Set((await changesIn(git)).filter(({ state }) => /^[ ?]/.test(state)).map(({ path }) => path));
  for (const path of (await pathsBetween(git, from, to)).filter((each) => dirty.has(each))) {
    const file = join(git.dir, path);
    if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) continue;
    const wanted = await git.attempt(['cat-file', '--filters', `${to}:${path}`], { encoding: 'latin1' });
    if (wanted.exitCode === 0 && wanted.stdout.startsWith(readFileSync(file, 'latin1'))) rmSync(file);
  }
}

/** Applies the diff of two commits as uncommitted edits, or changes nothing and returns why. It is safe to repeat. */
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
    if (fits.exitCode !== 0)
      return /No valid patches|unrecognized input/.test(fits.stderr)
        ? undefined
        : `it would overwrite your own edits.\n${gitOutput(fits)}`;
    await git.run([...apply, patch]);
    return undefined;
  });
}

export function pathsBetween(git: Git, from: string, to: string): Promise<string[]> {
  return git.list(['diff', '--name-only', '--no-renames', '-z', from, to]);
}

async function holdsFilesOf(git: Git, from: string, to: string): Promise<boolean> {
  const now = await snapshot(git, to, await pathsBetween(git, from, to));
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
