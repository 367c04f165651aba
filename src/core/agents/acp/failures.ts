import type { InitializeResponse } from '@agentclientprotocol/sdk';
import { messageOf } from '../../problem';
import { recipeOf } from '../../settings/recipes';
import type { AgentDefinition } from '../../settings/settings';
import type { Failure, FailureKind } from '../driver';
import { objectOf, textOf } from '../json';
import { OUTAGE } from '../results';

/**
 * The protocol has an error code only for sign-in. Gemini CLI gives the HTTP status as the code, but also gives 500 for
 * any fault of its own, which waiting would not mend.
 */
const BY_CODE: [RegExp, FailureKind][] = [
  [/^(-32000|40[13])$/, 'sign-in'],
  [/^402$/, 'billing'],
  [/^429$/, 'usage-limit'],
  [/^5(?!00)\d\d$/, 'outage'],
];
/** Other failures are recognised by the provider's message. */
const BY_WORDS: [RegExp, FailureKind][] = [
  [/credit balance|insufficient[ _](quota|credits?|funds)|payment required|error: 402\b/i, 'billing'],
  [/\b429\b|(rate|usage)[ _-]?limit|too many requests|quota exceeded|resource_exhausted/i, 'usage-limit'],
  [
    /\b40[13]\b|unauthori[sz]ed|authentication|not (logged|signed) in|(invalid|incorrect|missing) (x-)?api[ -]key|api key (not valid|expired)/i,
    'sign-in',
  ],
  [OUTAGE, 'outage'],
  [/"code\\*": ?5\d\d\b|server had an error|internal error (has occurred|encountered)/i, 'outage'],
  [/error: 5\d\d\b|high demand|stream disconnected|could not connect|failed native model HTTP request/i, 'outage'],
];

export function kindOf(message: string): FailureKind | undefined {
  return BY_WORDS.find(([words]) => words.test(message))?.[1];
}

/** Classifies an agent's error. An error that is not recognised gets the kind `otherwise`. */
export function failureOf(
  error: unknown,
  program: AgentDefinition,
  agent: InitializeResponse | undefined,
  otherwise: FailureKind = 'error',
): Failure {
  const { code, data } = objectOf(error);
  const details = textOf(data) || textOf(objectOf(data).details) || textOf(objectOf(data).message);
  const message = details ? `${messageOf(error)}: ${details}` : messageOf(error);
  const kind = BY_CODE.find(([codes]) => codes.test(String(code)))?.[1] ?? kindOf(message) ?? otherwise;
  if (kind !== 'sign-in') return { kind, message };
  const method = agent?.authMethods?.[0];
  const own = `Sign in to the agent${method ? `: ${method.description ?? method.name}` : '.'}`;
  const recipe = recipeOf(program);
  return { kind, message: `${message.replace(/\.$/, '')}. ${recipe ? `To sign in, ${recipe.signIn}.` : own}` };
}
