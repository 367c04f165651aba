import * as vscode from 'vscode';
import * as z from 'zod';
import { RUN_ID } from '../../core/journal/paths';
import { openQuestions } from '../../core/journal/state';
import { restoreFiles } from '../../core/reports/restore';
import { answer } from '../commands/answering';
import { sendWords } from '../commands/continuing';
import { reportingErrors, requireTrust } from '../host';
import { keyOf, type RunRef, type RunStore } from '../run-store';
import { uriOf } from '../uris';
import { pageOf } from './page';
import { PanelFeed } from './panel-feed';
import { type PanelRequest, requestIn } from './requests';

const VIEW_TYPE = 'muster.run';

/** Each run has one panel. `subject` is a task or member to scroll to. */
export function registerPanel(
  context: vscode.ExtensionContext,
  store: RunStore,
): { open(ref: RunRef, subject?: string): void } {
  const feeds = new Map<string, PanelFeed>();

  function attach(panel: vscode.WebviewPanel, ref: RunRef): PanelFeed {
    const feed = new PanelFeed(panel, ref, store);
    feeds.set(keyOf(ref), feed);
    panel.onDidDispose(() => {
      feed.dispose();
      if (feeds.get(keyOf(ref)) === feed) feeds.delete(keyOf(ref));
    });
    const { webview } = panel;
    webview.onDidReceiveMessage((message) => {
      const request = requestIn(message);
      if (request) void reportingErrors(() => serve(request, ref, feed));
    });
    panel.iconPath = vscode.Uri.joinPath(context.extensionUri, 'media', 'icons', 'muster.png');
    const dist = vscode.Uri.joinPath(context.extensionUri, 'dist');
    const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    webview.html = pageOf({ source: webview.cspSource, script: asset('panel.js'), style: asset('panel.css') });
    return feed;
  }

  function open(ref: RunRef, subject?: string): void {
    const known = feeds.get(keyOf(ref));
    known?.panel.reveal();
    const create = (): vscode.WebviewPanel =>
      vscode.window.createWebviewPanel(VIEW_TYPE, 'Run', vscode.ViewColumn.Active, { enableFindWidget: true });
    const feed = known ?? attach(create(), ref);
    if (subject !== undefined) feed.reveal(subject);
  }

  /** Whatever starts or changes something asks for trust, as each command does. */
  function serve(request: PanelRequest, ref: RunRef, feed: PanelFeed): unknown {
    const run = vscode.commands.executeCommand;
    switch (request.type) {
      case 'ready':
        return feed.pageLoaded();
      case 'land':
      case 'resume':
      case 'stop':
      case 'requestChanges':
      case 'fixFindings':
      case 'openResult':
        return run(`muster.${request.type}`, ref);
      case 'answer':
        return requireTrust() && answer(context, store, ref, request.question, request.choice, request.text);
      case 'continue':
        return requireTrust() && continueWith(ref, request.text, feed);
      case 'retry':
        return run('muster.retry', ref, request.subject);
      case 'edit':
        return edit(ref, request.question);
      case 'review':
        return run('muster.review.open', {
          ref,
          subject: request.subject,
          round: request.round,
          attempt: request.attempt,
        });
      case 'compareAttempts':
      case 'chooseAttempt':
        return run(`muster.${request.type}`, ref, request);
      case 'showFinding':
      case 'dismissFinding':
        return run(`muster.review.${request.type}`, { ref, subject: request.subject, id: request.id });
      case 'showOutput':
        return run('muster.showOutput', ref, request.log);
      case 'openRun':
        return open({ project: ref.project, id: request.id });
    }
  }

  async function continueWith(ref: RunRef, text: string, feed: PanelFeed): Promise<void> {
    if (await sendWords(context, store, ref, text)) feed.taken('continue', text);
  }

  async function edit(ref: RunRef, question: string): Promise<void> {
    const run = store.get(ref);
    const file = run && openQuestions(run).find(({ id }) => id === question)?.file;
    if (!run || !file || !requireTrust()) return;
    await restoreFiles(ref.project, run);
    await vscode.window.showTextDocument(uriOf(file), { viewColumn: vscode.ViewColumn.Beside, preview: false });
  }

  context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      async deserializeWebviewPanel(panel, state) {
        const ref = savedRef(state);
        // A tab is restored only when it is shown, by which time its run may have been opened in another.
        if (ref) feeds.get(keyOf(ref))?.panel.dispose();
        if (ref) attach(panel, ref);
        else panel.dispose();
      },
    }),
    { dispose: () => [...feeds.values()].map((feed) => feed.dispose()) },
  );
  return { open };
}

function savedRef(state: unknown): RunRef | undefined {
  const project = z.object({ root: z.string(), gitDir: z.string() });
  return z.object({ saved: z.object({ project, id: z.string().regex(RUN_ID) }) }).safeParse(state).data?.saved;
}
