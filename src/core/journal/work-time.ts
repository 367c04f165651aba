import { isAside } from './jobs';
import { isLive, type RunState } from './state';

/** A run is not busy while it only waits, for a person or the model. */
export function isBusy(run: RunState): boolean {
  if (run.status === 'running') return true;
  const asking = run.questions.filter(({ open, kind }) => open && kind === 'permission');
  return isLive(run) && run.calls.filter(({ status }) => status === 'running').length > asking.length;
}

/** A landing or a revert, which may come days later, is not the run's work. */
function isAtWork(run: RunState): boolean {
  const open = run.jobs.findLast(({ outcome }) => !outcome);
  return open !== undefined && !isAside(open.job) && isBusy(run);
}

/** Adds the time since the run's last event, if it was at work. */
export function countWork(run: RunState, until: number): void {
  if (!isAtWork(run)) return;
  const last = run.worked.at(-1);
  if (last?.to === run.updatedAt) last.to = until;
  else run.worked.push({ from: run.updatedAt, to: until });
}

/** Returns the milliseconds for which the run was at work between two times. */
export function timeAtWork(run: RunState, start: number, end: number): number {
  const stretches = isAtWork(run) ? [...run.worked, { from: run.updatedAt, to: end }] : run.worked;
  return stretches.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(to, end) - Math.max(from, start)), 0);
}
