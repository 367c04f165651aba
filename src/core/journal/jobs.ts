import type { Ending, Job, Outcome } from './events';
import { awaitsLanding, isMended, type JobState, openQuestions, type QuestionState, type RunState } from './state';
import { commentsOnHead, openComments, wantedTasks } from './words';

/** A step's key starts with the number of its job. */
export function jobOfStep({ jobs }: Pick<RunState, 'jobs'>, key: string): JobState | undefined {
  return jobs[Number.parseInt(key, 10)];
}

/** A landing, a revert or a choice of attempt is done on the side: it leaves the run's own status as it was. */
export function isAside({ kind }: Job): boolean {
  return kind === 'land' || kind === 'sync' || kind === 'revert' || kind === 'choose';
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
  const counts = {
    work: true,
    edits: true,
    changes: openComments(run).length > 0,
    land: run.spec.land && awaitsLanding(run),
  };
  for (const kind of (['work', 'changes', 'edits', 'land'] as const).filter((each) => counts[each])) {
    const { job, outcome } = since.findLast((entry) => entry.job.kind === kind) ?? {};
    if (job && outcome?.ok === false && !(kind === 'work' && isMended(run, outcome))) return { job, ...outcome };
  }
  return undefined;
}

export function hasUnfinishedWork({ jobs }: RunState): boolean {
  return jobs.some(({ job, outcome }) => !outcome && !isAside(job));
}

/** An agent's question stays open after the work has ended, but a landing or a revert does not wait for it. */
export function awaitedQuestions(run: RunState): QuestionState[] {
  return openQuestions(run).filter(({ kind }) => kind !== 'decision' || hasUnfinishedWork(run));
}

/** Returns the job for a person's word that came too late for the jobs so far, or that they have left open. */
export function owedJob(run: RunState): Job | undefined {
  if (hasUnfinishedWork(run)) return undefined;
  const last = run.jobs.findLast(({ job }) => !isAside(job))?.job.kind;
  const toPlan = last === 'changes' && openComments(run).some(({ large }) => large);
  if (toPlan || wantedTasks(run).length > 0) return { kind: 'work', only: '' };
  const isBuilt = run.head !== undefined && (run.tasks.length > 0 || run.spec.skill.formation !== 'pipeline');
  // What came from a pull request is for a sync to fix.
  const isOwed = commentsOnHead(run).some(({ from }) => !from);
  return last === 'work' && isBuilt && isOwed ? { kind: 'changes', onlyNew: true } : undefined;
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
