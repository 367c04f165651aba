import { unlockRefs } from '../git/refs';
import type { RunState } from '../journal/state';
import { endProcesses } from '../processes/tree';
import type { Project } from '../project';
import { markOf } from './context';

/** Ends whatever an earlier runner left running. The run's owner calls this before it does anything else. */
export async function endLeftovers(project: Project, run: RunState): Promise<void> {
  const mark = markOf(project, run.id);
  const unended = run.calls.filter(({ resumable }) => resumable === undefined);
  await Promise.all([endProcesses({ mark }), ...unended.map(({ process: root }) => endProcesses({ root, mark }))]);
  unlockRefs(project, run.id);
}
