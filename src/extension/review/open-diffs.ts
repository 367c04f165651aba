import * as vscode from 'vscode';
import { messageOf } from '../../core/problem';
import { log } from '../log';
import { keyOf, type RunRef, type RunStore } from '../run-store';
import { DiffThreads } from './diff-threads';
import { addressOf, type Diff, keyOfDiff, type ReviewFiles, SCHEME, titleOf } from './documents';
import { draftEvents, readDrafts } from './drafts';
import { threadViews } from './thread-views';

/** Keeps threads for each diff that has a document open, however it was opened: by a command, a link or a reload. */
export class OpenDiffs implements vscode.Disposable {
  private readonly store: RunStore;
  private readonly files: ReviewFiles;
  private readonly controller = vscode.comments.createCommentController('muster', 'Muster');
  private readonly open = new Map<string, { threads: DiffThreads; documents: Set<vscode.TextDocument> }>();
  /** How many facts each run had when its threads were last drawn. Most changes of a run are only its agents' activity. */
  private readonly factsSeen = new Map<string, number | undefined>();
  private readonly subscriptions: vscode.Disposable;

  constructor(store: RunStore, files: ReviewFiles) {
    this.store = store;
    this.files = files;
    this.controller.options = { prompt: 'Reply…', placeHolder: 'What should change?' };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        uri.scheme === SCHEME && addressOf(uri)?.page.side !== 'empty'
          ? [new vscode.Range(0, 0, lineCount - 1, 0)]
          : [],
    };
    draftEvents.on('changed', this.update);
    this.subscriptions = vscode.Disposable.from(
      this.controller,
      store.onDidChange((ref) => this.runChanged(ref)),
      vscode.workspace.onDidOpenTextDocument((document) => this.opened(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.closed(document)),
      vscode.window.tabGroups.onDidChangeTabs(() => this.publishActive()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.publishActive()),
      // Another window may have added a comment.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.update()),
    );
    for (const document of vscode.workspace.textDocuments) this.opened(document);
  }

  /** Unset until one of its documents is open. */
  threadsOf(diff: Diff): DiffThreads | undefined {
    return this.open.get(keyOfDiff(diff))?.threads;
  }

  active(): Diff | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (!tab) return undefined;
    if (tab.input instanceof vscode.TabInputTextDiff) return addressOf(tab.input.modified);
    if (tab.input instanceof vscode.TabInputText) return addressOf(tab.input.uri);
    return [...this.open.values()].find(({ threads }) => showsAllOf(tab, threads.diff))?.threads.diff;
  }

  dispose(): void {
    draftEvents.off('changed', this.update);
    this.subscriptions.dispose();
  }

  private opened(document: vscode.TextDocument): void {
    const diff = addressOf(document.uri);
    if (!diff) return;
    const known = this.open.get(keyOfDiff(diff));
    if (known) {
      known.documents.add(document);
      return;
    }
    const { ref, range } = diff;
    const threads = new DiffThreads({ ref, range }, this.controller, async () => {
      const run = this.store.get(ref);
      return run ? threadViews(run, readDrafts(ref), range, this.files.commitsOf(ref)) : [];
    });
    this.open.set(keyOfDiff(diff), { threads, documents: new Set([document]) });
    threads.update().catch(warn);
    this.publishActive();
  }

  private closed(document: vscode.TextDocument): void {
    for (const [key, { threads, documents }] of this.open) {
      if (!documents.delete(document) || documents.size > 0) continue;
      threads.dispose();
      this.open.delete(key);
      if (this.open.size === 0) this.files.forget();
    }
  }

  private runChanged(ref: RunRef): void {
    if (this.open.size === 0) return;
    const facts = this.store.get(ref)?.history.length;
    if (this.factsSeen.get(keyOf(ref)) === facts) return;
    this.factsSeen.set(keyOf(ref), facts);
    this.update(ref);
  }

  private readonly update = (ref?: RunRef): void => {
    for (const { threads } of this.open.values()) {
      if (!ref || keyOf(ref) === keyOf(threads.diff.ref)) threads.update().catch(warn);
    }
  };

  private publishActive(): void {
    void vscode.commands.executeCommand('setContext', 'muster.reviewActive', this.active() !== undefined);
  }
}

/** The stable API says nothing of a multi-file diff but its label, to which the editor adds the number of files. */
export function showsAllOf(tab: vscode.Tab, diff: Diff): boolean {
  return tab.label.startsWith(titleOf(diff));
}

function warn(error: unknown): void {
  log().warn(`The comments of a diff cannot be shown: ${messageOf(error)}`);
}
