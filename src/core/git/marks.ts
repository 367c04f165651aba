import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Range } from '../journal/events';
import { changesOf } from './file-changes';
import { type Git, nulTerminated } from './git';
import { type Change, changesIn } from './status';

// Git does not look at a file that the index marks as assume-unchanged or skip-worktree.

export interface Marked {
  /** These may have been edited, although `git status` does not list them. */
  hidden: Set<string>;
  /** A sparse checkout leaves these out, and they must not look deleted. */
  leftOut: Set<string>;
}

export async function markedIn(git: Git, env?: NodeJS.ProcessEnv): Promise<Marked> {
  const marked: Marked = { hidden: new Set(), leftOut: new Set() };
  for (const entry of await git.list(['ls-files', '-z', '-v'], { env })) {
    if (!/^[hsS]/.test(entry)) continue;
    const path = entry.slice(2);
    marked[entry.startsWith('h') || existsSync(join(git.dir, path)) ? 'hidden' : 'leftOut'].add(path);
  }
  return marked;
}

/** Lists the hidden files that any of these ranges changes. */
export async function hiddenAmong(git: Git, ranges: Range[]): Promise<string[]> {
  const { hidden } = await markedIn(git);
  if (hidden.size === 0) return [];
  const changes = await Promise.all(ranges.map((range) => changesOf(git, range)));
  return changes.flat().flatMap(({ path }) => (hidden.has(path) ? path : []));
}

/** Makes git look at these files again. It is never for the user's own index. */
export async function clearMarks(git: Git, paths: Set<string>, env?: NodeJS.ProcessEnv): Promise<void> {
  if (paths.size === 0) return;
  const input = nulTerminated([...paths]);
  for (const flag of ['--no-assume-unchanged', '--no-skip-worktree'])
    await git.run(['update-index', flag, '-z', '--stdin'], { input, env });
}

/** Lists all that has changed in one of Muster's worktrees, whatever an agent or a command has marked there. */
export async function withHiddenChanges(git: Git, untracked?: 'all' | 'normal'): Promise<Change[]> {
  const [changes, { hidden }] = await Promise.all([changesIn(git, untracked), markedIn(git)]);
  if (hidden.size === 0) return changes;
  await clearMarks(git, hidden);
  return changesIn(git, untracked);
}
