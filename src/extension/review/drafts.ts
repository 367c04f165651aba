import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { textOf } from '../../core/files';
import { runPaths } from '../../core/journal/paths';
import type { RunState } from '../../core/journal/state';
import { InputError, messageOf } from '../../core/problem';
import { pathProblem } from '../../core/scopes/scope';
import type { RunRef } from '../run-store';
import type { Anchor } from './placement';

const DRAFT = z.object({
  id: z.string(),
  subject: z.string(),
  text: z.string(),
  at: z.number(),
  /** The draft replies to this finding of `subject`. */
  finding: z.string().optional(),
  commit: z.string(),
  file: z.string().optional(),
  line: z.number().optional(),
});

/** A draft is a person's comment that has not been sent yet. */
export type Draft = z.infer<typeof DRAFT>;

export const draftEvents = new EventEmitter<{ changed: [RunRef] }>();

/** Drafts are kept beside the journal, so that they outlive the window and go when the run is discarded. */
function draftsFile({ project, id }: RunRef): string {
  return join(runPaths(project, id).dir, 'unsent-comments.json');
}

/** These drafts are still in a comment box of this window. Once the window has gone, they are like any other. */
export const inBoxes = new Set<string>();

export function readDrafts(ref: RunRef): Draft[] {
  return allDrafts(ref).filter(({ id }) => !inBoxes.has(id));
}

export function allDrafts(ref: RunRef): Draft[] {
  const file = draftsFile(ref);
  const text = textOf(file);
  if (text === undefined) return [];
  try {
    return z.array(DRAFT).parse(JSON.parse(text));
  } catch (error) {
    throw new InputError('The unsent comments cannot be read. Their file is kept.', [
      { file, line: 1, message: messageOf(error), severity: 'error' },
    ]);
  }
}

/** Starts from the file as it is now, so that what another window added is kept. */
export function changeDrafts(ref: RunRef, change: (drafts: Draft[]) => Draft[]): void {
  writeFileAtomic.sync(draftsFile(ref), `${JSON.stringify(change(allDrafts(ref)), null, 2)}\n`);
  draftEvents.emit('changed', ref);
}

/** Words a draft for a fixer. A reply quotes its finding, which the fixer may never have seen. */
export function commentOf(run: RunState, draft: Draft): Anchor & { subject: string; text: string } {
  const { subject, commit, file, line, text } = draft;
  const finding = run.findings.find((one) => one.subject === subject && one.id === draft.finding);
  const words = finding ? `${text}\n\nIn reply to ${finding.id}: ${finding.problem}` : text;
  // A reviewer may have named a path that no comment can have, which must not keep the others from being sent.
  if (file !== undefined && pathProblem(file)) return { subject, commit, text: `${words}\n\nAbout ${file}` };
  return { subject, commit, file, line, text: words };
}
