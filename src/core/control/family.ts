import { stateIfWhole } from '../journal/runs';
import type { RunState } from '../journal/state';
import type { Project } from '../project';


/** Returns the scheduler that is working on this run, if there is one. */
export function schedulerOf(project: Project, run: RunState): RunState | undefined {
  const scheduler = run.spec.parent === undefined ? undefined : stateIfWhole(project, run.spec.parent);
  return scheduler?.queue.some((entry) => entry.run === run.id && entry.status === 'running') ? scheduler : undefined;
}

/** Returns the run that this scheduler is working on, if there is one. */
export function currentTaskOf(project: Project, run: RunState): RunState | undefined {
  const entry = run.queue.find(({ status }) => status === 'running');
  return entry && stateIfWhole(project, entry.run);
}
