import { messageOf } from '../problem';
import type { AgentHost, AgentResult, Failure, RunningAgent } from './driver';

export const STOPPED: Failure = { kind: 'stopped', message: 'The agent was stopped.' };
export const NO_REPLY: Failure = {
  kind: 'no-reply',
  message: 'The agent ended without the structured reply that was asked for.',
};

/** Matches the messages with which agents report that a service or the network is down. */
export const OUTAGE =
  /overloaded|internal server error|service unavailable|bad gateway|gateway time-?out|(API Error|status|HTTP):? 5\d\d\b|(unable to|cannot) connect to API|connection error|fetch failed|request timed out|\b(ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH)\b/i;

/** A driver never throws, so a call that cannot start gets a failed result. */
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

/** Redacts each text that the agent wrote, so that the result equals the one that `recover` would return. */
export function redactResult(result: AgentResult, host: AgentHost): AgentResult {
  return JSON.parse(JSON.stringify(result), (key, value) =>
    typeof value === 'string' && key !== 'kind' && key !== 'conversation' ? host.redact(value) : value,
  );
}
