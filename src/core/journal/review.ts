import type { CheckResult, Range } from './events';
import { factsOf, openFindings, type RunState } from './state';

// This file answers questions about a run that reviews a change which was made outside Muster.

/** Returns the change with whatever fixes the run has added to it, or undefined for any other run. */
export function reviewedRange({ spec, head }: RunState): Range | undefined {
  return spec.review && spec.base ? { base: spec.review.base, head: head ?? spec.base } : undefined;
}

/** Returns the last result of the project's check on the change as it now stands. */
export function reviewedCheck(run: RunState): CheckResult | undefined {
  const head = reviewedRange(run)?.head;
  return factsOf(run, 'work.checked').findLast(({ result }) => result.commit === head)?.result;
}

/** Says whether the review holds something against the change: an open finding, or a red check. */
export function hasObjections(run: RunState): boolean {
  return run.spec.review !== undefined && (openFindings(run, '').length > 0 || reviewedCheck(run)?.green === false);
}

/** Says whether a commit that the run started from is known to be the person's own. A branch under review may not be. */
export function isPersonsOwn({ spec: { base, snapshot, review } }: RunState, commit: string): boolean {
  return review ? !review.untrusted && (commit === review.base || commit === snapshot) : commit === base;
}

/** A review has a pipeline's skill, but no plan. */
export function hasPlanner({ spec }: RunState): boolean {
  return spec.skill.formation === 'pipeline' && !spec.review;
}

export function wantsFixes({ spec, jobs }: RunState): boolean {
  return spec.review?.fix === true || jobs.some(({ job }) => job.kind === 'work' && job.fix);
}

/** Says whether a review that only reported has left something that the fix loop could take up. */
export function canFix(run: RunState): boolean {
  return run.status === 'done' && hasObjections(run) && !wantsFixes(run);
}
