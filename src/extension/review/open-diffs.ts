import * as vscode from 'vscode';
import { messageOf } from '../../core/problem';
import { log } from '../log';
import { keyOf, type RunRef, type RunStore } from '../run-store';
import { DiffThreads } from './diff-threads';
import { addressOf, type Diff, keyOfDiff, type ReviewFiles, titleOf } from './documents';
import { draftEvents, readDrafts } from './drafts';
import { threadViews } from './thread-views';

/** Keeps threads for each diff that has a tab, however it was opened: by a command, a link or a reload. */
export class OpenDiffs implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController('muster', 'Muster');
  /** These diffs have had a document opened. The editor keeps documents open long after their tab has gone. */
  private readonly known = new Map<string, Diff>();
  private readonly open = new Map<string, DiffThreads>();
  /** Threads are redrawn only when a run has new facts, as most changes are only its agents' activity. */
  private readonly factsSeen = new Map<string, number | undefined>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly store: RunStore,
    private readonly files: ReviewFiles,
  ) {
    this.controller.options = { prompt: 'Reply…', placeHolder: 'What should change?' };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges({ uri, lineCount }) {
        const { page, range } = addressOf(uri) ?? {};
        // Comments and findings are about a subject's work, which an attempt need not be.
        return page && !['empty', 'mirror'].includes(page.side) && !range?.attempt
          ? [new vscode.Range(0, 0, lineCount - 1, 0)]
          : [];
      },
    };
    draftEvents.on('changed', this.update);
    this.subscriptions = vscode.Disposable.from(
      this.controller,
      store.onDidChange((ref) => this.runChanged(ref)),
      vscode.workspace.onDidOpenTextDocument((document) => this.opened(document)),
      vscode.window.tabGroups.onDidChangeTabs(() => this.followTabs()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.followTabs()),
      // Another window may have added a comment.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.update()),
    );
    for (const document of vscode.workspace.textDocuments) this.opened(document);
  }

  threadsOf(diff: Diff): DiffThreads | undefined {
    return this.open.get(keyOfDiff(diff));
  }

  active(): Diff | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    return tab && this.diffIn(tab);
  }

  dispose(): void {
    draftEvents.off('changed', this.update);
    this.subscriptions.dispose();
  }

  private diffIn(tab: vscode.Tab): Diff | undefined {
    if (tab.input instanceof vscode.TabInputTextDiff) return addressOf(tab.input.modified);
    if (tab.input instanceof vscode.TabInputText) return addressOf(tab.input.uri);
    return [...this.known.values()].findLast((diff) => showsAllOf(tab, diff));
  }

  private opened(document: vscode.TextDocument): void {
    const diff = addressOf(document.uri);
    if (!diff || this.known.has(keyOfDiff(diff))) return;
    this.known.set(keyOfDiff(diff), diff);
    this.followTabs();
  }

  private followTabs(): void {
    if (this.known.size === 0) return;
    const diffs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.flatMap((tab) => this.diffIn(tab) ?? []));
    const shown = new Map(diffs.map((diff) => [keyOfDiff(diff), diff]));
    for (const [key, threads] of this.open) {
      if (shown.has(key)) continue;
      threads.dispose();
      this.open.delete(key);
    }
    for (const [key, { ref, range }] of shown) {
      if (this.open.has(key)) continue;
      const threads = new DiffThreads({ ref, range }, this.controller, async () => {
        const run = this.store.get(ref);
        return run && !range.attempt ? threadViews(run, readDrafts(ref), range, this.files.commitsOf(ref)) : [];
      });
      this.open.set(key, threads);
      threads.update().catch(warn);
    }
    if (this.open.size === 0) this.files.forget();
    const active = this.active();
    void vscode.commands.executeCommand(
      'setContext',
      'muster.reviewActive',
      active !== undefined && !active.range.attempt,
    );
  }

  private runChanged(ref: RunRef): void {
    if (this.open.size === 0) return;
    const facts = this.store.get(ref)?.history.length;
    if (this.factsSeen.get(keyOf(ref)) === facts) return;
    this.factsSeen.set(keyOf(ref), facts);
    this.update(ref);
  }

  private readonly update = (ref?: RunRef): void => {
    for (const threads of this.open.values()) {
      if (!ref || keyOf(ref) === keyOf(threads.diff.ref)) threads.update().catch(warn);
    }
  };
}

/** The stable API gives only the label of a multi-file diff, to which the editor adds the number of files. */
export function showsAllOf(tab: vscode.Tab, diff: Diff): boolean {
  return !(tab.input instanceof vscode.TabInputWebview) && tab.label.startsWith(titleOf(diff));
}

function warn(error: unknown): void {
  log().warn(`The comments of a diff cannot be shown: ${messageOf(error)}`);
}
