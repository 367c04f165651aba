import { join } from 'node:path';
import { digest } from '../digest';
import type { RunPaths } from '../journal/paths';
import { factsOf, type RunState } from '../journal/state';
import { holderOf } from '../locks/lock';
import { byHandReport } from '../prompts/by-hand';
import type { AgentCall, AgentOutcome } from '../workflows/run';
import type { RunContext } from './context';

// A person can take an agent's step over. The journal says that they have, and a lock says that they are still there.

const POLL_MS = 100;

export function takeoverLock({ dir }: RunPaths, key: string): string {
  return join(dir, 'takeover', digest(key));
}

/** Returns once no person has the step. If their process has died, the agent goes on with their edits in place. */
export async function waitForPerson(
  { state, paths, journal, halt }: Pick<RunContext, 'state' | 'paths' | 'journal' | 'halt'>,
  key: string,
  { subject }: AgentCall,
): Promise<void> {
  while (state.takenOver.has(key)) {
    if (holderOf(takeoverLock(paths, key))) await halt.sleepUntil(Date.now() + POLL_MS);
    else journal.append({ type: 'facts.recorded', facts: [{ kind: 'agent.returned', key, subject, paths: [] }] });
  }
}

/** What a person has changed and left ends the step, as if the agent had said that it was done. */
export function outcomeByHand(state: RunState, key: string, { schema }: AgentCall): AgentOutcome | undefined {
  const paths = factsOf(state, 'agent.returned').flatMap((fact) => (fact.key === key ? fact.paths : []));
  if (paths.length === 0) return undefined;
  const text = byHandReport(paths);
  const conversation = state.calls.findLast((call) => call.key === key && call.resumable !== false)?.conversation;
  return { text, reply: schema && { status: 'DONE', summary: text }, conversation, denials: [], outOfTools: false };
}
