import { whyNotMerged } from '../git/merge';
import type { Outcome } from '../journal/events';
import { factsOf, type RunState } from '../journal/state';
import { redText } from '../prompts/retries';
import { oneLine } from '../wording';
import type { Run } from './run';
import { changeBranch, checkFacts, standingCommands } from './stages/integration';

/** Undoes one task, and any later correction of it, with new commits. The run's branch stays green. */
export async function revert(run: Run, subject: string): Promise<Outcome> {
  const { ranges, goal, dependants } = await run.read('task', (state) => ({
    ranges: factsOf(state, 'work.merged').filter((merge) => merge.subject === subject),
    goal: state.tasks.find(({ id }) => id === subject)?.planned.goal ?? '',
    dependants: dependantsOf(state, subject),
  }));
  const message = `Revert ${subject}: ${oneLine(goal, 80)}`;
  const trial = await changeBranch(
    run,
    ({ branch, state }) => branch.tryReverts(ranges.toReversed(), message, standingCommands(state, subject)),
    ({ check, refused }) => refused.length === 0 && check?.green !== false,
  );
  const depend = dependants.length > 0 ? ` These tasks depend on it: ${dependants.join(', ')}.` : '';
  const [refusal] = trial.refused;
  if (refusal) return { ok: false, message: `${subject} was not reverted.${depend} Undoing ${whyNotMerged(refusal)}` };
  if (trial.check?.green === false) {
    return { ok: false, message: `${subject} was not reverted.${depend} Without it, ${redText(trial.check)}` };
  }
  run.record('reverted', ...checkFacts('', 0, 'merge', trial.check), {
    kind: 'task.reverted',
    subject,
    commit: trial.head,
  });
  return { ok: true, message: `${subject} was reverted.${depend}` };
}

function dependantsOf({ tasks }: RunState, subject: string): string[] {
  const standing = tasks.filter(({ status, reverted }) => status === 'done' && !reverted);
  const found = new Set([subject]);
  // A Set's iterator also visits what is added on the way.
  for (const id of found) for (const task of standing) if (task.planned.depends.includes(id)) found.add(task.id);
  return [...found].slice(1);
}
