import { chosenAttempt } from '../journal/attempts';
import { resultOf } from '../journal/state';
import { failedBeforePrompt } from '../prompts/retries';
import { taskSections } from '../prompts/sections';
import { ANYWHERE } from '../scopes/scope';
import { oneLine } from '../wording';
import type { AgentCall, Run } from './run';
import { bestOf } from './stages/attempts';
import { continuing } from './stages/consult';
import { type Contribution, contribute, reported } from './stages/contribution';
import { FREE_TEXT } from './stages/report-forms';
import { type Blocked, newWork, type Work } from './stages/work';
import { write } from './stages/write';

/** Has a unit's work written `count` times, and returns the best. A later job goes on with the attempt that was chosen. */
export async function contributeBest(run: Run, first: AgentCall, count: number): Promise<Contribution> {
  const { chosen, failedBefore, head, check } = await run.step('ground', ({ state, branch }) => ({
    chosen: chosenAttempt(state, ''),
    failedBefore: resultOf(state),
    head: branch.head,
    check: state.settings.check,
  }));
  if (chosen) return contribute(run.nested('agent'), { ...first, attempt: chosen }, failedBefore);

  const { assignment: task, constraints } = run.spec;
  const work = newWork({
    subject: '',
    label: 'task',
    title: oneLine(task.title, 72),
    brief: taskSections({ task, constraints }),
    scopes: [ANYWHERE],
    verify: check ? [check] : [],
    base: head,
    head,
    round: 0,
  });
  const blocked = await bestOf(run.nested('attempts'), work, {
    count,
    role: 'agent',
    reviewsGreen: false,
    write: (nested, own, why) => writeAttempt(nested, own, first, why),
  });
  const left = { text: work.report, head: work.head === work.base ? undefined : work.head };
  // Red work goes on the run's branch, whose own check then says so. A correction can mend such a run.
  const isOnlyRed = left.head && work.check?.green === false && !work.uncommitted && !blocked?.cause;
  if (!blocked || isOnlyRed) return left;
  const kept = work.worktree ? `\nIts uncommitted edits are kept in ${work.worktree.dir}.` : '';
  return { ...left, blocked: blocked.blocked + kept, cause: blocked.cause };
}

async function writeAttempt(run: Run, work: Work, first: AgentCall, failedBefore?: string): Promise<string | Blocked> {
  const call = failedBefore ? continuing(first, work.conversation, failedBeforePrompt(failedBefore)) : first;
  const written = await write(run, work, { message: work.title, call, form: FREE_TEXT });
  if ('blocked' in written) return written;
  const { text, blocked } = reported(run, written, work.head !== work.base || written.rejected !== undefined);
  return blocked === undefined ? text : { blocked };
}
