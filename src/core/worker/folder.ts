import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { namesIn, textOf } from '../files';
import { tryLock, unlock } from '../locks/lock';
import { InputError } from '../problem';

const NAME_FILE = 'muster-worker';

export interface WorkerFolder {
  dir: string;
  /** The name lasts as long as the folder, so conversations find a worker again after its restart. */
  name: string;
  release(): void;
}

/** Takes a folder that is empty, or that a worker has had before. */
export function takeFolder(dir: string): WorkerFolder {
  const file = join(dir, NAME_FILE);
  if (textOf(file) === undefined) {
    if (namesIn(dir).length > 0) {
      throw new InputError(
        `A worker keeps its clones in its folder, and ${dir} is not empty. Start it in an empty one.`,
      );
    }
    const host = hostname().replace(/\..*|[^\w-]/g, '');
    writeFileSync(file, `${host.slice(0, 40) || 'worker'}-${randomBytes(2).toString('hex')}\n`);
  }
  const name = textOf(file)?.trim() ?? '';
  if (!/^\w[\w.-]{0,59}$/.test(name)) {
    throw new InputError(`${file}:1: A worker's name is up to 60 letters, digits, dots and hyphens. Correct it there.`);
  }
  const lock = join(dir, 'owner');
  if (!tryLock(lock)) {
    throw new InputError(`The worker ${name} is already running in ${dir}. Start another in an empty folder.`);
  }
  return { dir, name, release: () => unlock(lock) };
}
