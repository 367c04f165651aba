import type { Denial } from '../../agents/driver';
import { GO_ON_PROMPT, secondAttemptPrompt } from '../../prompts/building';
import { invalidReplyPrompt, outOfTimePrompt } from '../../prompts/retries';
import { outOfScopePrompt, widenedPrompt } from '../../prompts/scope';
import { compose, labelled } from '../../prompts/sections';
import { shellLine } from '../../shell/syntax';
import { oneLine } from '../../wording';
import { unlessPast } from '../new-turn';
import type { AgentCall, Run } from '../run';
import { asking, questionFor, questionIn } from './asking';
import { causeOf, continuing, noteTimeout } from './consult';
import type { Report } from './replies';
import { howToAsk, type ReportForm, type Setback, STRUCTURED } from './report-forms';
import { causeOfRefusals, type Refusal, widen } from './widen';
import { type Blocked, callOn, takeWorktree, type Work } from './work';

/** One piece of writing may come back for more paths this often. */
const MAX_WIDENINGS = 6;
const MAX_QUESTIONS = 3;

export interface CommitTerms {
  /** The commit has this subject and body, unless the agent's report names a subject. */
  message: string;
  body?: string;
  /** These files conflict in the merge that the agent is to finish. */
  conflicts?: string[];
  /** A person may have committed in the worktree, and no agent has worked there since. */
  keepCommits?: boolean;
}

export interface Writing extends CommitTerms {
  call: Pick<AgentCall, 'role' | 'prompt'> & Partial<AgentCall>;
  form?: ReportForm;
  /** The agent is not offered a wider scope. */
  asksNothing?: boolean;
  /** The agent was told that ESCALATE hands its work to the planner. */
  mayEscalate?: boolean;
}

export interface Written {
  report: Report;
  denials: Denial[];
  /** The commit was rejected for this reason, and the edits are still in the worktree. */
  rejected?: string;
}

/** Has an agent write, and commits what it wrote, even where it ends up blocked. Every formation writes through this. */
export async function write(run: Run, work: Work, writing: Writing): Promise<Written | Blocked> {
  const { call: given, form = STRUCTURED, conflicts } = writing;
  const { role } = given;
  await takeWorktree(run, work);
  // The file is outside the worktree, so an agent with no sandbox would need a person's permission to read it.
  const readsOutput = work.check?.outputFile ? [shellLine(['cat', work.check.outputFile])] : [];
  const first = (): AgentCall => ({
    ...callOn(work, role),
    ...given,
    access: 'write',
    scopes: work.scopes,
    commands: [...work.verify, ...readsOutput],
    schema: form.schema?.(),
  });
  const asks = writing.asksNothing ? undefined : howToAsk(first());
  const setbacks = new Set<Setback['kind']>();
  const refused: Refusal[] = [];
  const asked = new Set<string>();
  let widenings = 0;
  let questions = 0;
  let askedToKeep = false;
  let earlier: Written | undefined;

  for (let call = first(), attempt = 1; ; attempt++) {
    const names = form.stepNames(role, attempt, askedToKeep);
    const outcome = await run.agent(names.call, call);
    noteTimeout(run, names.call, work.subject, outcome);
    if (role !== 'fixer' && role !== 'resolver') work.conversation = outcome.conversation ?? work.conversation;
    let { report, setback, denials } = { ...form.read(outcome), denials: outcome.denials };
    const isFinal = setback && (setback.kind === 'failed' || setbacks.has(setback.kind));
    if (isFinal && earlier && !causeOf(outcome)) [{ report, denials }, setback] = [earlier, undefined];
    if (report && form.keepsReport) earlier = { report, denials };
    const goOn = (prompt: string): AgentCall => ({
      ...continuing(call, outcome.conversation, prompt),
      commit: work.head,
    });
    // A follow-up is a new request, so it gets a continuation of its own.
    const followUp = (prompt: string): AgentCall => {
      setbacks.delete('limit');
      return goOn(prompt);
    };
    const terms = report?.commitSubject ? { ...writing, message: report.commitSubject, body: undefined } : writing;

    // A reply often repeats the needs of the one before.
    const needs = report?.needs?.filter(({ path }) => asks && !asked.has(path)) ?? [];
    if (needs.length > 0 && widenings++ < MAX_WIDENINGS) {
      for (const { path } of needs) asked.add(path);
      const widened = await widen(run.nested(`${names.call}-needs`), work, needs, { merging: conflicts !== undefined });
      refused.push(...widened.refused);
      for (const path of widened.inPart) asked.delete(path);
      // Work that is done, and only wanted to keep what it had changed, needs no further call.
      if (setback || widened.toWrite || widened.refused.length > 0) {
        call = followUp(widenedPrompt(widened));
        continue;
      }
    }
    const awaited = form.waitsForAnswer ? report?.question : work.waitsForAnswer && !conflicts && questionIn(report);
    if (awaited) {
      const draft = questionFor(work.subject, awaited, work.attempt);
      // A report that only asks must never stand for finished work.
      earlier = undefined;
      if (questions++ < MAX_QUESTIONS) {
        await run.step(`${names.call}-answer`, ({ askForAWhile }) => askForAWhile(draft));
        call = followUp(GO_ON_PROMPT);
        continue;
      }
      await commit(run, names, work, terms);
      return asking(work.subject, awaited);
    }
    if (report && !setback) {
      const { rejected, outside } = await commit(run, names, work, terms, asks !== undefined && !askedToKeep);
      if (outside && asks) {
        askedToKeep = true;
        call = followUp(outOfScopePrompt(outside, asks));
        continue;
      }
      if (role !== 'implementer' || rejected || work.head !== work.base) return { report, denials, rejected };
      const mayClaim = denials.length + refused.length === 0 && !setbacks.has('gave-up');
      const next = form.stepNames(role, attempt + 1, askedToKeep).call;
      if (report.status === 'DONE_WITHOUT_CHANGE' || (mayClaim && (await mayOnlyCheck(run, work, next))))
        return { report: { ...report, summary: withRefusals(report.summary, denials) }, denials };
      const what = `no changes made${denials.length > 0 ? `: ${deniedText(denials)}` : ''}`;
      setback = { kind: 'gave-up', what: `${what}. It replied ${report.status}: ${report.summary}` };
      if (setbacks.has(setback.kind)) return { blocked: setback.what };
    }
    const { kind, what } = setback as Setback;
    // A second attempt would be refused the same paths.
    const lacking = kind === 'gave-up' ? refused : [];
    const escalated = kind === 'gave-up' && writing.mayEscalate && report?.status === 'ESCALATE';
    const question = kind === 'gave-up' && lacking.length === 0 && !conflicts ? questionIn(report) : undefined;
    // Where no one could answer, a second agent looks for a way without the answer.
    const next = form.stepNames(role, attempt + 1, askedToKeep).call;
    const isAsked =
      question && !isFinal && (await unlessPast(run, `${names.call}-asks`, next, (world) => world.mayBeAnswered));
    if (causeOf(outcome) || isFinal || lacking.length > 0 || escalated || isAsked) {
      // A merge that is half resolved must not be committed.
      if (conflicts) work.uncommitted = true;
      else await commit(run, names, work, terms);
      if (escalated) return { blocked: what, escalated };
      if (question) return asking(work.subject, question);
      const blocked = [...lacking.map(({ path, reason }) => `it needs ${path} (${reason})`), what].join('\n');
      return { blocked, cause: causeOf(outcome) ?? causeOfRefusals(run, work.subject, lacking) };
    }
    setbacks.add(kind);
    if (kind === 'gave-up') {
      const prompt = secondAttemptPrompt(compose(given.continues?.recap, given.prompt), what);
      call = { ...first(), continues: undefined, escalate: true, prompt };
    } else if (kind === 'no-reply') call = { ...goOn(invalidReplyPrompt(what)), escalate: true };
    else call = goOn(outOfTimePrompt(what));
  }
}

