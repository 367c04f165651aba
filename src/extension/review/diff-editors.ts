import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Finding, RunState } from '../../core/journal/state';
import { openFindings } from '../../core/journal/state';
import { InputError } from '../../core/problem';
import { count, oneLine, short } from '../../core/wording';
import { joined } from '../lists';
import { pick } from '../pickers';
import type { RunRef } from '../run-store';
import { hasLines } from './commits';
import { type Diff, type ReviewFiles, titleOf, uriOf } from './documents';
import { type OpenDiffs, showsAllOf } from './open-diffs';
import { OVERVIEW, positionOf } from './placement';
import { type ReviewRange, rangeName, rangeOf, rangesOf, subjectTitle } from './ranges';
import { findingKey } from './thread-views';

export async function showAllFiles(files: ReviewFiles, diff: Diff): Promise<void> {
  const changes = await files.commitsOf(diff.ref).changes(diff.range.base, diff.range.head);
  const overview = uriOf(diff, OVERVIEW);
  const resources = changes.map(({ before, after }) => {
    const old = before && uriOf(diff, { side: 'before', path: before.path });
    const now = after && uriOf(diff, { side: 'after', path: after.path });
    return [now ?? old, old, now];
  });
  // The editor opens a new tab each time, and cannot be asked to go to an old one.
  const earlier = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter((tab) => showsAllOf(tab, diff));
  await vscode.window.tabGroups.close(earlier, true);
  await vscode.commands.executeCommand('vscode.changes', titleOf(diff), [
    [overview, uriOf(diff, { ...OVERVIEW, side: 'mirror' }), overview],
    ...resources,
  ]);
}

/** Opens the one file, since the stable API cannot scroll a multi-file diff to a line. */
export async function showFinding(
  files: ReviewFiles,
  diffs: OpenDiffs,
  ref: RunRef,
  run: RunState,
  finding: Finding,
): Promise<void> {
  const range = rangeShowing(run, finding);
  if (!range) throw new InputError('Nothing has been committed that this finding could be shown in.');
  const diff = { ref, range };
  const commits = files.commitsOf(ref);
  const place = await positionOf(commits, range, finding);
  const options = { selection: new vscode.Range(place.line - 1, 0, place.line - 1, 0) };
  const change = (await commits.changes(range.base, range.head)).find(({ after }) => after?.path === place.path);
  // On its own, the line that stands for an image would be opened as an image.
  if (place === OVERVIEW || !change || !hasLines(change)) {
    await showAllFiles(files, diff);
  } else {
    const { before } = change;
    const old = uriOf(diff, before ? { side: 'before', path: before.path } : { side: 'empty', path: place.path });
    const title = `${posix.basename(place.path)} (${titleOf(diff)})`;
    await vscode.commands.executeCommand('vscode.diff', old, uriOf(diff, place), title, options);
  }
  const threads = diffs.threadsOf(diff);
  await threads?.update();
  threads?.expand(findingKey(finding));
}

/** Prefers the subject's own diff, unless the finding is about a correction made after that work was merged. */
function rangeShowing(run: RunState, { subject, commit }: Finding): ReviewRange | undefined {
  const own = rangeOf(run, { subject });
  const commits = run.history.flatMap((fact) =>
    fact.kind === 'work.committed' && fact.subject === subject ? fact.head : [],
  );
  const later = own !== undefined && commits.indexOf(commit) > commits.indexOf(own.head);
  return (later ? undefined : own) ?? rangeOf(run, {});
}

export function pickRange(run: RunState): Promise<ReviewRange> {
  const options = rangesOf(run).map((range) => {
    const option = { value: range, label: rangeName(range) };
    const commits = `${short(range.base)}..${short(range.head)}`;
    if (range.round !== undefined) return { ...option, icon: 'git-commit', description: commits };
    const open = openFindings(run, range.subject).length;
    const description = joined(oneLine(subjectTitle(run, range.subject), 90), open > 0 && count(open, 'open finding'));
    return { ...option, icon: 'diff-multiple', description };
  });
  return pick({ title: 'Review Changes', placeholder: 'The whole run, a task or one round', options });
}
