import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { textOf } from './files';
import { InputError } from './problem';

/** A checkout of a git repository. */
export interface Project {
  root: string;
  /** The git folder that all of the repository's worktrees share. */
  gitDir: string;
}

/** Returns the git folder of one worktree, which holds its HEAD and its index. */
export function privateGitDir(root: string): string | undefined {
  const dotGit = join(root, '.git');
  const entry = statSync(dotGit, { throwIfNoEntry: false });
  if (!entry) return undefined;
  const named = entry.isDirectory() ? dotGit : /^gitdir: (.+)/.exec(textOf(dotGit) ?? '')?.[1];
  const dir = named && resolve(root, named.trim());
  return dir && existsSync(join(dir, 'HEAD')) ? dir : undefined;
}

/** This starts no program, so it is quick, and safe in a folder that is not trusted. */
export function findProject(dir: string): Project | undefined {
  for (let root = realpathSync.native(dir); ; root = dirname(root)) {
    const own = privateGitDir(root);
    if (own) return { root, gitDir: resolve(own, textOf(join(own, 'commondir'))?.trim() ?? '.') };
    if (dirname(root) === root) return undefined;
  }
}

export function requireProject(dir: string): Project {
  const project = findProject(dir);
  if (!project) throw new InputError(`${dir} is not in a git repository. Run "git init" and make a first commit.`);
  return project;
}
