import type * as vscode from 'vscode';
import type { Project } from '../core/project';

const KEY = 'demo';

/** Returns the sample repository of this workspace's last demo. Its runs are listed beside the workspace's own. */
export function demoProject(context: vscode.ExtensionContext): Project | undefined {
  return context.workspaceState.get(KEY);
}

export function rememberDemo(context: vscode.ExtensionContext, project: Project): Thenable<void> {
  return context.workspaceState.update(KEY, project);
}
