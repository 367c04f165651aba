import type { Question } from './events';
import type { RunState } from './state';

const WORDS = { plan: 'rejected', 'red-base': 'ended', conflict: 'not landed' } as const;

/** Each word says that a person chose not to go on. */
export type Declined = (typeof WORDS)[keyof typeof WORDS];

/** Says whether the last job came to nothing only because a person said no to its question. */
export function declinedJob({ jobs, questions, tasks }: RunState): Declined | undefined {
  if (jobs.at(-1)?.outcome?.ok !== false) return undefined;
  const no = questions.findLast(
    ({ key, answer }) => key?.startsWith(`${jobs.length - 1}/`) && answer?.choice === 'cancel',
  );
  // Rejecting a replan leaves the tasks that had failed before it.
  if (!no || (no.kind === 'plan' && tasks.some(({ status }) => status === 'blocked'))) return undefined;
  return (WORDS as Partial<Record<Question['kind'], Declined>>)[no.kind];
}

/** Such a run is `failed` in its journal, its JSON and its exit code. People are shown this word instead. */
export function declinedRun(run: RunState): Declined | undefined {
  const isWhy = run.status === 'failed' && run.reason === run.jobs.at(-1)?.outcome?.message;
  return isWhy ? declinedJob(run) : undefined;
}
