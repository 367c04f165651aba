import { HOW_TO_ASK, needsIn } from '../../prompts/scope';
import type { AgentCall, AgentOutcome } from '../run';
import { questionAtEnd } from './asking';
import { readReply } from './consult';
import { REPORT, type Report } from './replies';

/** A setback is what kept a call from being done. Each kind but `failed` gets one more call. */
export interface Setback {
  kind: 'limit' | 'no-reply' | 'gave-up' | 'failed';
  what: string;
}

/** A writer reports either in a structured reply or in free text. This is all that differs between the two. */
export interface ReportForm {
  schema?(): object;
  /** If a follow-up call fails, the report before it stands. */
  keepsReport?: boolean;
  /** No planner stands behind this writer, so it waits for the answer to its question, and goes on with or without. */
  waitsForAnswer?: boolean;
  read(outcome: AgentOutcome): { report?: Report; setback?: Setback };
  /** Journals of version 1 fix the names of these steps. `keeping` says that the agent was asked what to keep. */
  stepNames(role: string, attempt: number, keeping: boolean): { call: string; commit: string; committed: string };
}

export const STRUCTURED: ReportForm = {
  schema: REPORT.schema,
  read(outcome) {
    const { failure, outOfTools } = outcome;
    const read = readReply(outcome, REPORT);
    const report = 'value' in read ? read.value : undefined;
    if (report?.status.startsWith('DONE')) return { report };
    const what =
      'value' in read
        ? `${read.value.status === 'ESCALATE' ? 'it is beyond the agent: ' : ''}${read.value.summary}`
        : read.problem;
    if (failure?.kind === 'timeout' || failure?.kind === 'tool-budget') return { setback: { kind: 'limit', what } };
    if (outOfTools && !failure)
      return { report, setback: { kind: 'limit', what: `it used up its tool calls. ${what}` } };
    return { report, setback: { kind: report ? 'gave-up' : 'no-reply', what } };
  },
  stepNames: (role, attempt) => ({
    call: `${role}-${attempt}`,
    commit: `commit-${attempt}/git`,
    committed: `commit-${attempt}/made`,
  }),
};

export const FREE_TEXT = freeText('agent', 'commit', (text) => ({
  needs: needsIn(text),
  question: questionAtEnd(text),
}));

/** An agent whose commit was rejected may name another subject for it. */
export const FREE_TEXT_AFTER_REJECTION = freeText('mend', 'commit-again', (text) => ({
  commitSubject: /^Commit subject: *(.+)$/im.exec(text)?.[1],
}));

function freeText(call: string, commit: string, fieldsIn: (text: string) => Partial<Report>): ReportForm {
  return {
    keepsReport: true,
    waitsForAnswer: true,
    read: ({ failure, text }) =>
      failure
        ? { setback: { kind: failure.kind === 'timeout' ? 'limit' : 'failed', what: failure.message } }
        : { report: { status: 'DONE', summary: text, ...fieldsIn(text) } },
    stepNames: (_, attempt, keeping) => ({
      call: [call, `${call}-continued`][attempt - 1] ?? `${call}-${attempt}`,
      commit: keeping ? `${commit}-kept` : commit,
      committed: 'committed',
    }),
  };
}

/** Says how an agent asks for a path outside its scope. One that may write anywhere has no need to. */
export function howToAsk({ schema, role }: Pick<AgentCall, 'schema' | 'role'>): string | undefined {
  return schema ? HOW_TO_ASK.structured : role === 'member' ? HOW_TO_ASK.text : undefined;
}
