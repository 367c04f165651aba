import { contestOf } from '../journal/attempts';
import type { RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { allAttempts, whyNotChoose } from '../reports/attempts';
import { BY_PERSON } from '../workflows/choose';
import { adoptionFacts } from '../workflows/stages/adoption';
import { idleRun, startJob } from './follow-up';
import type { Host } from './host';
import { resumeRun } from './resume';
import { addToJournal } from './steer';

/**
 * Makes another attempt the work of a task, or of a unit. With no `name`, the run must have had several attempts at
 * only one thing. A task that is blocked is tried again with that attempt.
 */
export async function chooseAttempt(
  project: Project,
  id: string,
  name: string | undefined,
  attempt: number,
  host: Host,
): Promise<void> {
  const run = idleRun(project, id);
  const subject = subjectMeant(run, name);
  const refusal = whyNotChoose(run, subject, attempt);
  if (refusal) throw new InputError(refusal);
  const contest = contestOf(run, subject);
  if (!contest || run.tasks.find((task) => task.id === subject)?.status !== 'blocked')
    return startJob(project, run, { kind: 'choose', subject, attempt }, {}, host);

  const facts = adoptionFacts(run, contest, { number: attempt, ...BY_PERSON });
  await addToJournal(project, run.id, { type: 'record', facts, job: { kind: 'work', only: subject } });
  await resumeRun(project, run.id, {}, host);
}

function subjectMeant(run: RunState, name: string | undefined): string {
  if (name) {
    const task = run.tasks.find((known) => known.id.toLowerCase() === name.toLowerCase());
    if (!task) throw new InputError(`Run ${run.id} has no task ${name}.`);
    return task.id;
  }
  const [first = '', ...others] = allAttempts(run).map(({ subject }) => subject);
  if (others.length > 0) throw new InputError(`Name the task: ${[first, ...others].join(', ')} had several attempts.`);
  return first;
}
