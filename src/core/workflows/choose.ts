import { whyNotMerged } from '../git/merge';
import { type Contest, contestOf } from '../journal/attempts';
import type { Fact, Outcome } from '../journal/events';
import { factsOf, type RunState } from '../journal/state';
import { taskSections } from '../prompts/sections';
import { ANYWHERE } from '../scopes/scope';
import { oneLine, short } from '../wording';
import type { Run } from './run';
import { attemptIn, filtered, outdated, rangeOfAttempt, reviewersFindings } from './stages/adoption';
import { reviewAndFix } from './stages/fix-loop';
import { reopenFindings } from './stages/merge-fixes';
import { mergeAlone } from './stages/merge-queue';
import { verify } from './stages/verify';
import { briefOfTask, conversationOf, labelOf, newWork, releaseWorktree, roundsSoFar, type Work } from './stages/work';
import type { Merge } from './world';

export const BY_PERSON = { by: 'person', why: 'A person chose it.' } as const;

/**
 * Puts another attempt in the place of one that has been merged. New commits undo the old one with its corrections and
 * add the other, which is tested, reviewed and fixed like any change. The run's branch moves only if all that passes.
 */
export async function choose(given: Run, subject: string, number: number): Promise<Outcome> {
  const run = filtered(given, (call) => (call.role === 'fixer' ? { ...call, attempt: number } : call));
  const { work, steps, before } = await run.read('work', (state) => replacement(state, subject, number));
  const stays = `Attempt ${number}${subject && ` of ${subject}`} was not taken, and the work is as it was`;

  const undo = `Revert ${subject || 'the first choice'}: ${oneLine(work.title, 80)}`;
  const trial = await run.step('replace', ({ branch }) => branch.tryReverts(steps, undo, []));
  const [refusal] = trial.refused;
  if (refusal) return { ok: false, message: `${stays}: ${whyNotMerged(refusal)}.${byHand(work, refusal)}` };

  work.base = trial.merged.at(-1)?.before ?? trial.head;
  work.worktree = await run.lease('lease', `choice-${short(trial.head)}`, trial.head);
  work.head = work.worktree.head;
  run.record('made', { kind: 'work.committed', subject, round: work.round, base: work.base, head: work.head });
  const unfixed = await reviewAndFix(run, work, await verify(run, work));
  await releaseWorktree(run, work);
  const blocked = unfixed ?? (await mergeAlone(run, work));

  const { base, head, report = '' } = work;
  if (blocked) {
    await reopenFindings(run, work);
    const raised = await run.read('raised', (state) =>
      reviewersFindings(state, subject).filter(({ id }) => !before.some((finding) => finding.id === id)),
    );
    run.record('not-taken', ...outdated(raised, `Attempt ${number} was not taken.`), {
      kind: 'attempt.blocked',
      ...{ subject, number, reason: blocked.blocked, base, head },
    });
    return { ok: false, message: `${stays}: ${oneLine(blocked.blocked, 1000)}`, cause: blocked.cause };
  }
  const done: Fact[] = subject ? [{ kind: 'task.done', subject, report }] : [];
  run.record(
    'chosen',
    ...outdated(before, `Attempt ${number} has replaced that work.`),
    { kind: 'attempt.chosen', subject, number, ...BY_PERSON, base, head },
    { kind: 'report.written', name: subject ? `${work.label}-report.md` : 'report.md', text: report },
    ...done,
  );
  return {
    ok: true,
    message: `Attempt ${number} is now the work${subject && ` of ${subject}`}, and has passed review.`,
  };
}

function byHand({ base, head }: Work, refusal: object): string {
  const later = 'conflicts' in refusal ? ' Revert the later work on those lines first, or' : ' Mend that, or';
  return `${later} apply "git diff ${short(base)} ${short(head)}" by hand.`;
}

/** `steps` are undone in order, and to undo an attempt backwards is to apply it. `before` are the old work's findings. */
function replacement(
  state: RunState,
  subject: string,
  number: number,
): { work: Work; steps: Merge[]; before: { subject: string; id: string }[] } {
  const contest = contestOf(state, subject) as Contest;
  const { assignment: task, constraints } = state.spec;
  const planned = state.tasks.find(({ id }) => id === subject)?.planned;
  const range = rangeOfAttempt(contest, number);
  const work = newWork({
    subject,
    label: planned ? labelOf(subject) : 'task',
    title: planned?.goal ?? oneLine(task.title, 72),
    brief: planned ? briefOfTask(state, planned) : taskSections({ task, constraints }),
    scopes: [planned?.scope ?? ANYWHERE],
    verify: contest.command ? [contest.command] : [],
    ...range,
    round: roundsSoFar(state, subject) + 1,
    attempt: number,
    replaces: true,
    report: attemptIn(contest, number).report,
    conversation: conversationOf(state, subject, number),
  });
  const merges = factsOf(state, 'work.merged').filter((merge) => merge.subject === subject);
  const apply = { subject, before: range.head, after: range.base, message: oneLine(work.title, 100) };
  const before = reviewersFindings(state, subject).map(({ id }) => ({ subject, id }));
  return { work, steps: [...merges.toReversed(), apply], before };
}
