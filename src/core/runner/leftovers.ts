import { unlockRefs } from '../git/refs';
import { findWork } from '../journal/runs';
import type { RunState } from '../journal/state';
import { endProcesses } from '../processes/tree';
import type { Project } from '../project';
import { clearSandboxTemp } from '../sandbox/temp';
import { formerGitDir } from '../worktrees/moved';
import { markOf } from './context';

/** Ends whatever an earlier runner left running. The run's owner calls this before it does anything else. */
export async function endLeftovers(project: Project, run: RunState): Promise<void> {
  const mark = markOf(project, run.id);
  const unended = run.calls.filter(({ resumable, worker }) => resumable === undefined && !worker);
  await Promise.all([endProcesses({ mark }), ...unended.map(({ process: root }) => endProcesses({ root, mark }))]);
  // The mark names the repository's place, so a runner from before a move had another.
  for (const gitDir of new Set(
    findWork(project, run.id).worktrees.flatMap((dir) => formerGitDir(project, dir) ?? []),
  )) {
    const former = markOf({ ...project, gitDir }, run.id);
    await endProcesses({ mark: former });
    clearSandboxTemp(former);
  }
  unlockRefs(project, run);
}
