import type { Project } from '../project';
import type { Host } from './host';
import type { ReviewedChange, RunRequest } from './request';
import { startRun } from './start';

export type ReviewRequest = ReviewedChange & Pick<RunRequest, 'skill' | 'constraints' | 'limits' | 'model'>;

/** Starts a run that reviews a branch, a commit or the uncommitted work, and returns its id. */
export function startReview(project: Project, request: ReviewRequest, host: Host): Promise<string> {
  const { skill, constraints, limits, model } = request;
  // A pipeline's skill says what its reviewers and fixers are told.
  const asked = { formation: 'pipeline', skill, constraints, limits, model, dirty: 'include' } as const;
  return startRun(project, { ...asked, task: 'Review a change', review: request }, host);
}
