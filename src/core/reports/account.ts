import { concernsIn } from '../journal/concerns';
import type { Cause, Fact } from '../journal/events';
import type { Finding, RunState } from '../journal/state';
import { isWithPlanner, openComments } from '../journal/words';

// Beside its findings, these are what a person should know of a run. Every surface takes them from here.

export interface Remark {
  subject: string;
  text: string;
  cause?: Cause;
}

/** The terminal knows a finding by this name, such as `T2/F1`. */
export function findingName({ subject, id }: { subject: string; id?: string }): string {
  return [subject, id].filter(Boolean).join('/');
}

export interface OpenComment extends Finding {
  /** This says in a few words what has become of it so far. */
  standing: 'taken' | 'with the planner' | 'still open';
}

/** Lists what the person has asked for and not yet got. One that is `still open` was tried, and has a `reply`. */
export function commentsOf(run: RunState): OpenComment[] {
  const isWorkedOn = ({ subject }: Finding): boolean =>
    run.calls.some((call) => call.subject === subject && call.status === 'running');
  return openComments(run).map((comment) => {
    if (comment.reply !== undefined && !isWorkedOn(comment)) return { ...comment, standing: 'still open' };
    return { ...comment, reply: undefined, standing: isWithPlanner(run, comment) ? 'with the planner' : 'taken' };
  });
}

/** Lists what the implementers themselves doubted. Work that a new plan replaced is left out. */
export function concernsOf({ tasks }: RunState): Remark[] {
  return tasks
    .filter(({ status }) => status !== 'superseded')
    .flatMap(({ id, report = '' }) => concernsIn(report).map((text) => ({ subject: id, text })));
}

/** Lists the remarks that are a reason for doubt. The ledger has the routine ones too. */
export function notesOf({ history }: RunState): (Remark & { flaky: boolean })[] {
  const isFlaky = (fact?: Fact): boolean => fact?.kind === 'work.checked' && fact.result.flaky;
  return history.flatMap((fact, index) =>
    fact.kind === 'remark.made' && !fact.routine ? { ...fact, flaky: isFlaky(history[index - 1]) } : [],
  );
}
