import type { Assignment } from '../backlog/task';
import { runPaths } from '../journal/paths';
import { runIds, stateIfReadable } from '../journal/runs';
import { isLive } from '../journal/state';
import { holderOf } from '../locks/lock';
import type { Project } from '../project';
import { choose, type Host } from './host';

/** Asks before a second run is paid for a task that has a live one. With `yes` or no one to ask, it only says so. */
export async function askIfLive(
  project: Project,
  { backlogId }: Assignment,
  yes: boolean | undefined,
  host: Host,
): Promise<void> {
  if (backlogId === undefined) return;
  const live = runIds(project)
    .filter((id) => holderOf(runPaths(project, id).owner))
    .flatMap((id) => stateIfReadable(project, id) ?? [])
    .find((run) => isLive(run) && (run.spec.assignment.backlogId ?? run.spec.assignment.readsTask) === backlogId);
  if (!live) return;
  const text = `${backlogId} already has a live run.`;
  const detail = `Run ${live.id} (${live.spec.skill.name}) is at work on it. A second run is paid for as well.`;
  if (yes || !host.person) host.notify(`${text} ${detail}`);
  else await choose(host.person, { text, detail, choices: [{ id: 'start', label: 'Start Another' }] });
}

/** The run is about the task, but does not take it, so the task keeps its status. */
export function onlyReading({ backlogId, ...assignment }: Assignment): Assignment {
  return { ...assignment, readsTask: backlogId };
}
