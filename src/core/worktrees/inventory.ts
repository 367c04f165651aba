import { lstatSync, rmSync, type Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from '../git/git';
import { untrackedIn } from '../git/untracked';

// An inventory lists all that a set-up left in a worktree beside the commit's own files. With it, Muster can show that
// a run has changed none of that before the worktree serves another.

/** Each path has a stamp that changes whenever the file does. */
export interface Inventory {
  stamps: [path: string, stamp: string][];
  bytes: number;
}

export async function takeInventory(git: Git, leftOut: string[]): Promise<Inventory> {
  const inventory: Inventory = { stamps: [], bytes: 0 };
  await walk(git, (path, entry) => {
    if (leftOut.includes(path)) return false;
    inventory.stamps.push([path, stampOf(entry)]);
    inventory.bytes += entry.size;
    return true;
  });
  return inventory;
}

/** Removes what has been added since the inventory, and says whether all that it lists is still there, unchanged. */
export async function restoreInventory(git: Git, { stamps }: Inventory): Promise<boolean> {
  const known = new Map(stamps);
  let unchanged = 0;
  await walk(git, (path, entry) => {
    if (!known.has(path)) rmSync(join(git.dir, path), { recursive: true, force: true });
    else if (known.get(path) === stampOf(entry)) unchanged++;
    return known.has(path);
  });
  return unchanged === known.size;
}

/**
 * No program can set a file's change time. A new hard link moves that time too, so a file that pnpm or uv shares with
 * its cache goes by the time of its last write.
 */
function stampOf(entry: Stats): string {
  if (entry.isDirectory()) return `folder ${entry.mode}`;
  return [entry.mode, entry.ino, entry.size, entry.nlink > 1 ? entry.mtimeMs : entry.ctimeMs].join(' ');
}

/** Visits all that git does not track, and follows no link. It enters a folder if `visit` returns true. */
async function walk(git: Git, visit: (path: string, entry: Stats) => boolean): Promise<void> {
  const paths = (await untrackedIn(git)).map((path) => path.replace(/\/$/, ''));
  for (const path of paths) {
    const entry = lstatSync(join(git.dir, path));
    if (!visit(path, entry) || !entry.isDirectory()) continue;
    for (const name of await readdir(join(git.dir, path))) paths.push(`${path}/${name}`);
  }
}
