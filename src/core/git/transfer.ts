import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inTempFolder, textOf } from '../files';
import { treeOfWork, WRITE_FILES, withOwnIndex } from './checkout';
import { isCommitId } from './commit-id';
import type { Git } from './git';
import { withHiddenChanges } from './marks';
import { gitFile, headOf } from './status';

// These move commits and uncommitted work between two repositories that cannot reach each other.

/** A bundle needs a ref. One with this prefix belongs to a single worktree, and goes when that does. */
const SENT = 'refs/worktree/muster-sent';
/** As in a fetch, fewer objects than this get no pack of their own. */
const UNPACK_LIMIT = 100;
/** No branch ever holds a commit of uncommitted work, so it needs nobody's name. */
const NOBODY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((who) => [
    [`GIT_${who}_NAME`, 'Muster'],
    [`GIT_${who}_EMAIL`, 'muster@invalid'],
  ]),
);

/**
 * Returns a commit on `parent` that holds a worktree's files as they are, less the new ones among `skipped`.
 * In the middle of a merge, the other side is its second parent.
 */
export async function commitOfWork(git: Git, parent: string, skipped: string[]): Promise<string> {
  // This also clears the marks that would keep an edit out of the tree, so it runs wherever HEAD is.
  const changes = await withHiddenChanges(git, 'normal');
  if (changes.length === 0 && (await headOf(git)) === parent) return parent;
  const tree = await treeOfWork(git, skipped);
  const merging = textOf(gitFile(git, 'MERGE_HEAD'))?.split('\n').filter(isCommitId) ?? [];
  const parents = [parent, ...merging].flatMap((commit) => ['-p', commit]);
  return git.run(['commit-tree', '--no-gpg-sign', ...parents, '-m', 'Uncommitted work', tree], { env: NOBODY });
}

/** Names the other side as `MERGE_HEAD`, if `work` was taken in the middle of a merge. A resolver's prompt refers to it. */
export async function markMerge(git: Git, work: string): Promise<void> {
  const other = await git.commitOf(`${work}^2`);
  if (other) writeFileSync(gitFile(git, 'MERGE_HEAD'), `${other}\n`);
}

/** Changes a worktree's files from those of one commit to another's, as edits would. It is safe to repeat. */
export async function layWork(git: Git, from: string, to: string): Promise<void> {
  if (from !== to) await withOwnIndex(git, from, (env) => git.run([...WRITE_FILES, '--reset', to], { env }));
}

/** Gives `send` a bundle of `tip`, less all that the commits in `had` reach. `git` is in a worktree with no other user. */
export function withBundle(git: Git, tip: string, had: string[], send: (file: string) => Promise<void>): Promise<void> {
  return inTempFolder(async (dir) => {
    const file = join(dir, 'bundle');
    await git.run(['update-ref', SENT, tip]);
    const excluded = had.filter(isCommitId).map((commit) => `^${commit}`);
    await git.run(['bundle', 'create', '--quiet', file, '--ignore-missing', SENT, ...excluded]);
    await send(file);
  });
}

/**
 * Takes in a bundle's objects, and moves no ref. `git bundle unbundle` would first read every worktree's HEAD, and fail
 * on one that is just being added. So git is given the pack, which follows the header's empty line.
 */
export async function takeBundle(git: Git, bundle: Buffer): Promise<void> {
  const pack = bundle.subarray(bundle.indexOf('\n\n') + 2);
  const isSmall = pack.readUInt32BE(8) < UNPACK_LIMIT;
  await git.run(isSmall ? ['unpack-objects', '-q'] : ['index-pack', '--stdin', '--fix-thin'], { input: pack });
}
