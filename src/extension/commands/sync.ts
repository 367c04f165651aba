import * as vscode from 'vscode';
import { choose, type Host } from '../../core/control/host';
import { hasPullRequests } from '../../core/journal/pull-request';
import { isLive, type RunState } from '../../core/journal/state';
import { short } from '../../core/wording';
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
    const host = editorHost(context, project);
    for (const each of withPullRequests(project, runToSync(project, run.id))) {
      const { id } = each;
      const trust = await askTrust(each, host);
      const { started, message } = await withProgress(() => syncRun(project, id, { trust }, host));
      store.refresh({ project, id });
      // What a runner does is announced when it ends.
      if (!started) void vscode.window.showInformationMessage(inert(message, 600));
    }
  }

  registerCommands(context, trusted({ sync }));
}

/** Where the last sync refused a stranger's commits, returns the newest of them if the person lets them run. */
async function askTrust({ jobs }: RunState, { person }: Host): Promise<string | undefined> {
  const { cause, message } = jobs.at(-1)?.outcome ?? {};
  if (cause?.kind !== 'strangers' || !person) return undefined;
  const choices = [
    { id: 'without', label: 'Sync Without Trusting' },
    { id: 'trust', label: 'Trust and Sync' },
  ];
  const text = `Let the pull request's commits up to ${short(cause.tip)} run on this machine?`;
  return (await choose(person, { text, detail: message, choices })) === 'trust' ? cause.tip : undefined;
}
