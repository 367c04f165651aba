import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from './problem';

/** Returns the result of a read, or undefined if the file or folder is missing. Any other failure is thrown. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function textOf(file: string): string | undefined {
  return unlessMissing(() => readFileSync(file, 'utf8'));
}

/** Tells whether this is a file that Finder, Explorer or the like leaves in any folder that a person looks at. */
export function isStray(path: string): boolean {
  return /(^|\/)(\.DS_Store|\._[^/]+|Icon\r|(eh)?thumbs\.db|desktop\.ini|\.directory)$/i.test(path);
}

/** Lists a folder without its stray files. */
export function namesIn(dir: string): string[] {
  return (unlessMissing(() => readdirSync(dir)) ?? []).filter((name) => !isStray(name));
}

/** Returns '' for anything but a file of up to a megabyte. Many Python projects have a folder called `.env`. */
export function smallText(path: string): string {
  const entry = unlessMissing(() => statSync(path));
  return entry?.isFile() && entry.size <= 1e6 ? readFileSync(path, 'utf8') : '';
}

export async function inTempFolder<T>(action: (dir: string) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), 'muster-'));
  try {
    return await action(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
