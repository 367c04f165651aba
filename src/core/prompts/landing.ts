import type { RunState } from '../journal/state';
import { goalOf } from './building';
import { compose, section } from './sections';

/** Tells a landing's resolver and its reviewer what each side is. `gained` are the subjects of the person's commits. */
export function landingBrief(run: RunState, place: string, conflicts: string[], gained: string[]): string {
  const done = [
    ...run.tasks
      .filter(({ status, reverted }) => status === 'done' && !reverted)
      .map(({ id, planned }) => `${id}: ${planned.goal}`),
    ...run.queue
      .filter(({ status }) => status === 'done' || status === 'awaiting-landing')
      .map(({ task, title }) => `${task}: ${title}`),
  ];
  return compose(
    section(
      'This Merge',
      `Finished work is being merged into ${place}, where the person has changed the same lines in ${conflicts.join(', ')}. ` +
        'The merge is right if it keeps all that the work did and all that the person did, and adds nothing else. ' +
        'Only that is to be judged: the work itself is accepted.',
    ),
    section('The Goal of the Work', goalOf(run.spec, run.plan?.plan)),
    section('Its Tasks', done),
    section('Constraints', run.spec.constraints),
    section('The Person’s Commits in Those Files', gained),
  );
}
