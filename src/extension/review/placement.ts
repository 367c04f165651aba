import { posix } from 'node:path';
import { isCommitId } from '../../core/git/commit-id';
import { type Commits, type FileChange, hasLines } from './commits';
import { mapLine } from './line-map';
import type { ReviewRange } from './ranges';

/** An anchor says what a finding or a comment is about. `file` and `line` refer to `commit`. */
export interface Anchor {
  commit: string;
  file?: string;
  line?: number;
}

/** A page is a document of a diff. The overview comes first, and holds the comments that fit in no file. */
export interface Page {
  side: 'before' | 'after' | 'overview';
  path: string;
}

export interface DiffPosition extends Page {
  line: number;
  /** This is true if the line has been edited since it was commented on. */
  changed: boolean;
}

export const OVERVIEW: DiffPosition = { side: 'overview', path: 'Overview', line: 2, changed: false };

/**
 * Follows an anchor, through edits and renames, to the new side of a diff. The old side is never chosen, since a
 * diff that is too narrow for two columns does not show it.
 */
export async function positionOf(commits: Commits, range: ReviewRange, anchor: Anchor): Promise<DiffPosition> {
  if (!anchor.file || !isCommitId(anchor.commit)) return OVERVIEW;
  const [shown, since] = await Promise.all([
    commits.changes(range.base, range.head),
    // The commits of a task that was never merged may have been pruned.
    commits.changes(anchor.commit, range.head).catch(() => undefined),
  ]);
  if (!since) return OVERVIEW;
  const edit = changeOf(since, anchor.file);
  const path = edit ? edit.after?.path : pathOf(anchor.file, shown);
  const change = shown.find(({ after }) => after?.path === path);
  if (!change?.after) return OVERVIEW;

  const top: DiffPosition = { side: 'after', path: change.after.path, line: 1, changed: false };
  if (!anchor.line || anchor.line < 1 || !hasLines(change) || (edit && !hasLines(edit))) return top;
  const mapped = mapLine(edit?.before ? await commits.hunks(edit.before, change.after) : [], anchor.line);
  return mapped.line > (await commits.lineCount(change, change.after)) ? top : { ...top, ...mapped };
}

/** Returns the hunks that a range makes in an anchor's file, if the file has lines on both sides. */
export async function patchAt(commits: Commits, range: ReviewRange, anchor: Anchor): Promise<string> {
  const change = anchor.file ? changeOf(await commits.changes(range.base, range.head), anchor.file) : undefined;
  return change?.before && change.after && hasLines(change) ? commits.patch(change.before, change.after, 1) : '';
}

function changeOf(changes: FileChange[], file: string): FileChange | undefined {
  const path = pathOf(file, changes);
  return changes.find(({ before }) => before?.path === path);
}

/** A reviewer may write a path with backslashes or a leading `./`. */
function pathOf(file: string, changes: FileChange[]): string {
  const exact = changes.some(({ before, after }) => before?.path === file || after?.path === file);
  return exact ? file : posix.normalize(file.replaceAll('\\', '/'));
}
