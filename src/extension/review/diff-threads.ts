import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { type Diff, uriOf } from './documents';
import type { Draft } from './drafts';
import type { CommentView, ThreadView } from './thread-views';

/** The editor passes this object to a comment's commands. */
export interface ShownComment extends vscode.Comment {
  draft?: Draft;
  owner: DiffThreads;
}

interface Shown {
  thread: vscode.CommentThread;
  view: ThreadView;
}

export class DiffThreads implements vscode.Disposable {
  private readonly shown = new Map<string, Shown>();
  private readonly editing = new Set<string>();
  private updated: Promise<unknown> = Promise.resolve();
  private queued?: Promise<void>;
  private disposed = false;

  constructor(
    readonly diff: Diff,
    private readonly controller: vscode.CommentController,
    private readonly load: () => Promise<ThreadView[]>,
  ) {}

  /** Calls that arrive during an update share the next one. */
  update(): Promise<void> {
    this.queued ??= this.updated.then(async () => {
      this.queued = undefined;
      const views = await this.load();
      if (!this.disposed) this.show(views);
    });
    this.updated = this.queued.catch(() => undefined);
    return this.queued;
  }

  viewOf(thread: vscode.CommentThread): ThreadView | undefined {
    return [...this.shown.values()].find((shown) => shown.thread === thread)?.view;
  }

  expand(key: string): ThreadView | undefined {
    const shown = this.shown.get(key);
    if (shown) shown.thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return shown?.view;
  }

  setEditing({ id }: Draft, editing: boolean): void {
    if (editing) this.editing.add(id);
    else this.editing.delete(id);
    for (const shown of this.shown.values()) {
      if (shown.view.comments.some(({ draft }) => draft?.id === id)) this.draw(shown);
    }
  }

  dispose(): void {
    this.disposed = true;
    this.show([]);
  }

  private show(views: ThreadView[]): void {
    const gone = new Map(this.shown);
    for (const view of views) {
      gone.delete(view.key);
      const before = this.shown.get(view.key);
      // Drawing a thread again would take the cursor out of a reply that is being typed.
      if (isDeepStrictEqual(before?.view, view)) continue;
      // The editor folds a thread as it resolves, which would hide the fix from the person who asked for it.
      const keptOpen = view.expanded && view.resolved && before?.view.resolved === false;
      if (keptOpen) before.thread.dispose();
      const shown = { view, thread: before && !keptOpen ? before.thread : this.create(view) };
      this.shown.set(view.key, shown);
      this.draw(shown);
    }
    for (const [key, { thread }] of gone) {
      thread.dispose();
      this.shown.delete(key);
    }
  }

  private create({ place, expanded, comments }: ThreadView): vscode.CommentThread {
    const line = new vscode.Range(place.line - 1, 0, place.line - 1, 0);
    // A thread that starts with no comments is taken for a new one, and keeps its reply box open.
    const shown = comments.map((comment) => this.commentOf(comment));
    const thread = this.controller.createCommentThread(uriOf(this.diff, place), line, shown);
    thread.collapsibleState = vscode.CommentThreadCollapsibleState[expanded ? 'Expanded' : 'Collapsed'];
    return thread;
  }

  private draw({ thread, view }: Shown): void {
    thread.label = view.label;
    thread.contextValue = view.traits.join(' ');
    thread.state = vscode.CommentThreadState[view.resolved ? 'Resolved' : 'Unresolved'];
    thread.comments = view.comments.map((comment) => this.commentOf(comment));
  }

  private commentOf({ author, label, markdown, draft }: CommentView): ShownComment {
    const editing = draft !== undefined && this.editing.has(draft.id);
    return {
      author: { name: author },
      label,
      body: editing ? draft.text : new vscode.MarkdownString(markdown),
      mode: vscode.CommentMode[editing ? 'Editing' : 'Preview'],
      contextValue: draft && 'unsent',
      draft,
      owner: this,
    };
  }
}
