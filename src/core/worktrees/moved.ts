import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { smallText } from '../files';
import type { Git } from '../git/git';
import { pathWithin } from '../path-within';
import { type Project, privateGitDir } from '../project';

/** Returns the git folder that a worktree's `.git` file names, whether or not that folder is still there. */
function linkOf(dir: string): string | undefined {
  const named = /^gitdir: (.+)/.exec(smallText(join(dir, '.git')))?.[1];
  return named && resolve(dir, named.trim());
}

/** Returns where the repository was when it made this worktree, if it has been moved or renamed since. */
export function formerGitDir(project: Project, dir: string): string | undefined {
  const link = linkOf(dir);
  if (!link || privateGitDir(dir) || !existsSync(join(project.gitDir, 'worktrees', basename(link), 'HEAD')))
    return undefined;
  return dirname(dirname(link));
}

/** Returns the git folder of the repository that a worktree belongs to, if this project is only a copy of that one. */
export function otherOwner(project: Project, dir: string): string | undefined {
  const own = privateGitDir(dir);
  return own && pathWithin(project.gitDir, own) === undefined ? dirname(dirname(own)) : undefined;
}

/**
 * Links a worktree to the repository's new place. `git worktree repair` would pass over its submodules, and would
 * touch the user's own worktrees too. The top link is written last, so that a repair which is cut short is done again.
 */
export async function repairWorktree(project: Project, git: Git, dir: string): Promise<void> {
  const former = formerGitDir(project, dir);
  if (!former) return;
  const relink = async (folder: string): Promise<void> => {
    for (const [, path = ''] of smallText(join(folder, '.gitmodules')).matchAll(/^\s*path\s*=\s*(.*\S)/gm)) {
      if (pathWithin(folder, join(folder, path))) await relink(join(folder, path));
    }
    const link = linkOf(folder);
    if (!link?.startsWith(former + sep)) return;
    const gitDir = project.gitDir + link.slice(former.length);
    if (folder !== dir) await git.run(['config', '--file', join(gitDir, 'config'), 'core.worktree', folder]);
    await writeFileAtomic(join(folder, '.git'), `gitdir: ${gitDir}\n`);
  };
  await relink(dir);
}
