import { secondAttemptPrompt } from '../../prompts/building';
import { againPrompt, outOfTimePrompt, redText } from '../../prompts/retries';
import { HOW_TO_ASK, keepPrompt, widenedPrompt } from '../../prompts/scope';
import { compose } from '../../prompts/sections';
import { oneLine } from '../../wording';
import { continuing, noteTimeout, readReply } from '../consult';
import { deniedText } from '../contribution';
import { checkFacts } from '../integration';
import { REPORT, type Report } from '../replies';
import { reportText } from '../report-texts';
import type { AgentCall, AgentOutcome, Run, Workspace } from '../run';
import { MAX_WIDENINGS, type Refusal, refusalText } from '../widen';
import { widenWork } from './task-scope';
import { type Blocked, callOn, takeWorkspace, type Work } from './work';

export interface Writing extends Pick<AgentCall, 'prompt' | 'continues' | 'toolBudget' | 'escalate'> {
  role: 'implementer' | 'fixer' | 'resolver';
  message: string;
  conflicts?: string[];
}

export interface Written {
  report: Report;
  /** Why the commit was refused. */
  rejected?: string;
}

/** What kept a call from being done. Each kind gets one more call. */
interface Setback {
  kind: 'limit' | 'no-reply' | 'gave-up';
  what: string;
}

/** Has an agent write, and commits what it wrote, even where it ends up blocked. */
export async function write(
  run: Run,
  work: Work,
  { role, message, conflicts, ...words }: Writing,
): Promise<Written | Blocked> {
  const workspace = await takeWorkspace(run, work);
  const first = (): AgentCall => ({
    ...callOn(work, role),
    ...words,
    access: 'write',
    scopes: work.scopes,
    commands: work.verify,
    schema: REPORT.schema(),
  });
  const setbacks = new Set<Setback['kind']>();
  const refused: Refusal[] = [];
  const asked = new Set<string>();
  let widenings = 0;
  let askedToKeep = false;

  for (let call = first(), attempt = 1; ; attempt++) {
    const outcome = await run.agent(`${role}-${attempt}`, call);
    noteTimeout(run, `${role}-${attempt}`, work.subject, outcome);
    if (role === 'implementer') work.conversation = outcome.conversation ?? work.conversation;
    const read = readReply(outcome, REPORT);
    const report = 'value' in read ? read.value : undefined;
    const goOn = (prompt: string): AgentCall => ({
      ...continuing(call, outcome.conversation, prompt),
      ...callOn(work, role),
    });
    const save = (askFirst = false): Promise<Saved> => {
      const title = report?.commitSubject || message;
      return commit(run.scope(`commit-${attempt}`), work, workspace, { title, conflicts: conflicts ?? [], askFirst });
    };
    let setback = setbackOf(outcome, read);

    // A reply often repeats the needs of the one before.
    const needs = report?.needs?.filter(({ path }) => !asked.has(path)) ?? [];
    if (needs.length > 0 && widenings++ < MAX_WIDENINGS) {
      for (const { path } of needs) asked.add(path);
      const widened = await widenWork(run.scope(`needs-${attempt}`), work, needs, { merging: conflicts !== undefined });
      refused.push(...widened.refused);
      for (const path of widened.inPart) asked.delete(path);
      // Work that is done, and only wanted to keep what it had changed, has nothing more to hear.
      if (setback || widened.toWrite || widened.refused.length > 0) {
        call = goOn(widenedPrompt(widened));
        continue;
      }
    }
    if (report && !setback) {
      const { rejected, outside } = await save(!askedToKeep);
      if (outside) {
        askedToKeep = true;
        call = goOn(keepPrompt(outside, HOW_TO_ASK.structured));
        continue;
      }
      if (role !== 'implementer' || rejected || work.head !== work.base) return { report, rejected };
      const what = `no changes made${outcome.denials.length > 0 ? `: ${deniedText(outcome.denials)}` : ''}`;
      setback = { kind: 'gave-up', what: `${what}. It replied ${report.status}: ${report.summary}` };
      if (setbacks.has(setback.kind)) return { blocked: setback.what };
    }
    const { kind, what } = setback as Setback;
    // A second attempt would be refused the same paths.
    const lacking = kind === 'gave-up' ? refused.map((refusal) => refusalText(run, work.subject, refusal)) : [];
    if (outcome.failure?.kind === 'stopped' || setbacks.has(kind) || lacking.length > 0) {
      // Half a merge is no commit.
      if (conflicts) work.uncommitted = true;
      else await save();
      return { blocked: [...lacking.map((text) => `it needs ${text}`), what].join('\n') };
    }
    setbacks.add(kind);
    call =
      kind === 'gave-up'
        ? {
            ...first(),
            continues: undefined,
            escalate: true,
            prompt: secondAttemptPrompt(compose(words.continues?.recap, words.prompt), what),
          }
        : {
            ...goOn(kind === 'limit' ? outOfTimePrompt(what) : againPrompt(what)),
            escalate: call.escalate || kind === 'no-reply',
          };
  }
}

function setbackOf({ failure, outOfTools }: AgentOutcome, read: ReturnType<typeof REPORT.read>): Setback | undefined {
  if ('value' in read && read.value.status.startsWith('DONE')) return undefined;
  if (failure?.kind === 'timeout' || failure?.kind === 'tool-budget') return { kind: 'limit', what: failure.message };
  const what = 'value' in read ? `${read.value.status}: ${read.value.summary}` : read.problem;
  if (outOfTools && !failure) return { kind: 'limit', what: `it used up its tool calls. ${what}` };
  return { kind: 'value' in read ? 'gave-up' : 'no-reply', what };
}

interface Saved {
  /** Why the commit was refused. */
  rejected?: string;
  /** With `askFirst`, the changes outside the scope that have kept it from being made. */
  outside?: string[];
}

async function commit(
  run: Run,
  work: Work,
  workspace: Workspace,
  { title, ...terms }: { title: string; conflicts: string[]; askFirst: boolean },
): Promise<Saved> {
  const { subject, scopes, head: parent, round } = work;
  const request = { subject, parent, scopes, ...terms, message: oneLine(title, 100) };
  const result = await run.step('git', ({ bench, key }) => bench.commit(key, workspace, request));
  work.uncommitted = result.kind === 'rejected' || result.kind === 'outside';
  if (result.kind === 'committed') {
    work.head = result.head;
    run.record('made', { kind: 'work.committed', subject, round, base: parent, head: result.head });
  }
  return result.kind === 'outside'
    ? { outside: result.paths }
    : { rejected: 'output' in result ? result.output : undefined };
}

export function fileReport(run: Run, work: Work, report: Report): void {
  work.report = reportText(report);
  run.record('report', { kind: 'report.written', name: `${work.label}-report.md`, text: work.report });
}

/** Muster's own run of the tests. Gives what is red, which a refused commit also is. */
export async function verify(
  run: Run,
  work: Work,
  { rejected }: Pick<Written, 'rejected'>,
): Promise<string | undefined> {
  const { subject, head: commit, workspace, round } = work;
  if (rejected) {
    run.record('rejected', { kind: 'remark.made', subject, text: `commit refused: ${oneLine(rejected, 300)}` });
    return rejected;
  }
  work.check = await run.step('verify', ({ bench, packages }) => {
    // Most work is green, so what its reviewer reads is made while the tests run.
    packages.prepare(subject, work.reviewed ?? work.base, commit);
    return bench.check({ commit, workspace }, work.verify);
  });
  run.record('verified', ...checkFacts(subject, round, 'work', work.check));
  return work.check?.green === false ? redText(work.check) : undefined;
}
