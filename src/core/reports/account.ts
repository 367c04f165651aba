import { concernsIn } from '../journal/concerns';
import type { Cause, Fact } from '../journal/events';
import type { RunState } from '../journal/state';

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
