import { type Finding, factsOf, type RunState } from './state';

// This file says how a run stands with its pull request.

/** After this many fixes for one check, a person has to look at it. */
export const MOST_FIXES_FOR_A_CHECK = 3;

/** Returns the URL of the run's pull request, until that is known to be merged. */
export function pullRequestOf({ landed }: RunState): string | undefined {
  return landed?.form === 'pr' ? landed.url : undefined;
}

/** A scheduler may have opened a pull request for each task. */
export function hasPullRequests(run: RunState): boolean {
  const forTasks = run.spec.pullRequest && run.queue.some(({ status }) => status === 'awaiting-landing');
  return pullRequestOf(run) !== undefined || forTasks === true;
}

/** Says whether the run has reviewed a pull request. */
export function canPost(run: RunState): boolean {
  return run.spec.review?.pullRequest !== undefined && factsOf(run, 'work.reviewed').length > 0;
}

export function keysRaised({ findings }: RunState): Set<string> {
  return new Set(findings.flatMap(({ from }) => from?.key ?? []));
}

/** Lists the open findings from the pull request that no fixer has fixed or argued against. */
export function unsettledFeedback(run: RunState): Finding[] {
  return run.findings.filter(({ from, state, id }) => from && state === 'open' && !has(run, id, 'declined'));
}

/** Lists the comments that are fixed or argued against, and have had no reply. */
export function repliesOwed(run: RunState): Finding[] {
  return run.findings.filter(
    ({ from, state, id }) =>
      from?.author !== undefined &&
      (state === 'addressed' || (state === 'open' && has(run, id, 'declined'))) &&
      !has(run, id, 'replied'),
  );
}

function has(run: RunState, finding: string, wanted: 'declined' | 'replied'): boolean {
  return factsOf(run, 'feedback.handled').some(({ id, how }) => id === finding && how === wanted);
}
