import * as vscode from 'vscode';
import { isLive } from '../../core/journal/state';
import { setContext } from '../context-keys';
import type { RunStore } from '../run-store';
import { readyFor } from './ready-for';
import { RowTree } from './row-tree';
import { runRows } from './run-rows';
import { statusOf } from './status-text';
import type { RunTarget } from './work-rows';

const STATUS_MS = 100;

export function registerRunsView(context: vscode.ExtensionContext, store: RunStore): RowTree<RunTarget> {
  const tree = new RowTree<RunTarget>('muster.runs', () => runRows(store.list(), Date.now()), {
    showCollapseAll: true,
    canSelectMany: true,
  });
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left);
  item.name = 'Muster';
  item.command = 'muster.runs.focus';
  let live = false;
  let shown = '';
  let timer: NodeJS.Timeout | undefined;

  function showStatus(): void {
    timer = undefined;
    const runs = store.list().flatMap(({ state }) => state ?? []);
    live = runs.some(isLive);
    setContext('runs', runs.length > 0 ? 'some' : store.loading ? undefined : 'none');
    setContext('live', live);
    setContext('can', readyFor(runs).join(' '));
    const status = statusOf(runs);
    if (JSON.stringify(status) === shown) return;
    shown = JSON.stringify(status);
    const { waiting } = status;
    tree.view.badge = waiting > 0 ? { value: waiting, tooltip: `${waiting} waiting for you` } : undefined;
    if (!status.item) {
      item.hide();
      return;
    }
    item.text = `$(${status.item.icon}) ${status.item.text}`;
    item.tooltip = status.item.tooltip;
    item.accessibilityInformation = { label: status.item.tooltip };
    item.show();
  }

  function refresh(): void {
    tree.refresh();
    timer ??= setTimeout(showStatus, STATUS_MS);
  }

  const clock = setInterval(() => live && tree.view.visible && tree.refresh(), 1000);
  context.subscriptions.push(tree, item, store.onDidChange(refresh), store.onDidChangeList(refresh), {
    dispose() {
      clearInterval(clock);
      clearTimeout(timer);
    },
  });
  return tree;
}
