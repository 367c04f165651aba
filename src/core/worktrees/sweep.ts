import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../files';
import { isInstalled } from '../git/untracked';
import { codeOf } from '../problem';

/** Removes these untracked paths, but for `kept` paths and installed packages in them. Returns those that are gone. */
export function sweep(dir: string, untracked: string[], kept: string[]): string[] {
  const bare = (path: string): string => path.replace(/\/$/, '');
  const spared = new Set(kept.map(bare));
  const isSpared = (path: string): boolean =>
    spared.has(path) || (path.includes('/') && isSpared(path.slice(0, path.lastIndexOf('/'))));
  const remove = (path: string): string[] => {
    const full = join(dir, path);
    // A tracked folder may have the name of a tool's folder, so only the names of untracked ones count.
    if (isSpared(path) || isInstalled(path.slice(path.lastIndexOf('/') + 1))) return [];
    if (!lstatSync(full, { throwIfNoEntry: false })?.isDirectory()) {
      rmSync(full, { force: true });
      return [path];
    }
    const removed = namesIn(full).flatMap((name) => remove(`${path}/${name}`));
    if (namesIn(full).length > 0) return removed;
    rmSync(full, { recursive: true });
    return [`${path}/`];
  };
  return untracked.map(bare).flatMap((path) => {
    try {
      return remove(path);
    } catch (error) {
      // A container that a test started may have left files that belong to another user.
      if (codeOf(error) === 'EACCES' || codeOf(error) === 'EPERM') return [];
      throw error;
    }
  });
}
