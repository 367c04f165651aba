import type * as vscode from 'vscode';
import { type ListedWorker, listWorkers, NO_WORKER } from '../../core/control/workers';
import { messageOf } from '../../core/problem';
import { QUEUE_VARIABLE } from '../../core/processes/environment';
import { setContext } from '../context-keys';
import { inert } from '../inert-text';
import { RowTree } from './row-tree';
import { workerRows } from './worker-rows';

const LOOK_MS = 2000;

/** The view is there only if a queue is named, and asks the server only while it is in sight. */
export function registerWorkersView(context: vscode.ExtensionContext): void {
  if (!process.env[QUEUE_VARIABLE]?.trim()) return;
  let workers: ListedWorker[] = [];
  let looking = false;
  const tree = new RowTree('muster.workers', () => workerRows(workers));

  async function look(): Promise<void> {
    if (looking || !tree.view.visible) return;
    looking = true;
    try {
      workers = await listWorkers(process.env);
      tree.view.message = workers.length === 0 ? NO_WORKER : undefined;
    } catch (error) {
      workers = [];
      tree.view.message = inert(messageOf(error), 500);
    }
    looking = false;
    tree.refresh();
  }

  const clock = setInterval(look, LOOK_MS);
  context.subscriptions.push(tree, tree.view.onDidChangeVisibility(look), { dispose: () => clearInterval(clock) });
  setContext('queue', true);
}
