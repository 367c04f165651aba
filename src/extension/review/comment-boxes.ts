import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { messageOf } from '../../core/problem';
import { log } from '../log';
import type { Diff } from './documents';
import { changeDrafts, inBoxes } from './drafts';

const TYPING_MS = 200;

interface Box {
  id: string;
  diff: Diff;
  timer?: NodeJS.Timeout;
}

interface CommentBoxes extends vscode.Disposable {
  /** The box with this text has become a comment. The editor neither empties nor closes its document. */
  added(text: string): void;
}

/**
 * Keeps what is typed in a comment box as a draft, so that it outlives the window. The editor does not say which line a
 * box is on, so the draft is about the change as a whole.
 */
export function keepCommentBoxes(activeDiff: () => Diff | undefined): CommentBoxes {
  const boxes = new Map<vscode.TextDocument, Box>();

  function keep({ id, diff: { ref, range } }: Box, text: string): void {
    const own = text ? [{ id, subject: range.subject, commit: range.head, text, at: Date.now() }] : [];
    try {
      changeDrafts(ref, (drafts) => [...drafts.filter((draft) => draft.id !== id), ...own]);
    } catch (error) {
      log().warn(`The text of a comment box cannot be kept: ${messageOf(error)}`);
    }
  }

  function forget(document: vscode.TextDocument): void {
    const box = boxes.get(document);
    if (!box) return;
    boxes.delete(document);
    clearTimeout(box.timer);
    keep(box, '');
  }

  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.scheme !== 'comment' || document.uri.authority !== 'muster') return;
      const diff = boxes.get(document)?.diff ?? activeDiff();
      if (!diff) return;
      const box = boxes.get(document) ?? { id: randomUUID(), diff };
      boxes.set(document, box);
      inBoxes.add(box.id);
      clearTimeout(box.timer);
      const text = document.getText().trim();
      box.timer = setTimeout(() => keep(box, text), text ? TYPING_MS : 0);
    }),
    vscode.workspace.onDidCloseTextDocument(forget),
  );
  return {
    added(text) {
      for (const document of boxes.keys()) if (document.getText().trim() === text.trim()) forget(document);
    },
    dispose: () => listeners.dispose(),
  };
}
