import type { Failure, FailureKind } from '../driver';
import { amountOf, type Json, textOf } from '../json';
import { OUTAGE } from '../results';

const BY_ERROR = new Map<string, FailureKind>([
  ['authentication_failed', 'sign-in'],
  ['oauth_org_not_allowed', 'sign-in'],
  ['verification_required', 'sign-in'],
  ['cloud_credential_error', 'sign-in'],
  ['account_on_hold', 'billing'],
  ['billing_error', 'billing'],
  ['rate_limit', 'usage-limit'],
  ['server_error', 'outage'],
  ['overloaded', 'outage'],
  ['error_max_budget_usd', 'budget'],
  ['error_max_structured_output_retries', 'no-reply'],
  ['resume_target_not_found', 'lost-conversation'],
  ['gateway_signin_required', 'sign-in'],
]);
const BY_STATUS: Record<number, FailureKind> = { 401: 'sign-in', 402: 'billing', 403: 'sign-in', 429: 'usage-limit' };
/** Wrappers and start-up errors give only a message, which these patterns classify. */
const BY_WORDS: [RegExp, FailureKind][] = [
  [/no conversation found/i, 'lost-conversation'],
  [/not logged in|run \/login|invalid api key|oauth token (has )?(expired|revoked)|API Error: 40[13]\b/i, 'sign-in'],
  [/credit balance is too low/i, 'billing'],
  [/usage limit reached|hit your (\w+ )?limit|API Error: 429\b/i, 'usage-limit'],
  [OUTAGE, 'outage'],
];
const ADVICE: Partial<Record<FailureKind, string>> = {
  'sign-in': 'Sign in with "claude auth login" or in Claude Code\'s editor extension, or correct the API key.',
  billing: "Check the account's credit and billing.",
};

export interface Evidence {
  message: string;
  /** Holds the CLI's names for what went wrong. */
  errors?: string[];
  status?: number;
  /** Holds the last `rate_limit_info`, if it said that requests are rejected. */
  limit?: Json;
}

export function classify({ message, errors = [], status, limit }: Evidence): Failure {
  const kind =
    errors.map((error) => BY_ERROR.get(error)).find(Boolean) ??
    BY_STATUS[status ?? 0] ??
    (status !== undefined && (status >= 500 || status === 408) ? 'outage' : undefined) ??
    BY_WORDS.find(([words]) => words.test(message))?.[1] ??
    (limit && status === undefined ? 'usage-limit' : 'error');
  const failure = { kind, message: ADVICE[kind] ? `${message.replace(/[.\s]+$/, '')}. ${ADVICE[kind]}` : message };
  const seconds = amountOf(limit?.resetsAt) ?? Number(/\|(\d{10})\b/.exec(message)?.[1]);
  return kind === 'usage-limit' && seconds > 0 ? { ...failure, resetsAt: seconds * 1000 } : failure;
}

/** An API error arrives with the subtype `success`, so `is_error` decides. */
export function failureOfResult(result: Json, apiError: string, limit: Json | undefined): Failure | undefined {
  const subtype = textOf(result.subtype);
  if (!result.is_error && !subtype.startsWith('error')) return undefined;
  const listed = Array.isArray(result.errors) ? result.errors.map(textOf).join('\n') : '';
  return classify({
    message: textOf(result.result) || listed || `The agent failed (${textOf(result.terminal_reason) || subtype}).`,
    errors: [textOf(result.startup_failure_reason), subtype, apiError],
    status: amountOf(result.api_error_status),
    limit,
  });
}