/**
 * A task that names no file to write may only ask for a check, so its DONE with no edit is a claim for a reviewer to
 * judge. A run of version 1 may have begun its `next` attempt instead.
 */
async function mayOnlyCheck(run: Run, { scopes, verify }: Work, next: string): Promise<boolean> {
  if (verify.length === 0 || scopes.some(({ writable }) => writable.length > 0)) return false;
  const suffix = '-spared';
  return run.step(next + suffix, ({ state, key }) => !state.calls.some((call) => call.key + suffix === key));
}

/** With `askFirst`, changes `outside` the scope keep the commit from being made, so that the agent can ask for them. */
export async function commit(
  run: Run,
  names: { commit: string; committed: string },
  work: Work,
  { message: title, body, conflicts = [], keepCommits }: CommitTerms,
  askFirst = false,
): Promise<{ rejected?: string; outside?: string[] }> {
  const worktree = await takeWorktree(run, work);
  const { subject, scopes, head: parent, round } = work;
  const request = { subject, parent, scopes, conflicts, askFirst, message: compose(oneLine(title, 100), body) };
  const result = await run.step(names.commit, ({ commits, key }) =>
    commits.commit(key, worktree, { ...request, keepCommits }),
  );
  work.rejection = result.kind === 'rejected' ? result.output : undefined;
  work.uncommitted = result.kind === 'rejected' || result.kind === 'outside';
  if (result.kind === 'committed') {
    work.head = result.head;
    run.record(names.committed, { kind: 'work.committed', subject, round, base: parent, head: result.head });
  }
  if (result.kind === 'outside') return { outside: result.paths };
  return result.kind === 'rejected' ? { rejected: result.output } : {};
}

/** A refused call may be the real reason why a writer changed nothing, so its reviewer is told. */
export function withRefusals(report: string, denials: Denial[]): string {
  const calls = denials.slice(0, 10).map(({ tool, detail }) => `${tool}: ${oneLine(detail, 200)}`);
  return compose(report, labelled('Muster refused these tool calls', calls));
}

export function deniedText(denials: Denial[]): string {
  const [first] = denials;
  return first ? `${first.tool} was denied (${oneLine(first.detail)}): ${oneLine(first.reason, 300)}` : '';
}
