import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { unlessMissing } from '../files';
import { pathWithin } from '../path-within';
import type { Folders, SentFile } from './orders';

/** Reads the run's reports and saved outputs that `text` names by their full paths. */
export function filesNamedIn(text: string, folders: Folders, run: string): SentFile[] {
  const within = (folder: SentFile['folder'], dir: string): SentFile[] => {
    const whole = join(folders[folder], dir);
    const entries = text.includes(whole) ? unlessMissing(() => readdirSync(whole, { withFileTypes: true })) : [];
    return (entries ?? [])
      .filter((entry) => entry.isFile() && text.includes(join(whole, entry.name)))
      .flatMap(({ name }) => readSent(folders, folder, dir ? `${dir}/${name}` : name));
  };
  return [...within('reports', ''), ...within('runs', `${run}/output`)];
}

export function readSent(folders: Folders, folder: SentFile['folder'], path: string): SentFile[] {
  const content = unlessMissing(() => readFileSync(join(folders[folder], path), 'base64'));
  return content === undefined ? [] : [{ folder, path, content }];
}

/** Writes the files that lie in `within`, and returns their paths. */
export function writeSent(files: SentFile[], folders: Folders, within: string[]): string[] {
  return files.flatMap(({ folder, path, content }) => {
    const file = join(folders[folder], path);
    if (!within.some((dir) => pathWithin(dir, file))) return [];
    mkdirSync(dirname(file), { recursive: true });
    writeFileAtomic.sync(file, Buffer.from(content, 'base64'), { fsync: false });
    return file;
  });
}
