import { randomUUID } from 'node:crypto';
import type * as vscode from 'vscode';
import type { RunRef } from '../run-store';
import type { ShownComment } from './diff-threads';
import { addressOf } from './documents';
import { changeDrafts } from './drafts';
import type { OpenDiffs } from './open-diffs';
import type { ThreadView } from './thread-views';

/** Returns a thread's run and what the thread is about. A thread that a person has just begun has no view yet. */
export function topicOf(
  diffs: OpenDiffs,
  thread: vscode.CommentThread,
): { ref: RunRef; about: ThreadView['about']; begun: boolean } {
  const address = addressOf(thread.uri);
  if (!address) throw new Error('This comment is not in a diff of a run.');
  const { ref, range, page } = address;
  const view = diffs.threadsOf(address)?.viewOf(thread);
  if (view) return { ref, about: view.about, begun: false };
  const commit = page.side === 'before' ? range.base : range.head;
  const place = page.side === 'overview' ? {} : { file: page.path, line: thread.range.start.line + 1 };
  return { ref, about: { subject: range.subject, commit, ...place }, begun: true };
}

export function addComment(diffs: OpenDiffs, { thread, text }: vscode.CommentReply): RunRef {
  const { ref, about, begun } = topicOf(diffs, thread);
  const draft = { ...about, id: randomUUID(), text: text.trim(), at: Date.now() };
  if (draft.text === '') return ref;
  changeDrafts(ref, (drafts) => [...drafts, draft]);
  if (begun) thread.dispose();
  return ref;
}

export function setEditing({ owner, draft }: ShownComment, editing: boolean): void {
  if (draft) owner.setEditing(draft, editing);
}

/** The editor has put the new text in `body`. */
export function saveComment(comment: ShownComment): void {
  const { owner, draft, body } = comment;
  const text = (typeof body === 'string' ? body : body.value).trim();
  changeDrafts(owner.diff.ref, (drafts) =>
    drafts.map((one) => (one.id === draft?.id && text ? { ...one, text } : one)),
  );
  setEditing(comment, false);
}

export function deleteComment({ owner, draft }: ShownComment): void {
  changeDrafts(owner.diff.ref, (drafts) => drafts.filter(({ id }) => id !== draft?.id));
}
