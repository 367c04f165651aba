import { hasObjections, wantsFixes } from '../journal/review';
import { readRun } from '../journal/runs';
import { isLive } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import type { Host } from './host';
import { AlreadyRunning } from './launch';
import type { ReviewedChange, RunRequest } from './request';
import { type ResumeOptions, resumeRun } from './resume';
import { startRun } from './start';
import { addToJournal } from './steer';

export type ReviewRequest = ReviewedChange & Pick<RunRequest, 'skill' | 'constraints' | 'limits' | 'model'>;

/** Starts a run that reviews a branch, a commit or the uncommitted work, and returns its id. */
export function startReview(project: Project, request: ReviewRequest, host: Host): Promise<string> {
  const { skill, constraints, limits, model } = request;
  // A pipeline's skill says what its reviewers and fixers are told.
  const asked = { formation: 'pipeline', skill, constraints, limits, model, dirty: 'include' } as const;
  return startRun(project, { ...asked, task: 'Review a change', review: request }, host);
}

/** Resumes a review to send what it has found through the fix loop. Returns the run's id. */
export async function fixReview(project: Project, id: string, options: ResumeOptions, host: Host): Promise<string> {
  const run = readRun(project, id);
  if (!run.spec.review)
    throw new InputError(`Run ${run.id} is no review, so it has no findings to fix. Resume it without --fix.`);
  if (isLive(run)) throw new AlreadyRunning(run.id);
  const isDone = run.status === 'done';
  if (isDone && !hasObjections(run)) throw new InputError(`Run ${run.id} has nothing left to fix.`);
  if (isDone || !wantsFixes(run))
    await addToJournal(project, run.id, { type: 'record', facts: [], job: { kind: 'work', fix: true } });
  return resumeRun(project, run.id, options, host);
}
