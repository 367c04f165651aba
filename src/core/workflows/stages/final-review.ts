import { concernsIn } from '../../journal/concerns';
import { factsOf, isReviewedWhole, openFindings, type RunState } from '../../journal/state';
import { compose } from '../../prompts/sections';
import type { Run } from '../run';
import { fixLoop } from './fix-loop';
import { standingCommands } from './integration';
import { mergeFixes, reopenFindings } from './merge-fixes';
import { owesChange } from './no-change';
import { reReview, review } from './review';
import { type Blocked, briefOfRun, mergedWriters, newWork, releaseWorktree, roundsSoFar, type Work } from './work';

/**
 * With more than one writing task, the whole branch is read against the goal. So is a backlog task whose plan changed
 * nothing, since the plan may have missed its point. What is found gets one fix.
 */
export async function finalReview(run: Run): Promise<Blocked | undefined> {
  const found = await run.read('branch', (state) => {
    const work = wholeBranch(state);
    const left = state.findings.filter((finding) => finding.state === 'deferred' || finding.state === 'parked');
    const asked = isReviewedWhole(state) && lastReviewed(state) === state.head;
    return work && { work, left, asked };
  });
  if (!found) return undefined;
  const { work, left, asked } = found;
  const { head } = work;

  // A review of this very commit, by an earlier job, is not paid for again.
  if (asked) Object.assign(work, { reviewed: head, reviewedUnchanged: head === work.base });
  const unread = asked ? undefined : await review(run.nested('review'), work, left);
  work.base = head;
  const blocked = unread ?? (await fixLoop(run, work, undefined, 1));
  await releaseWorktree(run, work);
  const unmerged = await mergeFixes(run, work, head, blocked);
  if (unmerged) await reopenFindings(run, work);
  return unmerged;
}

/** Re-reviews the final review's open findings, which a fix for a person's comment may also have settled. */
export async function reviewFinalFindings(run: Run): Promise<void> {
  const found = await run.read('open', (state) => {
    const [work, since, open] = [wholeBranch(state), lastReviewed(state), openFindings(state, '')];
    return work && since && since !== work.head && open.length > 0 ? { work, since, open } : undefined;
  });
  if (found) await reReview(run, found.work, found.since, found.open);
}

function lastReviewed(state: RunState): string | undefined {
  return factsOf(state, 'work.reviewed').findLast(({ subject }) => !subject)?.head;
}

function wholeBranch(state: RunState): Work | undefined {
  const { spec, head } = state;
  const writers = mergedWriters(state);
  const unchanged = head === spec.base;
  if ((writers.length < 2 && !(unchanged && owesChange(state))) || !head || !spec.base) return undefined;
  const reports = state.tasks.flatMap(({ id, status, report }) => (status === 'done' ? `${id}: ${report}` : []));
  return newWork({
    subject: '',
    label: 'final',
    title: 'Settle the final review',
    leavesReplied: true,
    waitsForAnswer: true,
    brief: briefOfRun(state),
    report: unchanged ? compose(...reports) : undefined,
    concerns: writers.flatMap(({ id, report = '' }) => concernsIn(report).map((concern) => `${id}: ${concern}`)),
    scopes: writers.map(({ planned }) => planned.scope),
    verify: standingCommands(state),
    base: state.own.since ?? spec.base,
    head,
    round: roundsSoFar(state, ''),
    check: factsOf(state, 'work.checked').findLast(({ result }) => result.commit === head && result.green)?.result,
  });
}
