import type { Range } from '../journal/events';
import { changesOf, type FileChange } from './file-changes';
import type { Git } from './git';
import { beginMerge, type MergeResult, scratchCommit, squash } from './merge';
import { headOf } from './status';

// These move a change onto a commit that does not descend from the change's base. They work in a borrowed worktree.

/** Returns a commit with the files of `onto` whose parent is `base`, so that git takes `base` as a merge's base. */
export function standIn(git: Git, onto: string, base: string): Promise<string> {
  return scratchCommit(git, onto, base, 'The target as it is now');
}

export async function mergedTree(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string } | { conflicts: string[] }> {
  const conflicts = await beginMerge(git, ours, theirs);
  return conflicts.length > 0 ? { conflicts } : { tree: await git.run(['write-tree']) };
}

/** Lists the part's commits that `onto` lacks, oldest first. One of which it has a copy is marked with `=`. */
function markedCommits(git: Git, onto: string, { base, head }: Range): Promise<string> {
  const flags = ['--reverse', '--topo-order', '--no-merges', '--cherry-mark', '--right-only'];
  return git.run(['rev-list', ...flags, `${onto}...${head}`, `^${base}`]);
}

/** Says whether a merge would bring a second time what the person has rebased, cherry-picked or committed of a part. */
export async function hasSomeOf(git: Git, onto: string, part: Range): Promise<boolean> {
  const [marked, own, gained] = await Promise.all([
    markedCommits(git, onto, part),
    changesOf(git, part),
    changesOf(git, { base: part.base, head: onto }),
  ]);
  const versionOf = ({ path, after }: FileChange): string => `${after?.object} ${after?.mode} ${path}`;
  const versions = new Set(gained.map(versionOf));
  return /^=/m.test(marked) || own.some((change) => versions.has(versionOf(change)));
}

/** Copies the part's commits onto `onto` if that gives exactly `tree`. Otherwise it makes one commit with that tree. */
export async function replay(git: Git, onto: string, part: Range, tree: string, message: string): Promise<MergeResult> {
  const commits = ((await markedCommits(git, onto, part)).match(/(?<=^[+>])\w+/gm) ?? []).join('\n');
  await git.run(['reset', '--quiet', '--hard', onto]);
  const pick = ['cherry-pick', '--no-rerere-autoupdate', '--cleanup=whitespace', '--stdin'];
  const picked = await git.attempt(pick, { input: `${commits}\n` });
  if (picked.exitCode === 0 && (await git.run(['rev-parse', 'HEAD^{tree}'])) === tree)
    return { head: await headOf(git) };
  await git.run(['cherry-pick', '--quit']);
  await git.run(['reset', '--quiet', '--hard', onto]);
  return commitAsOne(git, tree, message, part);
}

/** Makes one commit on HEAD with `tree`. A hook may have rules for messages, which the part's first commit has met. */
export async function commitAsOne(git: Git, tree: string, message: string, own: Range): Promise<MergeResult> {
  const subjects = await subjectsIn(git, own, ['--grep=^Muster-Step: ']);
  const list = subjects.length > 1 ? `\n\n${subjects.map((subject) => `- ${subject}`).join('\n')}` : '';
  const result = await squash(
    git,
    tree,
    message.replace(/\n/, () => `${list}\n`),
  );
  return 'rejected' in result ? squash(git, tree, `${subjects[0] ?? ''}\n\n${message}`) : result;
}

/** Lists the subjects of a range's commits, oldest first. */
export function subjectsIn(git: Git, { base, head }: Range, filter: string[]): Promise<string[]> {
  const log = ['log', '-z', '--reverse', '--no-merges', '--no-show-signature', '--format=%s'];
  return git.list(['--literal-pathspecs', ...log, `${base}..${head}`, ...filter]);
}

/** Makes a scratch commit that is `onto` with a change, which wins wherever the two conflict. */
export async function forceOnto(git: Git, onto: string, { base, head }: Range): Promise<string> {
  await git.run(['reset', '--quiet', '--hard', onto]);
  const change = await scratchCommit(git, head, base, 'What the target has gained');
  await git.attempt(['cherry-pick', '--no-commit', '--strategy-option=theirs', change]);
  await git.run(['add', '--update']);
  return scratchCommit(git, await git.run(['write-tree']), onto, 'The target without the work of the run');
}
