import type { Outcome, Range } from '../journal/events';
import { reviewedCheck, wantsFixes } from '../journal/review';
import { factsOf, openFindings, type RunState } from '../journal/state';
import { redText } from '../prompts/retries';
import { compose, taskSections } from '../prompts/sections';
import { ANYWHERE } from '../scopes/scope';
import { count, oneLine } from '../wording';
import type { Run } from './run';
import { fixLoop } from './stages/fix-loop';
import { checkFacts, usableCheck } from './stages/integration';
import { mergeFixes, reopenFindings } from './stages/merge-fixes';
import { review } from './stages/review';
import { verify } from './stages/verify';
import { type Blocked, newWork, releaseWorktree, roundsSoFar, takeWorktree, type Work } from './stages/work';

/** Tests and reviews a change that was made outside Muster. Fixes, if asked for, go on the run's own branch. */
export async function reviewChange(run: Run, change: Range): Promise<Outcome> {
  const isReviewed = await run.read('reviewed', (state) => factsOf(state, 'work.reviewed').length > 0);
  const unread = isReviewed ? undefined : await testAndReview(run.nested('review'), change);
  if (unread) return { ok: false, message: `The change was not reviewed: ${unread.blocked}`, cause: unread.cause };
  const unfixed = (await run.read('wants-fixes', wantsFixes)) ? await fix(run.nested('fix')) : undefined;
  const message = await run.read('outcome', resultText);
  if (!unfixed) return { ok: true, message };
  return {
    ok: false,
    message: `${message}. Not all was fixed: ${oneLine(unfixed.blocked, 500)}`,
    cause: unfixed.cause,
  };
}

/** The person has asked for a review, so a change that is red gets one too. */
async function testAndReview(run: Run, change: Range): Promise<Blocked | undefined> {
  const work = await run.read('work', (state) => workOn(state, change, state.settings.check));
  if (await verify(run, work)) {
    const result = await run.step('base', ({ worktrees }) => worktrees.check(change.base, work.verify));
    if (result) run.record('base-checked', { kind: 'work.checked', subject: '', round: 0, of: 'base', result });
    if (result?.green === false) work.brief = compose(work.brief, 'The check was already red before this change.');
  }
  return review(run, work);
}

async function fix(run: Run): Promise<Blocked | undefined> {
  const { work, red, open } = await run.step('work', ({ state, branch: { head } }) => {
    const check = reviewedCheck(state);
    return {
      work: { ...workOn(state, { base: head, head }, usableCheck(state)), check },
      red: check?.green === false && usableCheck(state) ? redText(check) : undefined,
      open: openFindings(state, '').length,
    };
  });
  if (!red && open === 0) return undefined;
  const { head, base } = await takeWorktree(run, work);
  Object.assign(work, { head, base, reviewed: base });
  const blocked = await fixLoop(run, work, red);
  await releaseWorktree(run, work);
  const unmerged = await mergeFixes(run, work, base, blocked);
  if (unmerged) await reopenFindings(run, work);
  // No fixer is held to a check that was red before the change, but the person is told how it stands now.
  const result = await run.step('check', ({ state, worktrees, branch }) => {
    const { check } = state.settings;
    return check && !reviewedCheck(state) ? worktrees.check(branch.head, [check]) : undefined;
  });
  run.record('checked', ...checkFacts('', work.round, 'merge', result));
  return unmerged;
}

function workOn(state: RunState, range: Range, check: string | undefined): Work {
  const { assignment: task, constraints } = state.spec;
  return newWork({
    ...range,
    subject: '',
    label: 'change',
    title: 'Settle the review',
    brief: taskSections({ task, constraints }),
    scopes: [ANYWHERE],
    verify: check ? [check] : [],
    round: roundsSoFar(state, ''),
    waitsForAnswer: true,
  });
}

function resultText(state: RunState): string {
  const { findings } = state;
  const words = { open: 'to fix', addressed: 'fixed', parked: 'parked', deferred: 'minor' };
  const tally = Object.entries(words).flatMap(([kind, word]) => {
    const amount = findings.filter((finding) => finding.state === kind).length;
    return amount > 0 ? `${amount} ${word}` : [];
  });
  const found = findings.length > 0 ? `${count(findings.length, 'finding')} (${tally.join(', ')})` : 'No findings';
  const check = reviewedCheck(state);
  if (!check) return `${found}; untested, since no check is set`;
  const before = !check.green && !usableCheck(state) ? ', as it was before the change' : '';
  return `${found}; the check is ${check.green ? 'green' : 'red'}${before}`;
}
