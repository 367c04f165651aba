import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { type Git, gitFailure, gitOutput } from './git';
import { gitFile, headOf } from './status';

/** The user's own choices for `git merge` would change what these commands do, so each is spelled out. */
const MERGE = ['merge', '--quiet', '--no-edit', '--no-autostash', '--no-verify-signatures', '--no-rerere-autoupdate'];

export type MergeResult = { head: string } | { conflicts: string[] } | { rejected: string };

/** Merges into a worktree's HEAD, with the user's hooks and signing. A failed merge leaves the worktree as it was. */
export async function merge(git: Git, commit: string, message: string): Promise<MergeResult> {
  const args = [...MERGE, '--ff', '-m', message.replaceAll('\0', ''), commit];
  const result = await git.attempt(args);
  if (result.exitCode === 0) return { head: await headOf(git) };
  const conflicts = await conflictsIn(git);
  const begun = existsSync(gitFile(git, 'MERGE_HEAD'));
  await git.run(['reset', '--quiet', '--hard']);
  if (conflicts.length > 0) return { conflicts };
  if (begun && result.exitCode === 1) return { rejected: gitOutput(result) };
  throw gitFailure(args, result);
}

/** Merges the commits for a test alone, with no hook and no signature. Returns undefined if they conflict. */
export async function mergeUnseen(git: Git, commits: string[]): Promise<string | undefined> {
  const args = ['-c', `core.hooksPath=${devNull}`, ...MERGE, '--ff', '--no-gpg-sign', '-m', 'Merge'];
  for (const commit of commits) {
    if ((await git.attempt([...args, commit])).exitCode !== 0) return undefined;
  }
  return headOf(git);
}

/** Starts a merge on a clean `onto` and leaves it for an agent to finish. Returns the files that conflict. */
export async function beginMerge(git: Git, onto: string, commit: string): Promise<string[]> {
  await git.run(['reset', '--quiet', '--hard', onto]);
  const args = [...MERGE, '--no-ff', '--no-commit', commit];
  const result = await git.attempt(args);
  const conflicts = await conflictsIn(git);
  if (result.exitCode !== 0 && conflicts.length === 0) throw gitFailure(args, result);
  return conflicts;
}

/** Makes one commit on HEAD that reverts every change between two commits. */
export async function revertRange(git: Git, before: string, after: string, message: string): Promise<MergeResult> {
  const whole = await scratchCommit(git, after, before, message);
  const args = ['revert', '--no-commit', whole];
  const result = await git.attempt(args);
  if (result.exitCode === 0) return commitStaged(git, message);
  const conflicts = await conflictsIn(git);
  if (conflicts.length === 0) throw gitFailure(args, result);
  return { conflicts };
}

/** Makes one commit on HEAD that has the tree of `commit`. */
export async function squash(git: Git, commit: string, message: string): Promise<MergeResult> {
  await git.run(['read-tree', '--reset', '-u', commit]);
  return commitStaged(git, message);
}

/** Makes a commit that no branch will hold, so it needs no hook and no signature. */
export function scratchCommit(git: Git, tree: string, parent: string, message: string): Promise<string> {
  return git.run(['commit-tree', '--no-gpg-sign', '-p', parent, '-m', message, `${tree}^{tree}`]);
}

/** Unlike `git commit`, `commit-tree` has to be told to sign. */
export async function commitTree(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const signed = (await git.find(['config', '--type=bool', 'commit.gpgSign'])) === 'true';
  return git.run([
    'commit-tree',
    ...(signed ? ['-S'] : []),
    ...parents.flatMap((parent) => ['-p', parent]),
    '-m',
    message,
    tree,
  ]);
}

async function commitStaged(git: Git, message: string): Promise<MergeResult> {
  if ((await git.find(['diff', '--cached', '--quiet'])) === undefined) {
    const result = await git.attempt(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], { input: message });
    // Git itself gives up with 128, as for a missing signer. That is no hook's refusal.
    if (result.exitCode === 128) throw gitFailure(['commit'], result);
    if (result.exitCode !== 0) return { rejected: gitOutput(result) };
  }
  return { head: await headOf(git) };
}

function conflictsIn(git: Git): Promise<string[]> {
  return git.list(['diff', '--name-only', '--diff-filter=U', '-z']);
}

export function whyNotMerged(result: Exclude<MergeResult, { head: string }>): string {
  return 'conflicts' in result ? `it conflicts in ${result.conflicts.join(', ')}` : result.rejected;
}
