import type { Outcome } from '../journal/events';
import { openFindings, type RunState } from '../journal/state';
import { taskSections } from '../prompts/sections';
import { ANYWHERE } from '../scopes/scope';
import { count, oneLine } from '../wording';
import { conversationOf } from './contribution';
import { standingCommands } from './integration';
import { reviewFinalFindings } from './pipeline/final-review';
import { fixLoop } from './pipeline/fix-loop';
import { briefOfTask, roundsSoFar } from './pipeline/implement';
import { mergeFixes, reopenFindings } from './pipeline/passed';
import { type Blocked, labelOf, leaveWorkspace, newWork, takeWorkspace, type Work } from './pipeline/work';
import type { Run } from './run';

/** A person's comments go through the same fix, verify and re-review as a reviewer's findings, on the run's head. */
export async function changes(run: Run): Promise<Outcome> {
  const subjects = await run.look('subjects', (state) => {
    // A task that is not merged gets its comments when it is tried again.
    const unmerged = state.tasks.filter(({ status }) => status !== 'done').map(({ id }) => id);
    const open = state.findings.filter(({ by, state }) => by === 'person' && state === 'open');
    return [...new Set(open.map(({ subject }) => subject))].filter((subject) => !unmerged.includes(subject));
  });
  const problems: string[] = [];
  let settled = 0;
  for (const subject of subjects) {
    const scope = run.scope(`on-${subject}`);
    const { work, ids } = await scope.step('work', ({ state, branch }) => ({
      work: workOn(state, subject, branch.head),
      ids: openFindings(state, subject).map(({ id }) => id),
    }));
    const blocked = await correct(scope, work);
    if (!blocked) {
      settled += ids.length;
      continue;
    }
    await reopenFindings(scope, work);
    problems.push(`${subject || 'The run'}: ${oneLine(blocked.blocked, 300)}`);
  }
  await reviewFinalFindings(run.scope('final'));
  if (problems.length > 0)
    return { ok: false, message: `The requested changes were not all made. ${problems.join(' ')}` };
  return { ok: true, message: `${count(settled, 'comment')} settled` };
}

async function correct(run: Run, work: Work): Promise<Blocked | undefined> {
  const { head, base } = await takeWorkspace(run, work);
  Object.assign(work, { head, base, reviewed: base });
  const blocked = await fixLoop(run, work);
  await leaveWorkspace(run, work);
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
