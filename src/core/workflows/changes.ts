import type { Cause, Outcome } from '../journal/events';
import { openFindings, type RunState } from '../journal/state';
import { taskSections } from '../prompts/sections';
import { ANYWHERE } from '../scopes/scope';
import { count, oneLine } from '../wording';
import type { Run } from './run';
import { reviewFinalFindings } from './stages/final-review';
import { fixLoop } from './stages/fix-loop';
import { standingCommands } from './stages/integration';
import { mergeFixes, reopenFindings } from './stages/merge-fixes';
import {
  type Blocked,
  briefOfTask,
  conversationOf,
  labelOf,
  newWork,
  releaseWorktree,
  roundsSoFar,
  takeWorktree,
  type Work,
} from './stages/work';

/** A person's comments go through the same fix, verify and re-review as a reviewer's findings, on the run's head. */
export async function changes(run: Run): Promise<Outcome> {
  const subjects = await run.read('subjects', (state) => {
    // A task that is not merged gets its comments when it is tried again.
    const unmerged = state.tasks.filter(({ status }) => status !== 'done').map(({ id }) => id);
    const open = state.findings.filter(({ by, state }) => by === 'person' && state === 'open');
    return [...new Set(open.map(({ subject }) => subject))].filter((subject) => !unmerged.includes(subject));
  });
  const problems: string[] = [];
  let cause: Cause | undefined;
  let settled = 0;
  for (const subject of subjects) {
    const nested = run.nested(`on-${subject}`);
    const { work, ids } = await nested.step('work', ({ state, branch }) => ({
      work: workOn(state, subject, branch.head),
      ids: openFindings(state, subject).map(({ id }) => id),
    }));
    const blocked = await correct(nested, work);
    if (!blocked) {
      settled += ids.length;
      continue;
    }
    await reopenFindings(nested, work);
    cause ??= blocked.cause;
    problems.push(`${subject || 'The run'}: ${oneLine(blocked.blocked, 300)}`);
  }
  await reviewFinalFindings(run.nested('final'));
  if (problems.length > 0)
    return { ok: false, message: `The requested changes were not all made. ${problems.join(' ')}`, cause };
  return { ok: true, message: `${count(settled, 'comment')} settled` };
}

async function correct(run: Run, work: Work): Promise<Blocked | undefined> {
  const { head, base } = await takeWorktree(run, work);
  Object.assign(work, { head, base, reviewed: base });
  const blocked = await fixLoop(run, work);
  await releaseWorktree(run, work);
  return mergeFixes(run, work, base, blocked);
}

function workOn(state: RunState, subject: string, head: string): Work {
  const { assignment: task, constraints } = state.spec;
  const planned = state.tasks.find(({ id }) => id === subject)?.planned;
  const own = planned?.scope ?? state.members.find(({ id }) => id === subject)?.scope ?? ANYWHERE;
  return newWork({
    subject,
    label: planned ? labelOf(subject) : `changes${subject && `-${subject}`}`,
    title: `Make the requested changes${subject && ` to ${subject}`}`,
    brief: planned ? briefOfTask(state, planned) : taskSections({ task, constraints }),
    scopes: [own],
    verify: planned?.verify ? [planned.verify] : standingCommands(state),
    base: head,
    head,
    round: roundsSoFar(state, subject),
    // A lead's conversation is about its team, which a fixer does not have.
    conversation: state.spec.skill.formation === 'legion' ? undefined : conversationOf(state, subject),
  });
}
