import * as vscode from 'vscode';
import { isLive } from '../../core/journal/state';
import { messageOf } from '../../core/problem';
import { oneLine } from '../../core/wording';
import { draftEvents, readDrafts } from '../review/drafts';
import { keyOf, type RunRef, type RunStore } from '../run-store';
import { changesBetween } from './changes';
import { editedPlan, planQuestion } from './edited-plan';
import type { EditedPlan } from './header-view';
import type { PanelMessage, PanelModel } from './model';
import { panelModel } from './panel-view';

const COALESCE_MS = 50;
const CLOCK_MS = 1000;

/** Keeps one webview up to date with its run: the whole model when its page loads, then only what changes. */
export class PanelFeed implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  /** A hidden webview has no page. It sends `ready` when it has one again. */
  private listening = false;
  private sent?: PanelModel;
  private edited?: EditedPlan;
  private subject?: string;
  private words?: { box: string; text: string };
  private pause = COALESCE_MS;
  private soon?: NodeJS.Timeout;
  private clock?: NodeJS.Timeout;

  constructor(
    readonly panel: vscode.WebviewPanel,
    private readonly ref: RunRef,
    private readonly store: RunStore,
  ) {
    draftEvents.on('changed', this.changed);
    this.subscriptions = vscode.Disposable.from(
      store.onDidChange(this.changed),
      panel.onDidChangeViewState(() => {
        this.listening &&= panel.visible;
        this.changed(ref);
      }),
    );
  }

  pageLoaded(): void {
    this.listening = true;
    this.sent = undefined;
    this.send();
  }

  reveal(subject: string): void {
    this.subject = subject;
    this.changed(this.ref);
  }

  /** Empties a box whose text the run now has. */
  taken(box: string, text: string): void {
    this.words = { box, text };
    this.changed(this.ref);
  }

  dispose(): void {
    draftEvents.off('changed', this.changed);
    this.subscriptions.dispose();
    clearTimeout(this.soon);
    clearTimeout(this.clock);
  }

  private readonly changed = (ref: RunRef): void => {
    if (this.listening && keyOf(ref) === keyOf(this.ref)) this.soon ??= setTimeout(() => this.send(), this.pause);
  };

  private send(): void {
    clearTimeout(this.soon);
    clearTimeout(this.clock);
    this.soon = undefined;
    if (!this.listening) return;
    try {
      const start = performance.now();
      this.sendModel();
      // However large the run, its panel takes no more than a fifth of the extension host's time.
      this.pause = Math.max(COALESCE_MS, 4 * (performance.now() - start));
    } catch (error) {
      this.sent = undefined;
      this.post({ type: 'unavailable', reason: messageOf(error) });
    }
  }

  private sendModel(): void {
    const { ref, sent, store } = this;
    const run = store.require(ref);
    this.edited = editedPlan(run, this.edited);
    const unsent = readDrafts(ref).length;
    const model = panelModel(run, { now: Date.now(), activity: store.activity(ref), unsent, edited: this.edited });
    this.sent = model;
    if (sent) {
      const changes = changesBetween(sent, model);
      if (changes.length > 0) this.post({ type: 'changes', changes });
    } else {
      this.panel.title = oneLine(model.header.title, 40);
      this.post({ type: 'model', model, saved: ref });
    }
    if (this.subject !== undefined) this.post({ type: 'reveal', subject: this.subject });
    this.subject = undefined;
    if (this.words) this.post({ type: 'taken', ...this.words });
    this.words = undefined;
    // Times move on, and a waiting plan may be edited in any program.
    if (isLive(run) || planQuestion(run)) this.clock = setTimeout(() => this.send(), CLOCK_MS);
  }

  private post(message: PanelMessage): void {
    void this.panel.webview.postMessage(message);
  }
}
