import type { Cause } from '../../journal/events';
import { invalidReplyPrompt, outOfTimePrompt } from '../../prompts/retries';
import type { AgentCall, AgentOutcome, Run } from '../run';
import type { Reply } from './replies';
import type { Blocked } from './work';

export const NO_REPORT = 'it gave no report';

export type Consulted<T> = { value: T; conversation?: string } | Blocked;

/** Returns a call that continues the conversation with a new prompt. */
export function continuing(call: AgentCall, conversation: string | undefined, prompt: string): AgentCall {
  const recap = [call.continues?.recap, call.prompt].filter(Boolean).join('\n\n');
  return { ...call, prompt, continues: { conversation, recap } };
}

export function readReply<T>(outcome: AgentOutcome, reply: Reply<T>): ReturnType<Reply<T>['read']> {
  return outcome.failure ? { problem: outcome.failure.message } : reply.read(outcome.reply);
}

export function causeOf({ failure }: AgentOutcome): Cause | undefined {
  return failure?.kind === 'stopped' ? { kind: 'stopped' } : undefined;
}

export function noteTimeout(run: Run, name: string, subject: string, outcome: AgentOutcome): void {
  if (outcome.failure?.kind === 'timeout')
    run.record(`${name}-timeout`, { kind: 'remark.made', subject, text: 'timeout' });
}

/** Gets a structured reply. One that is missing or invalid is asked for once more, and then counts as none. */
export async function consult<T>(run: Run, name: string, first: AgentCall, reply: Reply<T>): Promise<Consulted<T>> {
  let call: AgentCall = { ...first, schema: reply.schema() };
  for (let step = name; ; step = `${name}-again`) {
    const outcome = await run.agent(step, call);
    const read = readReply(outcome, reply);
    if ('value' in read) return { value: read.value, conversation: outcome.conversation };
    noteTimeout(run, step, call.subject, outcome);
    const cause = causeOf(outcome);
    if (cause) return { blocked: read.problem, cause };
    if (step !== name) return { blocked: `the ${call.role} gave no usable answer: ${read.problem}` };
    // An agent that has tampered with what it judges starts afresh.
    const conversation = outcome.failure?.kind === 'moved' ? undefined : outcome.conversation;
    call = continuing(call, conversation, invalidReplyPrompt(read.problem));
  }
}

/** Gets a reader's report in free text. An agent that runs out of time gets one continuation. */
export async function askForReport(run: Run, name: string, call: AgentCall): Promise<Consulted<string>> {
  let outcome = await run.agent(name, call);
  if (outcome.failure?.kind === 'timeout') {
    const prompt = outOfTimePrompt(outcome.failure.message);
    outcome = await run.agent(`${name}-continued`, continuing(call, outcome.conversation, prompt));
  }
  const { failure, text, conversation } = outcome;
  if (failure) return { blocked: failure.message, cause: causeOf(outcome) };
  return text.trim() === '' ? { blocked: NO_REPORT } : { value: text, conversation };
}
