import * as vscode from 'vscode';
import { startRun } from '../../core/control/start';
import { isLive } from '../../core/journal/state';
import { createDemo } from '../../demo/start';
import { demoProject, rememberDemo } from '../demo-project';
import { editorHost } from '../host';
import { registerCommands, trusted, withProgress } from '../registration';
import { keyOf, type RunRef, type RunStore } from '../run-store';

const SCRIPTED =
  'This demo is scripted: no model is called and nothing is charged. Git, the tests and Muster itself are real. ' +
  'A squad goes first, then a pipeline, in a sample project outside your workspace.';

export function registerDemo(
  context: vscode.ExtensionContext,
  store: RunStore,
  started: (ref: RunRef) => Promise<void>,
): void {
  async function runDemo(): Promise<void> {
    const earlier = demoProject(context)?.root;
    const going = store.list().find(({ ref, state }) => ref.project.root === earlier && state && isLive(state));
    if (going) return started(going.ref);
    const { project, host, requests } = await withProgress(() =>
      createDemo(editorHost(context, undefined), { live: false }),
    );
    await rememberDemo(context, project);
    void vscode.window.showInformationMessage(SCRIPTED);
    for (const request of requests) {
      const ref = { project, id: await withProgress(() => startRun(project, request, host)) };
      await started(ref);
      await ended(store, ref);
      if (store.get(ref)?.status !== 'done') return;
    }
  }

  registerCommands(context, trusted({ runDemo }));
}

function ended(store: RunStore, ref: RunRef): Promise<void> {
  return new Promise((resolve) => {
    const look = (): void => {
      const run = store.get(ref);
      if (run && isLive(run)) return;
      subscription.dispose();
      resolve();
    };
    const subscription = store.onDidChange((changed) => keyOf(changed) === keyOf(ref) && look());
    look();
  });
}
