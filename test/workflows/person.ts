import { type Continuation, entryFor } from '../../src/core/control/continue';
import { type Comment, jobForComments } from '../../src/core/control/follow-up';
import { hasUnfinishedWork, owedJob } from '../../src/core/journal/jobs';
import type { MemoryProject } from '../memory/project';
import { finding } from '../support/roles';

// What a person says to a run in memory, as the control functions would record it.

export function say(p: MemoryProject, text: string, more: Partial<Continuation> = {}) {
  const { entry, ...taken } = entryFor(p.state(), { text, ...more });
  if (entry.type === 'answer') p.answer(entry.question, entry.answer.choice, entry.answer.text);
  else p.record(entry.facts, entry.job);
  return taken;
}

export function comment(p: MemoryProject, subject: string, text: string, more: Partial<Comment> = {}) {
  const { head, spec } = p.state();
  const raised = finding(text, { subject, commit: head ?? spec.base, round: 0, by: 'person', ...more });
  p.record([{ kind: 'finding.raised', finding: raised }], jobForComments(p.state(), [{ subject }]));
}

export const retry = (p: MemoryProject, subject: string) => p.record([{ kind: 'task.retried', subject }]);

/** Starts a runner for what has been said, and for nothing else. */
export function goOn(p: MemoryProject, options = {}) {
  if (!hasUnfinishedWork(p.state())) p.record([], owedJob(p.state()));
  return p.resume(options);
}

/** Resolves once the run has come to this state. Agents in memory take no time, so this only yields. */
export async function until(holds: () => unknown) {
  while (!holds()) await new Promise(setImmediate);
}
