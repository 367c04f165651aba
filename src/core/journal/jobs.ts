import type { Ending, Job, Outcome } from './events';
import { awaitsLanding, isMended, type RunState } from './state';

/** A landing or a revert is done on the side: it leaves the run's own status as it was. */
export function isAside({ kind }: Job): boolean {
  return kind === 'land' || kind === 'revert';
}

/** Returns the number of the next unfinished job, if there is one. Work comes before a job on the side. */
export function unfinishedJob({ jobs }: RunState): number | undefined {
  const open = jobs.flatMap(({ job, outcome }, number) => (outcome ? [] : [{ job, number }]));
  return (open.find(({ job }) => !isAside(job)) ?? open[0])?.number;
}

/** Once every job has ended, this finds the one that makes the run a failure, which a resume does again. */
export function failedJob(run: RunState): ({ job: Job } & Outcome) | undefined {
  const lastWork = run.jobs.findLastIndex(({ job }) => job.kind === 'work');
  const since = run.jobs.slice(lastWork);
  const counts = (kind: Job['kind']): boolean => kind !== 'land' || (run.spec.land && awaitsLanding(run));
  for (const kind of (['work', 'changes', 'land'] as const).filter(counts)) {
    const { job, outcome } = since.findLast((entry) => entry.job.kind === kind) ?? {};
    if (job && outcome?.ok === false && !(kind === 'work' && isMended(run, outcome))) return { job, ...outcome };
  }
  return undefined;
}

/** Says whether a run that is to land by itself has finished its work, and has not tried to land it yet. */
export function owesLanding(run: RunState): boolean {
  const tried = run.jobs.slice(-1).some(({ job }) => isAside(job));
  return run.spec.land && awaitsLanding(run) && !tried && unfinishedJob(run) === undefined && !failedJob(run);
}

/** Says how the run stands when a runner has nothing more to do. */
export function settledEnding(run: RunState): Ending {
  if (unfinishedJob(run) !== undefined) {
    return run.ending && run.ending.status !== 'done'
      ? run.ending
      : { status: 'interrupted', reason: 'Resume to go on.' };
  }
  const failed = failedJob(run);
  return failed ? { status: 'failed', reason: failed.message, cause: failed.cause } : { status: 'done' };
}
