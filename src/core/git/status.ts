import { join, resolve } from 'node:path';
import { isStray, smallText, textOf } from '../files';
import { privateGitDir } from '../project';
import { type Git, nulTerminated } from './git';

export interface Change {
  /** The path of a nested repository ends in a slash. */
  path: string;
  /** Git's two letters: the index, then the working tree. `??` is untracked. */
  state: string;
}

/** A file manager's stray file is no change, unless git tracks it. */
export async function changesIn(git: Git, untracked: 'all' | 'normal' = 'all'): Promise<Change[]> {
  const flags = [
    '--porcelain',
    '-z',
    '--no-renames',
    `--untracked-files=${untracked}`,
    '--ignore-submodules=untracked',
  ];
  return (await git.list(['status', ...flags]))
    .map((entry) => ({ state: entry.slice(0, 2), path: entry.slice(3) }))
    .filter(({ state, path }) => state !== '??' || !isStray(path));
}

/** Reads HEAD's commit from git's files, which saves a process. Returns undefined if no plain file holds it. */
export function readHead(dir: string): string | undefined {
  const gitDir = privateGitDir(dir);
  if (!gitDir) return undefined;
  const head = textOf(join(gitDir, 'HEAD')) ?? '';
  const ref = /^ref: (.+)/.exec(head)?.[1];
  const text = ref ? smallText(resolve(gitDir, textOf(join(gitDir, 'commondir'))?.trim() ?? '.', ref)) : head;
  return /^[0-9a-f]{40,64}$/m.exec(text)?.[0];
}

export async function headOf(git: Git): Promise<string> {
  return readHead(git.dir) ?? git.run(['rev-parse', 'HEAD']);
}

/** Returns the path of a file in the worktree's own git folder. */
export function gitFile(git: Git, name: string): string {
  const dir = privateGitDir(git.dir);
  if (!dir) throw new Error(`${git.dir} is no longer a git worktree.`);
  return join(dir, name);
}

/** An entry that ends in a slash is a folder, and covers every path in it. */
export function isAmong(path: string, entries: string[]): boolean {
  return entries.some((entry) => path === entry || (entry.endsWith('/') && path.startsWith(entry)));
}

export function stage(git: Git, paths: string[], env?: NodeJS.ProcessEnv): Promise<string> {
  const input = nulTerminated(paths);
  return git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input, env });
}
