import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from './problem';

const BLOCK_BYTES = 512;

/** Counts the bytes that removing these paths gives back. A file that also has a hard link elsewhere gives none. */
export async function bytesHeldBy(paths: string[]): Promise<number> {
  const linksSeen = new Map<string, number>();
  let bytes = 0;
  async function visit(path: string): Promise<void> {
    try {
      const entry = await lstat(path);
      const file = `${entry.dev}/${entry.ino}`;
      const seen = (linksSeen.get(file) ?? 0) + 1;
      if (entry.nlink > 1) linksSeen.set(file, seen);
      if (entry.isDirectory() || seen === entry.nlink) bytes += entry.blocks * BLOCK_BYTES;
      if (entry.isDirectory()) await Promise.all((await readdir(path)).map((name) => visit(join(path, name))));
    } catch (error) {
      if (!['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) throw error;
    }
  }
  await Promise.all(paths.map(visit));
  return bytes;
}

export function sizeText(bytes: number): string {
  if (bytes < 999_500) return `${Math.round(bytes / 1e3)} kB`;
  return bytes < 999_950_000 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
