import { sizeText } from '../disk-use';
import { checkoutGit } from '../git/checkout';
import { withLandings } from '../git/landed';
import { findRunId, listRuns, runIds, stateIfReadable } from '../journal/runs';
import { isLive, type RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { landingOf } from '../reports/run-view';
import { count } from '../wording';
import { type Discarded, discardRun } from './discard';
import { Cancelled, type Host } from './host';

export interface ClearedUp extends Discarded {
  ids: string[];
  /** These runs are still there. */
  skipped: { id: string; reason: string }[];
}

/** Lists the runs whose work git shows on their target. A scheduler's tasks go with their scheduler. */
export async function landedRuns(project: Project, { env }: Pick<Host, 'env'>): Promise<RunState[]> {
  const ended = listRuns(project).runs.filter((run) => !isLive(run) && !run.spec.parent);
  return (await withLandings(checkoutGit(project.root, env), ended)).filter((run) => landingOf(run) === 'landed');
}

/** Discards each run that it can. A name that fits no run is refused before anything is removed. */
export async function discardRuns(project: Project, names: string[], yes: boolean, host: Host): Promise<ClearedUp> {
  const ids = [...new Set(names.map((name) => findRunId(project, name)))];
  const cleared: ClearedUp = { ids: [], skipped: [], freedBytes: 0, kept: [] };
  for (const id of ids) {
    try {
      // A task's run may have gone with its scheduler's.
      if (runIds(project).includes(id)) {
        const { freedBytes, kept } = await discardRun(project, id, { yes }, host);
        cleared.freedBytes += freedBytes;
        cleared.kept.push(...kept);
      }
      cleared.ids.push(id);
    } catch (error) {
      if (!(error instanceof InputError || error instanceof Cancelled)) throw error;
      cleared.skipped.push({ id, reason: error instanceof Cancelled ? 'You chose to keep it.' : error.message });
    }
  }
  return cleared;
}

/** Discards those of these landed runs that have nothing more to do, and nothing to lose. It asks nothing. */
export async function discardLanded(project: Project, ids: string[], host: Host): Promise<ClearedUp> {
  const unfinished = ids.filter((id) => stateIfReadable(project, id)?.status !== 'done');
  const finished = ids.filter((id) => !unfinished.includes(id));
  const cleared = await discardRuns(project, finished, false, { ...host, person: undefined });
  const skipped = [
    ...unfinished.map((id) => ({ id, reason: 'It has landed in part, and is not done.' })),
    // A flag or a button that would discard it all the same is for a run that the person has named.
    ...cleared.skipped.map(({ id, reason }) => ({ id, reason: reason.replace(/\n.*--yes.*$/, '') })),
  ];
  return { ...cleared, skipped };
}

export function clearedText({ ids, freedBytes }: Pick<ClearedUp, 'ids' | 'freedBytes'>): string {
  if (ids.length === 0) return 'No run was discarded.';
  return `Discarded ${count(ids.length, 'run')}, which freed ${sizeText(freedBytes)}.`;
}

export function keptText(place: string): string {
  return `Your edits in ${place} were never taken into the run, so they are kept there.`;
}
