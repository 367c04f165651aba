import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inTempFolder } from '../files';
import type { Range } from '../journal/events';
import type { Git } from './git';

export interface Version {
  path: string;
  mode: string;
  /** This is the id of the file's content, or of a submodule's commit. */
  object: string;
}

/** An added file has no `before`, and a deleted one no `after`. */
export interface FileChange {
  /** A renamed file has its new path here. */
  path: string;
  before?: Version;
  after?: Version;
}

/** These make a command print the records that `changesFrom` reads. */
export const RAW = ['-r', '-z', '--raw', '--no-abbrev', '--no-renames'];

export async function changesOf(git: Git, { base, head }: Range): Promise<FileChange[]> {
  return changesFrom(await git.run(['diff-tree', ...RAW, base, head]));
}

/** Only a rename or a copy has two paths. */
const RECORD = /[\0\n]*:(\d{6}) (\d{6}) (\w+) (\w+) (?:[RC]\d*\0([^\0]+)|\w+)\0([^\0]+)\0/gy;

/** Reads the records that `--raw -z` prints, up to whatever follows them. */
export function changesFrom(raw: string): FileChange[] {
  const version = (path: string, mode = '', object = ''): Version | undefined =>
    /^0+$/.test(mode) ? undefined : { path, mode, object };
  return [...raw.matchAll(RECORD)].map(([, oldMode, newMode, oldObject, newObject, oldPath, path = '']) => ({
    path,
    before: version(oldPath ?? path, oldMode, oldObject),
    after: version(path, newMode, newObject),
  }));
}

export function isFile(version: Version | undefined): version is Version {
  return version?.mode.startsWith('100') === true;
}

/** The text is in Latin-1, which keeps any bytes. */
export async function contentOf(git: Git, { object }: Version): Promise<string> {
  return (await git.attempt(['cat-file', 'blob', object], { encoding: 'latin1' })).stdout;
}

/** Says whether a three-way merge of the change from `before` to `after` leaves `text` as it is. */
export async function hasChange(git: Git, text: string, before: string, after: string): Promise<boolean> {
  if (text === after || text === before) return text === after;
  return inTempFolder(async (dir) => {
    const files = [text, before, after].map((content, at) => {
      writeFileSync(join(dir, String(at)), content, 'latin1');
      return join(dir, String(at));
    });
    const merged = await git.attempt(['merge-file', '--quiet', '--stdout', ...files], { encoding: 'latin1' });
    return merged.exitCode === 0 && merged.stdout === text;
  });
}
