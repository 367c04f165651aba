import type { Grant } from '../journal/events';
import { bullets, compose, labelled } from './sections';

// These prompts tell a writing agent about files outside its scope.

const PATHS_SHOWN = 50;

/** These say how to ask for a path, for each form of reply. Each completes the sentence "To …, ". */
export const HOW_TO_ASK = {
  structured: 'list it in `needs` in your reply, with why',
  text: 'end your report with a line "Needs: PATH: why" for it',
};

/** Returns the paths that a report in free text asks for. */
export function needsIn(report: string): { path: string; why: string }[] {
  const lines = report.matchAll(
    /^[\s>*_-]*Needs[*_]*:[*_]* *(?:`([^`\n]+)`|([^\s:]*[./][^\s:]*|\w+(?=:)))[: \t—–-]*(.*)$/gim,
  );
  return [...lines].map(([, quoted, bare, why = '']) => ({ path: quoted ?? bare ?? '', why: why.trim() }));
}

export function outOfScopePrompt(paths: string[], howToAsk: string): string {
  const more = paths.length > PATHS_SHOWN && `…and ${paths.length - PATHS_SHOWN} more`;
  return compose(
    'These files are outside your scope, and your commands have changed them:',
    bullets([...paths.slice(0, PATHS_SHOWN), more]),
    `Muster will take these changes out before it commits and tests. To keep a file or a folder that the work needs, ${howToAsk}. Scratch files need no clearing up. Now give your whole report again.`,
  );
}

interface ScopeDecision {
  granted: string[];
  inPart: string[];
  refused: { path: string; reason: string }[];
}

export function widenedPrompt({ granted, inPart, refused }: ScopeDecision): string {
  return compose(
    labelled('Your scope now includes', granted),
    granted.length > 0 && 'Another task may have changed these meanwhile, so read a file before you edit it.',
    inPart.length > 0 &&
      `In ${inPart.join(' and ')}, leave the scripts and the settings of tests and linters alone. If you must change those, do, and ask for the file again: a person then decides.`,
    labelled(
      'Not granted',
      refused.map(({ path, reason }) => `${path}: ${reason}`),
    ),
    refused.length > 0 &&
      'Do without what was not granted, and undo any change of yours to it. If the work cannot be done so, say that you are blocked.',
    'Your edits are still in place. Finish the work, and give your whole report again.',
  );
}

export function grantText({ path, why, by }: Pick<Grant, 'path' | 'why' | 'by'>): string {
  return `${path}${by === 'person' ? ' (by a person)' : ''}${why && `: ${why}`}`;
}
