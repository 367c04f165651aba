import { oneLine } from '../wording';
import { compose, fenced, section } from './sections';

const THEIR_DECISION =
  'What the person chose to change is their decision, so it is never "added unasked" or out of scope, and is not to be ' +
  'undone. A fault in how it is done is still a fault.';

/** Stands for the report of a writer whose work a person has finished or changed. */
export function byHandReport(paths: string[]): string {
  return `A person has worked on this by hand, and changed: ${oneLine(paths.join(', '), 2000)}. ${THEIR_DECISION}`;
}

/** `background` is the brief of the work that the person edited. */
export function byHandBrief(background: string): string {
  return compose(
    section(
      'Task',
      `A person has tried a result and edited it by hand. Their edits are the change. ${THEIR_DECISION} The spec is met if the edits work and break nothing.`,
    ),
    section(
      'What the Result Was Made For',
      compose('This is background. Where the edits depart from it, they stand.', fenced(background, 'markdown')),
    ),
  );
}

/** An agent reads this when a person opens its conversation. */
export function takeoverNote(dir: string, formerDir: string | undefined): string {
  return compose(
    'A person has taken over this conversation, and is at the keyboard. Until Muster writes again, do what they ask, ' +
      'whatever your scope and tool budget were, ask them what is unclear, and answer in plain words with no structured ' +
      'reply. When they leave, Muster commits, tests and reviews what is in the folder.',
    formerDir !== undefined &&
      formerDir !== dir &&
      `You now work in ${dir}. Use no path in ${formerDir}: that folder is no longer yours.`,
  );
}
