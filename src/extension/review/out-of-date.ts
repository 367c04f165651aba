import * as vscode from 'vscode';
import type { RunStore } from '../run-store';
import { type Diff, keyOfDiff } from './documents';
import { newerThan } from './ranges';

const SHOW = 'Show the Latest';

/** A diff stays on its commits while it is read. This says when the work has moved on, and offers to follow it. */
export function sayWhenOutOfDate(store: RunStore, activeDiff: () => Diff | undefined): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('outOfDate', vscode.StatusBarAlignment.Left);
  item.name = 'Muster Diff';
  item.text = `$(history) This diff is out of date: ${SHOW}`;
  item.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
  let shown: string | undefined;

  function look(): void {
    const diff = activeDiff();
    const run = diff && store.get(diff.ref);
    const newer = run && newerThan(run, diff.range);
    const key = newer && keyOfDiff({ ref: diff.ref, range: newer });
    if (key === shown) return;
    shown = key;
    if (!newer) {
      item.hide();
      return;
    }
    item.command = {
      command: 'muster.review.open',
      title: SHOW,
      arguments: [{ ref: diff.ref, subject: newer.subject }],
    };
    item.show();
  }

  return vscode.Disposable.from(
    item,
    store.onDidChange(look),
    vscode.workspace.onDidOpenTextDocument(look),
    vscode.window.tabGroups.onDidChangeTabs(look),
    vscode.window.tabGroups.onDidChangeTabGroups(look),
  );
}
