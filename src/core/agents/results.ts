import { messageOf } from '../problem';
import type { AgentHost, AgentResult, Failure, RunningAgent } from './driver';

export const STOPPED: Failure = { kind: 'stopped', message: 'The agent was stopped.' };
export const NO_REPLY: Failure = {
  kind: 'no-reply',
  message: 'The agent ended without the structured reply that was asked for.',
};

/** The words in which agents pass on that a service is down, or that the network is. */
export const OUTAGE =
  /overloaded|internal server error|service unavailable|bad gateway|gateway time-?out|(API Error|status|HTTP):? 5\d\d\b|(unable to|cannot) connect to API|connection error|fetch failed|request timed out|\b(ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH)\b/i;

/** A driver never throws: a call that could not start is one that failed. */
export function startOrFail(start: () => RunningAgent): RunningAgent {
  try {
    return start();
  } catch (error) {
    return { result: Promise.resolve(resultOfError(error)), tell: () => false, stop: () => {} };
  }
}

export function resultOfError(error: unknown): AgentResult {
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return {
    failure: { kind: 'error', message: messageOf(error) },
    text: '',
    tokens,
    turns: 0,
    denials: [],
    outOfTools: false,
  };
}

/** The result with each text that the agent wrote redacted, as `recover` would find it. */
export function redactResult(result: AgentResult, host: AgentHost): AgentResult {
  return JSON.parse(JSON.stringify(result), (key, value) =>
    typeof value === 'string' && key !== 'kind' && key !== 'conversation' ? host.redact(value) : value,
  );
}
