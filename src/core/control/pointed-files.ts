import { statSync } from 'node:fs';
import { readBytes } from '../documents/text-file';
import { checkoutGit } from '../git/checkout';
import type { Git } from '../git/git';
import { pathWithin } from '../path-within';
import { imageTypeOf } from '../prompts/attached';
import { MAX_ATTACHED_BYTES } from './attach';

/** Sorts the files that a person points at into the project's own, which a task can name, and those to attach. */
export async function sortPointedFiles(
  root: string,
  paths: string[],
  env: NodeJS.ProcessEnv,
): Promise<{ named: string[]; attach: string[] }> {
  const git = checkoutGit(root, env);
  const sorted = { named: [] as string[], attach: [] as string[] };
  for (const path of paths) {
    const name = pathWithin(root, path);
    if (name !== undefined && (await isProjectsOwn(git, path, name))) sorted.named.push(name || '.');
    else sorted.attach.push(path);
  }
  return sorted;
}

/** A new image is more likely a screenshot than a part of the work. */
async function isProjectsOwn(git: Git, path: string, name: string): Promise<boolean> {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return true;
  const isUntracked = async (...flags: string[]): Promise<boolean> =>
    (await git.run(['ls-files', '--others', ...flags, '--', `:(literal)${name}`])) !== '';
  if (!(await isUntracked())) return true;
  if (!(await isUntracked('--exclude-standard'))) return false;
  const read = readBytes(path, MAX_ATTACHED_BYTES);
  return 'problem' in read || !imageTypeOf(read.bytes);
}
