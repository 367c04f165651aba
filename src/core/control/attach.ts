import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readBytes } from '../documents/text-file';
import type { AttachedFile } from '../journal/events';
import { runsDir } from '../journal/paths';
import { pathWithin } from '../path-within';
import { InputError } from '../problem';
import type { Project } from '../project';

const MAX_FILES = 20;
export const MAX_ATTACHED_BYTES = 20 * 2 ** 20;

export interface FileToAttach {
  name: string;
  path: string;
  bytes: Buffer;
}

/** Reads the files that a person attaches. The paths are absolute. Throws an `InputError` if one cannot be used. */
export function readToAttach(root: string, given: string[] = []): FileToAttach[] {
  const paths = [...new Set(given)];
  const wayOn = 'Attach only the part that matters, or commit the files and name them in the task.';
  if (paths.length > MAX_FILES) throw new InputError(`At most ${MAX_FILES} files can be attached. ${wayOn}`);
  let total = 0;
  return paths.map((path) => {
    const read = readBytes(path, MAX_ATTACHED_BYTES);
    if ('problem' in read) throw new InputError('A file cannot be attached.', [read.problem]);
    total += read.bytes.length;
    if (total > MAX_ATTACHED_BYTES)
      throw new InputError(`The attached files are over ${MAX_ATTACHED_BYTES / 2 ** 20} MB in all. ${wayOn}`);
    return { name: pathWithin(root, path) ?? basename(path), path, bytes: read.bytes };
  });
}

/** Keeps copies beside the run's journal, where no commit can take them in and a resume still finds them. */
export function keepAttached(project: Project, run: string, files: FileToAttach[]): AttachedFile[] | undefined {
  if (files.length === 0) return undefined;
  return files.map(({ name, path, bytes }, index) => {
    // An agent has to type the path, and a screenshot's name may hold a space that only looks like one.
    const copy = `${run}/attached/${index + 1}-${basename(path)
      .replace(/[^\w.-]+/g, '_')
      .slice(-100)}`;
    const file = join(runsDir(project), copy);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, bytes, { mode: 0o600, flush: true });
    return { name, copy };
  });
}
