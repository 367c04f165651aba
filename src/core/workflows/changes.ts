import type { Cause, Fact, Outcome } from '../journal/events';
import { hasPlanner } from '../journal/review';
import { type Finding, factsOf, openFindings, type RunState } from '../journal/state';
import { commentsOnHead, openComments } from '../journal/words';
import { ANYWHERE } from '../scopes/scope';
import { count, oneLine } from '../wording';
import type { Run } from './run';
import { isComment, replies } from './stages/comments';
import { reviewFinalFindings } from './stages/final-review';
import { fixLoop } from './stages/fix-loop';
import { standingCommands } from './stages/integration';
import { mergeFixes, reopenFindings } from './stages/merge-fixes';
import { reReview } from './stages/review';
import {
  type Blocked,
  briefOfRun,
  briefOfTask,
  conversationOf,
  labelOf,
  newWork,
  releaseWorktree,
  roundsSoFar,
  takeWorktree,
  type Work,
} from './stages/work';
import type { RunBranch } from './world';

/**
 * A person's comments and requests go through the same fix, verify and re-review as a reviewer's findings, on the run's
 * head. With `onlyNew`, a comment that a fixer has already replied to is not tried again by itself.
 */
export async function changes(run: Run, onlyNew = false): Promise<Outcome> {
  const subjects = await run.read('subjects', (state) => subjectsToCorrect(state, onlyNew));
  const { problems, cause } = await correctAll(run, subjects);
  await reviewFinalFindings(run.nested('final'));
  const { left, settled } = await run.read('comments', (state) => ({
    left: commentsOnHead(state).filter(({ subject, reply }) => reply !== undefined && !subjects.includes(subject)),
    settled: tally(state),
  }));
  for (const { subject, id, reply = '' } of left)
    problems.push(about(subject, `${id} stays open. Its reply: ${oneLine(reply, 300)}`));
  if (problems.length === 0) return { ok: true, message: settled };
  const ids = left.filter(({ subject }) => subject === left[0]?.subject).map(({ id }) => id);
  return {
    ok: false,
    message: `The requested changes were not all made. ${problems.join(' ')}`,
    cause: cause ?? (left[0] && { kind: 'comment', subject: left[0].subject, ids }),
  };
}

function about(subject: string, text: string): string {
  return subject ? `${subject}: ${text}` : text.charAt(0).toUpperCase() + text.slice(1);
}

/** Counts all of the run's comments, since a task or a pipeline may have settled some before this job began. */
function tally(state: RunState): string {
  const settled = state.findings.filter((finding) => isComment(finding) && finding.state === 'addressed').length;
  const open = openComments(state).length;
  return `${count(settled, 'comment')} settled${open > 0 ? `, ${open} still open` : ''}`;
}

export function subjectsToCorrect(state: RunState, onlyNew: boolean): string[] {
  const comments = commentsOnHead(state).filter(({ reply }) => !onlyNew || reply === undefined);
  return [...new Set(comments.map(({ subject }) => subject))];
}

/** Each comment on these subjects ends up settled, replied to, or with the planner. */
export async function correctAll(
  run: Run,
  subjects: string[],
  leavesReplied = false,
): Promise<{ problems: string[]; cause?: Cause }> {
  const problems: string[] = [];
  let cause: Cause | undefined;
  for (const subject of subjects) {
    const nested = run.nested(`on-${subject}`);
    const { work, ids, given } = await nested.step('work', async ({ state, branch }) => ({
      work: {
        ...workOn(state, subject, branch.head),
        leavesReplied,
        unmerged: await unmergedTry(state, subject, branch),
      },
      ids: openFindings(state, subject).map(({ id }) => id),
      given: commentsOn(state, subject).filter(({ givenAt, reply }) => givenAt && givenAt !== branch.head && !reply),
    }));
    const blocked = (await confirm(nested, work, given)) ?? (await correct(nested, work));
    if (!blocked) continue;
    await reopenFindings(nested, work);
    const left = await nested.read('left', (state) => commentsOn(state, subject).filter(({ id }) => ids.includes(id)));
    nested.record('left-open', ...factsOn(left, blocked));
    if (blocked.escalated) continue;
    cause ??= blocked.cause;
    problems.push(about(subject, oneLine(blocked.blocked, 300)));
  }
  return { problems, cause };
}

/** Returns the last commit that was made for a comment which stayed open, if the run's branch has not got it. */
async function unmergedTry(state: RunState, subject: string, branch: RunBranch): Promise<string | undefined> {
  const last = factsOf(state, 'work.committed').findLast((fact) => fact.subject === subject);
  const leftOpen = state.findings.filter(
    (finding) => finding.subject === subject && finding.reply !== undefined && finding.state !== 'addressed',
  );
  return last && leftOpen.some(({ round }) => round < last.round) ? (await branch.lacking([last.head]))[0] : undefined;
}

function commentsOn(state: RunState, subject: string): Finding[] {
  return commentsOnHead(state).filter((comment) => comment.subject === subject);
}

function factsOn(left: Finding[], { blocked, cause, escalated }: Blocked): Fact[] {
  if (escalated) return left.map(({ subject, id }) => ({ kind: 'finding.escalated', subject, id }));
  // The fix loop has recorded the fixer's own words for these.
  const unanswered = left.filter(({ id }) => cause?.kind !== 'comment' || !cause.ids.includes(id));
  return replies(unanswered, blocked);
}

/** Comments that a planner or a subject's own agent was given may be done already, which spares a fixer. */
async function confirm(run: Run, work: Work, given: Finding[] = []): Promise<Blocked | undefined> {
  const since = given[0]?.givenAt;
  return since ? reReview(run.nested('confirm'), work, since, given) : undefined;
}

async function correct(run: Run, work: Work): Promise<Blocked | undefined> {
  const { head, base } = await takeWorktree(run, work);
  // A worktree that was kept still holds the earlier try.
  Object.assign(work, { head, base, reviewed: base }, head !== base && { unmerged: undefined });
  const blocked = await fixLoop(run, work);
  await releaseWorktree(run, work);
  return mergeFixes(run, work, base, blocked);
}

export function workOn(state: RunState, subject: string, head: string): Work {
  const planned = state.tasks.find(({ id, status }) => id === subject && status === 'done')?.planned;
  const request = commentsOn(state, subject).find((comment) => comment.request);
  const own = planned?.scope ?? state.members.find(({ id }) => id === subject)?.scope ?? ANYWHERE;
  return newWork({
    subject,
    label: planned ? labelOf(subject) : `changes${subject && `-${subject}`}`,
    title: request ? oneLine(request.problem, 72) : `Make the requested changes${subject && ` to ${subject}`}`,
    brief: planned ? briefOfTask(state, planned) : briefOfRun(state),
    scopes: [own],
    verify: planned?.verify ? [planned.verify] : standingCommands(state),
    base: head,
    head,
    round: roundsSoFar(state, subject),
    check: factsOf(state, 'work.checked').findLast(({ result }) => result.commit === head && result.green)?.result,
    mayEscalate: hasPlanner(state),
    waitsForAnswer: true,
    // A lead's conversation is about its team, which a fixer does not have.
    conversation: state.spec.skill.formation === 'legion' ? undefined : conversationOf(state, subject),
  });
}
