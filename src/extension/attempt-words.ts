import { isLive, type RunState } from '../core/journal/state';
import { type AttemptsView, type AttemptView, whyNotChoose } from '../core/reports/attempts';

// The tree, the panel and the pickers say these things of an attempt in the same words.

/** Returns how an attempt stands, such as "red" or "fails the tests of 2, 3". */
export function standingOf({ grid }: AttemptsView, { number, status, sameAs }: AttemptView): string {
  if (sameAs) return `same as attempt ${sameAs}`;
  const cells = grid?.rows.find(({ code }) => code === number)?.cells;
  if (status !== 'green' || !cells) return status;
  const failed = cells.filter(({ result }) => result === 'fail').map(({ tests }) => tests);
  if (failed.length > 0) return `fails the tests of ${failed.join(', ')}`;
  return cells.every(({ result }) => result === 'pass') ? 'passes all tests' : status;
}

/** Returns "3 attempts", or "attempt 2 of 3" once one is chosen. */
export function attemptTally({ attempts, choice }: AttemptsView): string {
  return choice ? `attempt ${choice.number} of ${attempts.length}` : `${attempts.length} attempts`;
}

export function canChoose(run: RunState, { subject }: AttemptsView, { number }: AttemptView): boolean {
  return !isLive(run) && !whyNotChoose(run, subject, number);
}

/** Lists the attempts that this one can be compared with. Both need a commit. */
export function rivalsOf({ attempts }: AttemptsView, attempt: AttemptView): AttemptView[] {
  return attempts.filter(({ commit }) => attempt.commit && commit && commit !== attempt.commit);
}
