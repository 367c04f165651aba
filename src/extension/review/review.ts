import * as vscode from 'vscode';
import type { Finding } from '../../core/journal/state';
import { InputError } from '../../core/problem';
import { requireTrust } from '../host';
import { registerCommands, trusted } from '../registration';
import type { RunRef, RunStore } from '../run-store';
import { keepCommentBoxes } from './comment-boxes';
import { addComment, deleteComment, saveComment, setEditing, topicOf } from './comment-commands';
import { pickRange, showAllFiles, showFinding } from './diff-editors';
import type { ShownComment } from './diff-threads';
import { ReviewFiles, SCHEME } from './documents';
import { readDrafts } from './drafts';
import { dismiss, sendComments } from './feedback';
import { OpenDiffs } from './open-diffs';
import { sayWhenOutOfDate } from './out-of-date';
import { type ReviewTarget, rangeOf } from './ranges';

/** The run panel names a finding this way. */
export interface FindingRef {
  ref: RunRef;
  subject: string;
  id: string;
}

export function registerReview(
  context: vscode.ExtensionContext,
  store: RunStore,
): { open(ref: RunRef, target?: ReviewTarget): Promise<void> } {
  const files = new ReviewFiles(store);
  const diffs = new OpenDiffs(store, files);
  const boxes = keepCommentBoxes(() => diffs.active());

  function findingOf(from: FindingRef | vscode.CommentThread): [RunRef, Finding] {
    const { ref, about } = 'uri' in from ? topicOf(diffs, from) : { ...from, about: { ...from, finding: from.id } };
    const finding = store
      .require(ref)
      .findings.find(({ subject, id }) => subject === about.subject && id === about.finding);
    if (!finding) throw new InputError('The run has no such finding.');
    return [ref, finding];
  }

  function activeRun(): RunRef {
    const diff = diffs.active();
    if (!diff) throw new InputError('Open the changes of a run first, with "Muster: Review Changes".');
    return diff.ref;
  }

  async function open(ref: RunRef, target: ReviewTarget = {}): Promise<void> {
    if (!requireTrust()) return;
    const range = rangeOf(store.require(ref), target);
    if (!range) throw new InputError(`${target.subject || 'This run'} has no committed changes to review.`);
    // This throws if the comments cannot be read. Otherwise the diff would look as if it had none.
    readDrafts(ref);
    await showAllFiles(files, { ref, range });
  }

  function add(reply: vscode.CommentReply): RunRef {
    const ref = addComment(diffs, reply);
    boxes.added(reply.text);
    return ref;
  }

  async function send(ref: RunRef): Promise<void> {
    await sendComments(context, ref, store.require(ref));
    store.refresh(ref);
  }

  const commands: Record<string, (from: never) => unknown> = {
    /** The panel passes a run, a thread's title passes the thread, and an editor's title passes an address. */
    requestChanges: (from?: RunRef | vscode.CommentThread | vscode.Uri) => {
      if (from && 'project' in from) return send(from);
      return send(from && 'uri' in from ? topicOf(diffs, from).ref : activeRun());
    },
    'review.choose': async () => {
      const ref = activeRun();
      await open(ref, await pickRange(store.require(ref)));
    },
    'review.open': ({ ref, ...target }: ReviewTarget & { ref: RunRef }) => open(ref, target),
    'review.addComment': add,
    'review.addAndRequest': (reply: vscode.CommentReply) => send(add(reply)),
    'review.editComment': (comment: ShownComment) => setEditing(comment, true),
    'review.cancelEdit': (comment: ShownComment) => setEditing(comment, false),
    'review.saveComment': saveComment,
    'review.deleteComment': deleteComment,
    'review.showFinding': (from: FindingRef) => {
      const [ref, finding] = findingOf(from);
      return showFinding(files, diffs, ref, store.require(ref), finding);
    },
    'review.showFix': (thread: vscode.CommentThread) => {
      const [ref, { subject, settledIn }] = findingOf(thread);
      return open(ref, { subject, round: settledIn });
    },
    'review.dismissFinding': async (from: FindingRef | vscode.CommentThread) => {
      const [ref, finding] = findingOf(from);
      await dismiss(context, ref, finding);
      store.refresh(ref);
    },
  };

  context.subscriptions.push(
    diffs,
    boxes,
    sayWhenOutOfDate(store, () => diffs.active()),
    vscode.workspace.registerFileSystemProvider(SCHEME, files, { isCaseSensitive: true, isReadonly: true }),
  );
  registerCommands(context, trusted(commands));
  return { open };
}
