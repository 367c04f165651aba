import * as vscode from 'vscode';
import { hasPullRequests } from '../../core/journal/pull-request';
import { isLive, type RunState } from '../../core/journal/state';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunStore } from '../run-store';
import { chooseRun, type RunArgument } from './run-choice';

export function registerSync(context: vscode.ExtensionContext, store: RunStore): void {
  async function sync(argument: RunArgument): Promise<void> {
    const fits = (run: RunState): boolean => !isLive(run) && hasPullRequests(run);
    const none = 'No run has an open pull request.';
    const { ref, run } = await chooseRun(store, argument, { title: 'Sync Pull Request', fits, none });
    const { project } = ref;
    const { runToSync, syncRun, withPullRequests } = await import('../../core/control/sync');
    for (const { id } of withPullRequests(project, runToSync(project, run.id))) {
      const { started, message } = await withProgress(() => syncRun(project, id, {}, editorHost(context, project)));
      store.refresh({ project, id });
      // What a runner does is announced when it ends.
      if (!started) void vscode.window.showInformationMessage(inert(message, 600));
    }
  }

  registerCommands(context, trusted({ sync }));
}
