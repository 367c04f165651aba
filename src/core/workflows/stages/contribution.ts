import { factsOf, type RunState } from '../../journal/state';
import { claimsNoChange } from '../../prompts/no-change';
import { failedBeforePrompt } from '../../prompts/retries';
import type { Brief } from '../../prompts/sections';
import { oneLine } from '../../wording';
import type { AgentCall, Run } from '../run';
import { askForReport, continuing, NO_REPORT } from './consult';
import { owesChange } from './no-change';
import { getCommitted } from './rejection';
import { FREE_TEXT } from './report-forms';
import { type Blocked, conversationOf, newWork, releaseWorktree, takeWorktree } from './work';
import { deniedText, type Written, withRefusals, write } from './write';

/** An agent that reports in free text comes back with this. A blocked one may still have a text and a commit. */
export interface Contribution extends Partial<Blocked> {
  text?: string;
  conversation?: string;
  /** The agent's last commit is here, if it has made any. */
  head?: string;
}

export async function briefOf(run: Run, forReaders: boolean): Promise<Brief> {
  const { assignment: task, constraints, mode } = run.spec;
  const changes = forReaders ? await run.step('changes', ({ target }) => target.recentChanges()) : undefined;
  return { task, constraints, mode, changes };
}

/** Finds the last commit of the subject's own agent. Later fixes do not count, as they go through the merge queue. */
export function lastCommitOf(state: RunState, subject: string): string | undefined {
  return factsOf(state, 'work.committed').findLast((fact) => fact.subject === subject && fact.round === 0)?.head;
}

/** A subject goes on from its own commit while that is unmerged. Otherwise it starts from the run's branch. */
function startOf(state: RunState, subject: string): string | null {
  const last = state.history.findLast(
    (fact) =>
      ((fact.kind === 'work.committed' && fact.round === 0) || fact.kind === 'work.merged') && fact.subject === subject,
  );
  return last?.kind === 'work.committed' ? last.head : (state.head ?? state.spec.base);
}

/**
 * Runs one agent of a unit, solo, squad or legion. A writer works in its own worktree, and its edits are committed
 * even when it fails. `failedBefore` is why an earlier job's attempt failed, which this one goes on from.
 */
export async function contribute(run: Run, first: AgentCall, failedBefore?: string): Promise<Contribution> {
  const { subject } = first;
  const earlier = await run.read('earlier', (state) => ({
    conversation: failedBefore === undefined ? undefined : conversationOf(state, subject),
    head: lastCommitOf(state, subject),
    base: startOf(state, subject),
  }));
  const call = earlier.conversation
    ? continuing(first, earlier.conversation, failedBeforePrompt(failedBefore ?? ''))
    : first;
  if (first.access === 'read' || earlier.base === null) {
    const answer = await askForReport(run, 'agent', call);
    return 'blocked' in answer ? answer : { text: answer.value, conversation: answer.conversation };
  }

  const { skill, assignment } = run.spec;
  const members = skill.formation === 'squad' ? skill.members : undefined;
  const work = newWork({
    subject,
    label: '',
    title: oneLine(assignment.title, 72),
    brief: first.prompt,
    scopes: first.scopes ?? [],
    verify: [],
    base: earlier.base,
    head: earlier.base,
    round: 0,
    attempt: first.attempt,
    rivals: members?.filter(({ id, readonly }) => id !== subject && !readonly).map(({ id }) => id),
  });
  work.head = work.base = (await takeWorktree(run, work)).head;
  const terms = { message: work.title, body: subject && `By ${oneLine(first.name)}.` };
  const firstWritten = await write(run, work, { ...terms, call, form: FREE_TEXT });
  const written = await getCommitted(run, work, first, terms, firstWritten);
  await releaseWorktree(run, work);

  const left = { conversation: work.conversation, head: work.head === work.base ? earlier.head : work.head };
  return 'blocked' in written
    ? { ...written, ...left }
    : { ...left, ...reported(run, written, left.head !== undefined) };
}

/** A writer that changed nothing is blocked if it was refused something, or has nothing to say. */
export function reported(run: Run, { report, denials }: Written, changed: boolean): { text: string; blocked?: string } {
  if (!changed && owesChange(run) && claimsNoChange(report.summary))
    return { text: withRefusals(report.summary, denials) };
  const denied = denials.length > 0 ? `blocked, with no changes made: ${deniedText(denials)}` : undefined;
  const blocked = changed ? undefined : (denied ?? (report.summary.trim() === '' ? NO_REPORT : undefined));
  return { text: report.summary, blocked };
}
