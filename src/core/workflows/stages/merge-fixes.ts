import type { Fact } from '../../journal/events';
import type { Run } from '../run';
import { mergeAlone, mergeBatch } from './merge-queue';
import type { Blocked, Work } from './work';

/**
 * Merges fixes that were made on `start`, the head of the run's branch. Where some finding could not be settled, the
 * fixes that passed their test and their review are merged all the same.
 */
export async function mergeFixes(run: Run, work: Work, start: string, blocked?: Blocked): Promise<Blocked | undefined> {
  if (!blocked) return work.head === start ? undefined : mergeAlone(run, work);
  const { passed } = work;
  if (passed && (await mergeBatch(run.nested('passed'), [{ ...work, head: passed.head }])).length === 0) {
    work.mergedRound = passed.round;
  }
  return blocked;
}

/** Reopens the findings whose fixes were not merged after all. */
export async function reopenFindings(run: Run, { subject, firstRound, mergedRound = firstRound }: Work): Promise<void> {
  const ids = await run.read('addressed', ({ findings }) =>
    findings
      .filter(
        (finding) =>
          finding.subject === subject && finding.state === 'addressed' && (finding.settledIn ?? 0) > mergedRound,
      )
      .map(({ id }) => id),
  );
  run.record('reopened', ...ids.map((id): Fact => ({ kind: 'finding.settled', subject, id, state: 'open' })));
}
