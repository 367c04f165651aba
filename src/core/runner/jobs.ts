import type { Ending } from '../journal/events';
import { owedJob, owesLanding, settledEnding, unfinishedJob } from '../journal/jobs';
import type { RunState } from '../journal/state';
import { doJob } from '../workflows/jobs';
import type { RunContext } from './context';
import { budgetReason } from './gate';
import type { Steps } from './steps';

/** Does the run's jobs until they are done or the run halts. */
export async function doJobs(
  { state, journal, halt, session }: Pick<RunContext, 'session' | 'state' | 'journal' | 'halt'>,
  steps: Steps,
  readInbox: () => void,
): Promise<void> {
  while (!halt.ending) {
    const owed = session.job === undefined && owedJob(state);
    if (owed) journal.append({ type: 'job.added', job: owed });
    const onlyNew = state.queue.length > 0 || undefined;
    const { pullRequest } = state.spec;
    const form = pullRequest ? 'pr' : 'merge';
    if (owesLanding(state)) journal.append({ type: 'job.added', job: { kind: 'land', form, onlyNew, ...pullRequest } });
    // A runner that was started to land or revert leaves earlier work that is paused or stopped alone.
    const asked = session.job !== undefined && !state.jobs[session.job]?.outcome;
    const number = asked ? session.job : unfinishedJob(state);
    if (number === undefined || number < (session.job ?? 0)) return;
    const { job } = state.jobs[number] as RunState['jobs'][0];
    const outcome = await steps.drive(String(number), (run) => doJob(run, job));
    if (!outcome) return;
    journal.append({ type: 'job.ended', job: number, outcome });
    readInbox();
  }
}

export function endingOf({ state, halt }: Pick<RunContext, 'state' | 'halt'>): Ending {
  const workIsLeft = unfinishedJob(state) !== undefined || owedJob(state) !== undefined || owesLanding(state);
  const ending = (workIsLeft && halt.ending) || settledEnding(state);
  // The calls that were under way when the budget paused the run have been paid for since.
  return ending.pause === 'budget' ? { ...ending, reason: budgetReason(state) } : ending;
}
