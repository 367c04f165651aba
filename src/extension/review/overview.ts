import type { RunState } from '../../core/journal/state';
import { count, oneLine, short } from '../../core/wording';
import type { FileChange } from './commits';
import { type ReviewRange, rangeName, subjectTitle } from './ranges';

/** The overview is the page before a diff's files. It takes the comments on the change as a whole. */
export function overviewText(run: RunState, range: ReviewRange, changes: FileChange[]): string {
  const sum = (kind: 'added' | 'removed'): number => changes.reduce((total, change) => total + change[kind], 0);
  const size = `${count(changes.length, 'file')}, +${sum('added')} −${sum('removed')}`;
  // The diff shows no sign of a file that only became executable, or a link.
  const modes = changes.flatMap(({ before, after }) =>
    before && after && before.mode !== after.mode ? `${oneLine(after.path)}: mode ${before.mode} → ${after.mode}` : [],
  );
  return [
    `${rangeName(range)}: ${oneLine(subjectTitle(run, range.subject))}`,
    `${short(range.base)}..${short(range.head)}, ${size}`,
    ...modes,
  ].join('\n');
}
