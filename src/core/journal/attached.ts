import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../files';
import type { Project } from '../project';
import type { RunSpec } from './events';
import { runsDir } from './paths';

export function attachedPaths(project: Project, { attached = [] }: RunSpec): string[] {
  return attached.map(({ copy }) => join(runsDir(project), copy));
}

/** Reads the run's copies. One that someone has removed is left out, so that the run can go on. */
export function readAttached(
  project: Project,
  { attached = [] }: RunSpec,
): { name: string; path: string; bytes: Buffer }[] {
  return attached.flatMap(({ name, copy }) => {
    const path = join(runsDir(project), copy);
    const bytes = unlessMissing(() => readFileSync(path));
    return bytes ? { name, path, bytes } : [];
  });
}
