import { lstatSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { textOf, unlessMissing } from '../files';
import type { Range } from '../journal/events';
import { listed, short } from '../wording';
import { currentBranch, pathsBetween, snapshot, WRITE_FILES, withOwnIndex } from './checkout';
import { isBusy, quotingGit, wayOn } from './failure';
import { changesOf, type FileChange } from './file-changes';
import { BUSY_WAITS_MS, type Git, gitOutput, nulTerminated, onPaths } from './git';
import { hiddenAmong, markedIn } from './marks';
import { checkoutWith, moveRef } from './refs';

// Only this file changes the user's checkout. Each export returns the reason if it does not land the work. The file
// `marker` names the change for as long as git may have written only some of it, as on a full disk.

const REFUSED_BEFORE_WRITING =
  /would be (overwritten|removed)|not uptodate|Not possible to fast-forward|not concluded|unmerged files|Updating the following/;
const MOVE_ASIDE = 'Commit, stash or move that, and land again.';

/** Moves a branch forward from `base`, and the checkout that has it. */
export async function fastForward(git: Git, branch: string, range: Range, marker: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const moved = `${branch} moved meanwhile. Land again.`;
  const flags = ['--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
  // Whoever holds a lock may be moving the branch, so each try looks at it again.
  for (let tries = 0; ; tries++) {
    const dir = await checkoutWith(git, ref);
    if (!dir) return (await moveRef(git, ref, range.base, range.head)) ? undefined : moved;
    const checkout = git.at(dir);
    await undoMarked(checkout, marker, range);
    if ((await git.commitOf(ref)) !== range.base) return moved;
    writeFileSync(marker, `${range.base} ${range.head}`);
    const result = await checkout.attempt(['merge', '--no-stat', ...flags, range.head], { once: true });
    const was = /^Updating (\w+)\.\./m.exec(result.stdout)?.[1];
    if (result.exitCode === 0) {
      rmSync(marker);
      const tip = await git.commitOf(ref);
      if (tip && range.base.startsWith(was ?? '') && (await git.contains(tip, range.head))) return undefined;
      // In the last instant the person reset, renamed or left the branch, and the merge must not undo that.
      if (was && (await checkout.commitOf('HEAD')) === range.head) await moveBack(checkout, range.head, was);
      return moved;
    }
    const output = gitOutput({ ...result, stdout: '' });
    const refused = REFUSED_BEFORE_WRITING.test(output);
    if (refused || /index\.lock': File exists/.test(output)) rmSync(marker);
    if (refused) {
      const way = wayPast(await hiddenAmong(checkout, [range]));
      return explained('git will not change your checkout as it is.', output, way);
    }
    if (!isBusy(output) || tries === BUSY_WAITS_MS.length) return afterFailure(checkout, marker, range, output);
    await sleep(BUSY_WAITS_MS[tries]);
  }
}

/** Undoes a fast-forward. Unlike `git reset --keep`, this leaves staged changes staged. */
async function moveBack(git: Git, from: string, to: string): Promise<void> {
  await git.attempt(['update-index', '-q', '--refresh']);
  await git.run(['read-tree', '-m', '-u', from, to]);
  await git.run(['update-ref', '-m', 'muster: undo a landing', 'HEAD', to, from]);
}

/** Changes the checkout's files from `base`, which is a snapshot of them, to `head`. It is safe to repeat. */
export async function writeEdits(git: Git, branch: string, range: Range, marker: string): Promise<string | undefined> {
  const left = `your checkout left ${branch} meanwhile. Switch back, and land again.`;
  if ((await currentBranch(git)) !== branch) return left;
  await undoMarked(git, marker, range);
  const changes = await changesOf(git, range);
  const differing = await unlike(git, range.base, changes);
  if (differing.length > 0) {
    if ((await unlike(git, range.head, changes)).length === 0) return undefined;
    const { hidden, leftOut } = await markedIn(git);
    const absent = differing.filter((path) => leftOut.has(path));
    if (absent.length > 0)
      return `your sparse checkout leaves out ${listed(absent)}. Add each one's folder with "git sparse-checkout add", and land again.`;
    const way = wayPast(changes.map(({ path }) => path).filter((path) => hidden.has(path)));
    return `it would overwrite what you have in ${listed(differing)}. ${way}`;
  }
  return withOwnIndex(git, range.base, async (env) => {
    await git.attempt(['update-index', '-q', '--refresh'], { env });
    writeFileSync(marker, `${range.base} ${range.head} ${await git.commitOf('HEAD')}`);
    const result = await git.attempt([...WRITE_FILES, '-m', range.base, range.head], { env });
    if (result.exitCode === 0 && (await currentBranch(git)) !== branch) {
      // In the last instant the person left the branch, and the edits are not for the one that they are on now.
      await git.run([...WRITE_FILES, '-m', range.head, range.base], { env });
      rmSync(marker);
      return left;
    }
    const refused = REFUSED_BEFORE_WRITING.test(result.stderr);
    if (result.exitCode === 0 || refused) rmSync(marker);
    if (refused) return quotingGit(`it would overwrite your own edits. ${MOVE_ASIDE}`, gitOutput(result));
    return result.exitCode === 0 ? undefined : afterFailure(git, marker, range, gitOutput(result));
  });
}

/** Lists those of the files that are not in the checkout as they are in `commit`. */
async function unlike(git: Git, commit: string, changes: FileChange[]): Promise<string[]> {
  const paths = changes.map(({ path }) => path).filter((path) => !entryAt(git, path)?.isDirectory());
  return (await changesOf(git, { base: commit, head: await snapshot(git, commit, paths) })).map(({ path }) => path);
}

/** An edit that git does not look at cannot be committed or stashed. */
function wayPast(hidden: string[]): string {
  if (hidden.length === 0) return MOVE_ASIDE;
  const clear = 'Run "git update-index --no-assume-unchanged FILE" and "git update-index --no-skip-worktree FILE"';
  return `Git is told to overlook edits to ${listed(hidden)}. ${clear} to see what is in the way. ${MOVE_ASIDE}`;
}

function explained(text: string, output: string, otherwise: string, next = 'Then land again.'): string {
  const known = wayOn(output);
  return quotingGit(`${text} ${known ? `${known} ${next}` : otherwise}`, output);
}

async function afterFailure(git: Git, marker: string, range: Range, output: string): Promise<string> {
  try {
    await undoMarked(git, marker, range);
    return explained(
      'git could not write the work, and your checkout is as it was.',
      output,
      'Mend this, and land again.',
    );
  } catch {
    const paths = listed(await pathsBetween(git, range.base, range.head));
    const text = `git stopped part of the way, so these files may be half changed: ${paths}. The commit ${short(range.base)} has them as they were.`;
    return explained(text, output, 'Mend this, and land again to finish.', 'Then land again to finish.');
  }
}

/**
 * Puts back the files of a change that was cut off. A file is touched only if it is gone or is the start of one of its
 * two versions, so no byte is lost. Version 1 left the marker empty, and it then stands for `current`.
 */
export async function undoMarked(git: Git, marker: string, current?: Range): Promise<void> {
  const marked = textOf(marker);
  if (marked === undefined) return;
  const [base = current?.base, head = current?.head, checkedOut = base] = marked.match(/\w{40,}/g) ?? [];
  if (base && head && checkedOut) {
    const [committed, { leftOut }] = await Promise.all([pathsBetween(git, checkedOut, 'HEAD'), markedIn(git)]);
    const spared = new Set([...committed, ...leftOut]);
    const undone: FileChange[] = [];
    for (const change of await changesOf(git, { base, head }))
      if (!spared.has(change.path) && (await isHalfWritten(git, change, { base, head }))) undone.push(change);
    // The new files go first, which makes room.
    for (const { path, before } of undone) if (!before && entryAt(git, path)) rmSync(join(git.dir, path));
    const input = nulTerminated(undone.flatMap(({ path, before }) => (before ? path : [])));
    await withOwnIndex(git, base, (env) => git.run(['checkout-index', '--force', '-z', '--stdin'], { env, input }));
    await unstage(git, undone, head);
  }
  rmSync(marker);
}

async function isHalfWritten(git: Git, { path }: FileChange, { base, head }: Range): Promise<boolean> {
  const entry = entryAt(git, path);
  if (!entry?.isFile()) return !entry;
  const text = readFileSync(join(git.dir, path), 'latin1');
  const [before, after] = await Promise.all(
    [base, head].map(async (commit) => {
      const shown = await git.attempt(['cat-file', '--filters', `${commit}:${path}`], { encoding: 'latin1' });
      return shown.exitCode === 0 ? shown.stdout : undefined;
    }),
  );
  return text !== before && [before, after].some((version) => version?.startsWith(text));
}

/** Git writes the index after the files and before the branch, so it may hold their new versions. */
async function unstage(git: Git, changes: FileChange[], head: string): Promise<void> {
  const differs = (commit: string): Promise<string[]> =>
    git.list(['diff-index', '--cached', '--name-only', '-z', commit]);
  const [staged, others] = await Promise.all([differs('HEAD'), differs(head)]);
  const paths = changes.map(({ path }) => path).filter((path) => staged.includes(path) && !others.includes(path));
  if (paths.length > 0) await git.run(...onPaths(['reset', '--quiet', 'HEAD'], paths));
}

function entryAt(git: Git, path: string): ReturnType<typeof lstatSync> {
  return unlessMissing(() => lstatSync(join(git.dir, path)));
}
