import * as vscode from 'vscode';
import { type Announcement, Announcer } from './announcements';
import { inert } from './inert-text';
import type { RunRef, RunStore } from './run-store';

export function registerNotifications(context: vscode.ExtensionContext, store: RunStore): void {
  const announcer = new Announcer(Date.now());
  context.subscriptions.push(
    store.onDidChange((ref) => {
      const run = store.get(ref);
      for (const announcement of run ? announcer.news(run) : []) void announce(ref, announcement);
    }),
  );
}

async function announce(ref: RunRef, { level, text, actions }: Announcement): Promise<void> {
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const show = { info: showInformationMessage, warning: showWarningMessage, error: showErrorMessage }[level];
  const action = await show(inert(text, 600), ...actions);
  if (action) await vscode.commands.executeCommand(action.command, ref, ...(action.args ?? []));
}
