import { reviewedRange } from '../../core/journal/review';
import { factsOf, type RunState } from '../../core/journal/state';
import { attemptsOf } from '../../core/reports/attempts';

/** An empty target means the whole run. `round` is 0 for a subject's first version. */
export interface ReviewTarget {
  subject?: string;
  round?: number;
  /** This is an attempt's first version. The old side is what it started from, or else the attempt `against`. */
  attempt?: number;
  against?: number;
}

/** A range is pinned to its commits, and does not move with the run. */
export interface ReviewRange extends ReviewTarget {
  subject: string;
  base: string;
  head: string;
}

type Span = { base?: string | null; head?: string };

/** Returns undefined while nothing is committed for the target. */
export function rangeOf(
  run: RunState,
  { subject = '', round, attempt, against }: ReviewTarget,
): ReviewRange | undefined {
  const { base, head } = attempt ? attemptSpan(run, subject, attempt, against) : spanOf(run, subject, round);
  return base && head && base !== head ? { subject, round, attempt, against, base, head } : undefined;
}

function attemptSpan(run: RunState, subject: string, attempt: number, against: number | undefined): Span {
  const view = attemptsOf(run, subject);
  const commitOf = (number: number): string | undefined => view?.attempts[number - 1]?.commit;
  return { base: against ? commitOf(against) : view?.base, head: commitOf(attempt) };
}

function spanOf(run: RunState, subject: string, round: number | undefined): Span {
  if (round === undefined) {
    if (subject === '') return reviewedRange(run) ?? { base: run.own.since, head: run.head };
    const task = run.tasks.find(({ id }) => id === subject);
    if (task) return task;
  }
  return roundSpan(
    factsOf(run, 'work.committed').filter((fact) => fact.subject === subject && fact.round === (round ?? 0)),
  );
}

/** A round's commits follow on from each other. One that does not is a merge repair, built on other tasks' work. */
export function roundSpan(commits: { base: string; head: string }[]): Span {
  const own = commits.findIndex(({ head }, at) => commits[at + 1]?.base !== head);
  return { base: commits[0]?.base, head: commits[own]?.head };
}

/** Returns the range that shows the same work as it is now, if that has changed. Rounds and attempts are history. */
export function newerThan(run: RunState, { subject, round, attempt, head }: ReviewRange): ReviewRange | undefined {
  if (round !== undefined || attempt) return undefined;
  const own = rangeOf(run, { subject });
  const commits = factsOf(run, 'work.committed').flatMap((fact) => (fact.subject === subject ? fact.head : []));
  const corrected = subject !== '' && own !== undefined && commits.slice(0, -1).includes(own.head);
  // A correction of work that has been merged is only in the whole run's diff.
  const now = corrected ? rangeOf(run, {}) : own;
  return now?.head === head ? undefined : now;
}

/** Lists the whole run, then each task or member. Each is followed by its rounds if it had a fix. */
export function rangesOf(run: RunState): ReviewRange[] {
  const rounds = new Map<string, Set<number>>([['', new Set()]]);
  for (const { id } of [...run.tasks, ...run.members]) rounds.set(id, new Set());
  for (const { subject, round } of factsOf(run, 'work.committed')) rounds.get(subject)?.add(round);
  return [...rounds].flatMap(([subject, numbers]) => {
    const fixed = Math.max(...numbers) > 0;
    return [undefined, ...(fixed ? numbers : [])].flatMap((round) => rangeOf(run, { subject, round }) ?? []);
  });
}

export function subjectTitle(run: RunState, subject: string): string {
  if (subject === '') return run.spec.assignment.title;
  const task = run.tasks.find(({ id }) => id === subject);
  if (task) return task.planned.goal;
  return run.members.find(({ id }) => id === subject)?.name ?? subject;
}

export function roundName(round: number): string {
  return round === 0 ? 'first version' : `fix round ${round}`;
}

export function rangeName({ subject, round, attempt, against }: ReviewRange): string {
  const name = subject || 'Whole run';
  if (attempt) return `${name}, attempt ${against ? `${against} ↔ ${attempt}` : attempt}`;
  return round === undefined ? name : `${name}, ${roundName(round)}`;
}
