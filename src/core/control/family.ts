import { stateIfWhole } from '../journal/runs';
import type { RunState } from '../journal/state';
import type { Project } from '../project';

// A scheduler and the runs that it has started.

/** The scheduler that is in the middle of this run, if one is. */
export function schedulerOf(project: Project, run: RunState): RunState | undefined {
  const scheduler = run.spec.parent === undefined ? undefined : stateIfWhole(project, run.spec.parent);
  return scheduler?.queue.some((entry) => entry.run === run.id && entry.status === 'running') ? scheduler : undefined;
}

/** The run that this scheduler is in the middle of. */
export function currentTaskOf(project: Project, run: RunState): RunState | undefined {
  const entry = run.queue.find(({ status }) => status === 'running');
  return entry && stateIfWhole(project, entry.run);
}
