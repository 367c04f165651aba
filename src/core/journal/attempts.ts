import type { Role } from '../roles';
import type { AttemptChoice, AttemptEnd, Comparison, Crossing } from './attempt-facts';
import type { Range } from './events';
import type { RunState } from './state';

/** An attempt that has not ended has no `result`. */
export interface Attempt extends Partial<AttemptEnd> {
  number: number;
  agent: string;
  model?: string;
  sameAs?: number;
  /** It had its turn, and ended blocked for this reason. */
  blocked?: string;
  /** This is its work with the fixes of that turn. */
  fixed?: Range;
}

/** A contest is all the attempts at one subject, and what is known of them. */
export interface Contest {
  subject: string;
  base: string;
  command?: string;
  attempts: Attempt[];
  crossings: Crossing[];
  comparisons: Comparison[];
  choice?: AttemptChoice;
}

/** Returns undefined for a subject that has only the usual one attempt. */
export function contestOf({ history }: Pick<RunState, 'history'>, subject: string): Contest | undefined {
  let contest: Contest | undefined;
  const change = (number: number | undefined, to: Partial<Attempt>): unknown =>
    Object.assign(contest?.attempts.find((attempt) => attempt.number === number) ?? {}, to);
  for (const fact of history) {
    if (!('subject' in fact) || fact.subject !== subject) continue;
    switch (fact.kind) {
      case 'attempts.started': {
        // Attempts that did not finish are started again by a later job.
        contest ??= { subject, base: fact.base, command: fact.command, attempts: [], crossings: [], comparisons: [] };
        for (const started of fact.attempts) contest.attempts[started.number - 1] = { ...started };
        break;
      }
      case 'attempt.ended': {
        const { kind: _, subject: __, at: ___, ...end } = fact;
        change(fact.number, end);
        break;
      }
      case 'attempt.repeated':
        change(fact.number, { sameAs: fact.sameAs });
        break;
      case 'attempts.crossed':
        contest?.crossings.push({ code: fact.code, tests: fact.tests, result: fact.result, output: fact.output });
        break;
      case 'attempts.compared':
        contest?.comparisons.push({ between: fact.between, winner: fact.winner, why: fact.why, by: fact.by });
        break;
      case 'attempt.chosen':
        if (contest) contest.choice = { number: fact.number, by: fact.by, why: fact.why };
        change(fact.number, { blocked: undefined });
        break;
      case 'attempt.blocked':
        change(fact.number, { blocked: fact.reason, fixed: { base: fact.base, head: fact.head } });
        break;
      case 'task.reopened':
        change(contest?.choice?.number, { blocked: undefined });
        break;
    }
  }
  return contest;
}

/** Once an attempt has been chosen, whoever writes for its subject goes on with that attempt. */
export function attemptOfCall(
  run: RunState,
  { role, subject, attempt }: { role: Role; subject: string; attempt?: number },
): number | undefined {
  return attempt ?? (['agent', 'implementer', 'fixer'].includes(role) ? chosenAttempt(run, subject) : undefined);
}

/** Returns the number of the attempt whose work is the subject's, if there were several. */
export function chosenAttempt({ history }: Pick<RunState, 'history'>, subject: string): number | undefined {
  const fact = history.findLast((each) => each.kind === 'attempt.chosen' && each.subject === subject);
  return fact?.kind === 'attempt.chosen' ? fact.number : undefined;
}
