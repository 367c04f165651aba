import type { Cause } from '../core/journal/events';
import type { Remedy } from '../core/problem';
import { resolveByHand } from '../core/reports/advice';

/** Words the advice for a cause with the editor's commands. `core/reports/advice.ts` has the terminal's words. */
export function editorAdvice(run: string, cause: Cause | undefined): string | undefined {
  switch (cause?.kind) {
    case 'scope':
      return `To grant it, choose More > Widen Scope… for ${cause.subject} and enter: ${cause.paths.join(', ')}`;
    case 'question':
      return `To answer, choose Answer Question…`;
    case 'comment':
      return 'Say more with Continue…, or drop it with Dismiss… in the run panel.';
    case 'conflict':
      return `Choose Land again to have an agent resolve it, or ${resolveByHand(run, cause)}.`;
    case 'pushed-conflict':
      return `Choose Sync Pull Request again to have an agent resolve it, or merge ${cause.branch} into the run's branch.`;
    case 'strangers':
      return 'If you trust them, choose Sync Pull Request again, and then Trust and Sync.';
    case 'no-target':
      return 'Switch to the branch that should get the work, and choose Land again.';
    case 'git':
    case 'branch':
    case 'disk-full':
      return 'Once that is mended, choose Resume.';
    case 'paused':
      return 'To go on, choose Resume on the task in the Runs view.';
    default:
      return undefined;
  }
}

export const EDITOR_REMEDIES: Record<Remedy['kind'], string> = {
  discard: 'Take what you need, then remove the run with Discard Run.',
  follow: 'Follow it with Show Output, or stop it first.',
  'list-runs': 'The Runs view lists them.',
  'list-questions': 'The Runs view lists them.',
  'get-sandbox': 'Check Set-up says how to get one, and "permissions: ask" in the settings ends this notice.',
  'raise-budget': 'Raise budgetUsd with Open Project Settings, then choose Resume with Current Settings.',
  'set-check': 'Choose Open Project Settings, and set "check".',
  'name-base': 'Review again, and choose a branch, or type an earlier commit to compare with, such as HEAD~1.',
  'review-commit': 'If you trust it, choose Review a Commit…, and type that commit.',
};

const OPEN_SETTINGS = { title: 'Open Project Settings', command: 'muster.openSettings' };

export const REMEDY_BUTTONS: Partial<Record<Remedy['kind'], { title: string; command: string }>> = {
  'get-sandbox': { title: 'Check Set-up', command: 'muster.checkSetup' },
  'raise-budget': OPEN_SETTINGS,
  'set-check': OPEN_SETTINGS,
  'name-base': { title: 'Review Again…', command: 'muster.reviewAny' },
  'review-commit': { title: 'Review a Commit…', command: 'muster.reviewAny' },
};
