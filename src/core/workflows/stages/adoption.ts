import type { AttemptChoice } from '../../journal/attempt-facts';
import type { Attempt, Contest } from '../../journal/attempts';
import type { Fact, Range } from '../../journal/events';
import type { Finding, RunState } from '../../journal/state';
import type { AgentCall, Run } from '../run';
import { labelOf } from './work';

// An attempt is kept apart from its subject's work until it is chosen. This file has what changes at that point.

export function attemptIn({ attempts }: Contest, number: number): Attempt {
  return attempts[number - 1] as Attempt;
}

/** Returns an attempt's work as it last stood. */
export function rangeOfAttempt(contest: Contest, number: number): Range {
  const { fixed, head = contest.base } = attemptIn(contest, number);
  return fixed ?? { base: contest.base, head };
}

/** Returns the facts that make an attempt the work of a subject that has not been merged. */
export function adoptionFacts(state: RunState, contest: Contest, choice: AttemptChoice): Fact[] {
  const { subject } = contest;
  const { base, head } = rangeOfAttempt(contest, choice.number);
  const { report: text = '' } = attemptIn(contest, choice.number);
  return [
    ...outdated(reviewersFindings(state, subject), `Attempt ${choice.number} has replaced that work.`),
    { kind: 'attempt.chosen', subject, ...choice, base, head: head === base ? undefined : head },
    ...(head === base ? [] : [{ kind: 'work.committed' as const, subject, round: 0, base, head }]),
    { kind: 'report.written', name: subject ? `${labelOf(subject)}-report.md` : 'report.md', text },
  ];
}

/** Lists what reviewers still hold against a subject. A person's comment is not among it, as it holds for any attempt. */
export function reviewersFindings({ findings }: RunState, subject: string): Finding[] {
  return findings.filter(
    (finding) => finding.subject === subject && finding.by !== 'person' && /^(open|deferred)$/.test(finding.state),
  );
}

export function outdated(findings: Pick<Finding, 'subject' | 'id'>[], evidence: string): Fact[] {
  return findings.map(({ subject, id }) => ({ kind: 'finding.settled', subject, id, state: 'addressed', evidence }));
}

/** Returns the same run, with each of its calls and each batch of its facts changed on the way. */
export function filtered(run: Run, call: (call: AgentCall) => AgentCall, facts = (given: Fact[]) => given): Run {
  return {
    ...run,
    nested: (name) => filtered(run.nested(name), call, facts),
    agent: (name, given) => run.agent(name, call(given)),
    record: (name, ...given) => run.record(name, ...facts(given)),
  };
}
