import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { textOf } from '../files';
import { InputError } from '../problem';

/** Throws if a symbolic link in the repository would send Muster's own files somewhere else. */
export function refuseLinks(root: string, dir: string): void {
  const names = relative(root, dir).split(sep);
  for (const [index] of names.entries()) {
    const path = join(root, ...names.slice(0, index + 1));
    if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw new InputError(`${path} is a link, and Muster writes its reports and logs only to real folders.`);
    }
  }
}

/** Makes a folder in `.formation/reports` or `.formation/logs`, which ignore themselves in git. */
export function makeOwnFolder(root: string, dir: string): void {
  const ignore = join(dir, '..', '.gitignore');
  refuseLinks(root, dir);
  refuseLinks(root, ignore);
  mkdirSync(dirname(dir), { recursive: true });
  try {
    if (!textOf(ignore)) writeFileSync(ignore, '*\n');
  } catch (error) {
    // An empty .gitignore would show in git as the user's own file.
    rmSync(ignore, { force: true });
    throw error;
  }
  mkdirSync(dir, { recursive: true });
}
