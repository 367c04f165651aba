import { basename, dirname, join, resolve } from 'node:path';
import { namesIn, textOf } from './files';
import type { Project } from './project';

/**
 * A worktree that outlives its run stays where it is, since installed packages often hold their own path. A file with
 * this prefix in git's record of it says whom it is for now. Renaming that file passes it on, which only one can do.
 */
const FOR = 'muster-for-';
export const ANY_RUN = 'any';

export interface WorktreeRecord {
  dir: string;
  /** This is the worktree's own git folder. */
  gitDir: string;
  /** This is `ANY_RUN`, or the run that has taken it over. It is unset while the run that made it has it. */
  heldFor?: string;
}

export function worktreeRecords(project: Project): WorktreeRecord[] {
  const records = join(project.gitDir, 'worktrees');
  return namesIn(records).map((name) => {
    const gitDir = join(records, name);
    return {
      dir: dirname(resolve(gitDir, textOf(join(gitDir, 'gitdir'))?.trim() ?? '')),
      gitDir,
      heldFor: namesIn(gitDir)
        .find((file) => file.startsWith(FOR))
        ?.slice(FOR.length),
    };
  });
}

export function holderFile(gitDir: string, run: string): string {
  return join(gitDir, FOR + run);
}

export function isMadeBy(run: string, dir: string): boolean {
  return basename(dirname(dir)).startsWith(`${run}-`);
}
