import type { Denial } from '../agents/driver';
import { factsOf, type RunState } from '../journal/state';
import { failedBeforePrompt, rejectedPrompt } from '../prompts/retries';
import { HOW_TO_ASK, keepPrompt, needsIn, widenedPrompt } from '../prompts/scope';
import { type Brief, compose } from '../prompts/sections';
import { oneLine } from '../wording';
import { continuing, type Heard, hear } from './consult';
import type { AgentCall, Run } from './run';
import { MAX_WIDENINGS, type Refusal, widen } from './widen';

/**
 * What one free-text agent came back with. `head` is its last commit, if it has made any. One that is blocked still has
 * its `text`, which says by what.
 */
export type Contribution = Heard & { head?: string; text?: string };

const REWORD =
  'If it is the commit message that was rejected, end with a line "Commit subject: " and a subject that would pass.';

export async function briefOf(run: Run, forReaders: boolean): Promise<Brief> {
  const { assignment: task, constraints, mode } = run.spec;
  const changes = forReaders ? await run.step('changes', ({ branch }) => branch.recentChanges()) : undefined;
  return { task, constraints, mode, changes };
}

/** Of the subject's own agent. A correction reaches the branch through the merge queue or not at all. */
export function lastCommitOf(state: RunState, subject: string): string | undefined {
  return factsOf(state, 'work.committed').findLast((fact) => fact.subject === subject && fact.round === 0)?.head;
}

/** A subject goes on from its own commit while that is unmerged, and else from the branch, where a person may have added. */
function startOf(state: RunState, subject: string): string | null {
  const last = state.history.findLast(
    (fact) =>
      ((fact.kind === 'work.committed' && fact.round === 0) || fact.kind === 'work.merged') && fact.subject === subject,
  );
  return last?.kind === 'work.committed' ? last.head : (state.head ?? state.spec.base);
}

/** The conversation in which a subject's own agent last worked. */
export function conversationOf(state: RunState, subject: string): string | undefined {
  const roles = ['agent', 'member', 'lead', 'implementer', 'fixer'];
  return state.calls.findLast((call) => call.subject === subject && call.resumable && roles.includes(call.role))
    ?.conversation;
}

export function deniedText(denials: Denial[]): string {
  const [first] = denials;
  return first ? `${first.tool} was denied (${oneLine(first.detail)}): ${oneLine(first.reason, 300)}` : '';
}

/**
 * One agent's part in a unit, solo, squad or legion. A writer works in its own worktree, and its edits are committed
 * even when it fails. `failedBefore` is why an earlier job's attempt failed, which this one goes on from.
 */
export async function contribute(run: Run, first: AgentCall, failedBefore?: string): Promise<Contribution> {
  const { subject } = first;
  const earlier = await run.look('earlier', (state) => ({
    conversation: failedBefore === undefined ? undefined : conversationOf(state, subject),
    head: lastCommitOf(state, subject),
    base: startOf(state, subject),
  }));
  const opening = (call: AgentCall): AgentCall =>
    earlier.conversation ? continuing(call, earlier.conversation, failedBeforePrompt(failedBefore ?? '')) : call;
  if (first.access === 'read' || earlier.base === null) return hear(run, 'agent', opening(first));

  const workspace = await run.lease('lease', `work-${subject}`, earlier.base);
  const call = { ...first, place: { workspace, commit: workspace.head } };
  const title = oneLine(run.spec.assignment.title, 72);
  const message = subject ? `${title}\n\nBy ${oneLine(first.name)}.` : title;
  const request = { subject, parent: workspace.head, message, scopes: first.scopes ?? [], conflicts: [] };

  let heard = await hear(run, 'agent', opening(call));
  const asker = { subject, scopes: request.scopes, verify: [], dir: workspace.dir, head: workspace.head };
  const asked = new Set<string>();
  /** A reply that fails leaves the report before it standing. */
  const tell = async (name: string, prompt: string): Promise<void> => {
    const next = await hear(run, name, continuing(call, heard.conversation, prompt));
    if (next.ok) heard = next;
  };
  const meetNeeds = async (name: string): Promise<void> => {
    for (let times = 1; times <= MAX_WIDENINGS && heard.ok && first.role === 'member'; times++) {
      const needs = needsIn(heard.text).filter(({ path }) => !asked.has(path));
      if (needs.length === 0) return;
      for (const { path } of needs) asked.add(path);
      const scope = run.scope(`${name}-${times}`);
      const widened = await widen(scope, asker, needs, { claim: (paths) => claimInSquad(scope, subject, paths) });
      if (widened.toWrite || widened.refused.length > 0) await tell(`${name}-${times}/agent`, widenedPrompt(widened));
    }
  };

  await meetNeeds('needs');
  const askFirst = heard.ok && first.role === 'member';
  let commit = await run.step('commit', ({ bench, key }) => bench.commit(key, workspace, { ...request, askFirst }));
  if (commit.kind === 'outside') {
    await tell('keep', keepPrompt(commit.paths, HOW_TO_ASK.text));
    await meetNeeds('kept');
    commit = await run.step('commit-kept', ({ bench, key }) => bench.commit(key, workspace, request));
  }
  if (commit.kind === 'rejected') {
    if (heard.ok) {
      const prompt = compose(rejectedPrompt(commit.output), REWORD);
      const mended = await hear(run, 'mend', continuing(call, heard.conversation, prompt));
      if (mended.ok) heard = mended;
      request.message = (mended.ok && /^Commit subject: *(.+)$/im.exec(mended.text)?.[1]) || message;
    }
    commit = await run.step('commit-again', async ({ bench, key }) => {
      const result = await bench.commit(key, workspace, request);
      if (result.kind === 'rejected') throw new Error(`${result.output}\nThe edits are kept in ${workspace.dir}.`);
      return result;
    });
  }
  await run.release('release', workspace);

  const head = commit.kind === 'committed' ? commit.head : earlier.head;
  if (commit.kind === 'committed') {
    run.record('committed', { kind: 'work.committed', subject, round: 0, base: workspace.head, head: commit.head });
  }
  if (heard.ok && !head && heard.denials.length > 0) {
    return { ...heard, ok: false, reason: `blocked, with no changes made: ${deniedText(heard.denials)}` };
  }
  if (heard.ok && !head && heard.text.trim() === '') return { ...heard, ok: false, reason: 'it gave no report' };
  return { ...heard, head };
}

/** A squad's members are merged with no resolver, so a path goes to one of them only. */
function claimInSquad(run: Run, subject: string, paths: string[]): Promise<Refusal[]> {
  const { skill } = run.spec;
  const writers = skill.formation === 'squad' ? skill.members.filter(({ readonly }) => !readonly) : [];
  return run.step('claim', ({ state, scopeRequests }) => {
    const others = state.members.filter(({ id }) => id !== subject && writers.some((writer) => writer.id === id));
    return paths.flatMap((path) => {
      const owner = scopeRequests.claim(subject, path, others);
      return owner ? [{ path, reason: `it belongs to ${owner}` }] : [];
    });
  });
}
