import * as vscode from 'vscode';
import { installedAgents } from '../core/control/stand-in';
import { loadSettings } from '../core/settings/reader';
import { resolveSettings } from '../core/settings/resolve';
import { setContext } from './context-keys';
import { editorHost } from './host';
import type { RunStore } from './run-store';
import type { Workspace } from './workspace';

/**
 * Tells the empty Runs view whether there is an agent to launch. It looks for the file without running it, because an
 * untrusted repository may name the command.
 */
export function watchAgentPresence(context: vscode.ExtensionContext, workspace: Workspace, store: RunStore): void {
  let looking = false;

  async function look(): Promise<void> {
    const [project] = workspace.projects;
    if (looking || !project || !vscode.workspace.isTrusted || store.loading || store.list().length > 0) return;
    looking = true;
    const { env } = editorHost(context, project);
    const file = loadSettings(project.root).value;
    const settings = resolveSettings({ file, env });
    const { files, standIns } = await installedAgents(project.root, settings, file, env);
    const found = files.has(settings.agent.default) || standIns.length > 0;
    setContext('agent', found ? 'found' : 'missing');
    looking = false;
  }

  context.subscriptions.push(
    store.onDidChangeList(look),
    workspace.onDidChange(look),
    vscode.workspace.onDidGrantWorkspaceTrust(look),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('muster') && look()),
  );
}
