import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Folder } from './folder-contents';
import { editorHost } from './host';
import type { Workspace } from './workspace';

/** VS Code has this since 1.101, which is newer than the types that Muster is built with. */
interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, string>,
    version: string,
  ) => object;
  lm?: {
    registerMcpServerDefinitionProvider?(
      id: string,
      provider: { onDidChangeMcpServerDefinitions: vscode.Event<void>; provideMcpServerDefinitions(): object[] },
    ): vscode.Disposable;
  };
}

/** Offers `muster mcp` to the editor's chat, for each open repository. The editor starts it when it is used. */
export function registerMcpServer(context: vscode.ExtensionContext, workspace: Workspace): void {
  const { lm, McpStdioServerDefinition: Definition } = vscode as McpApi;
  // Before 1.101 the function may be there as a proposal, which throws for a published extension.
  const isOffered = vscode.version.localeCompare('1.101', 'en', { numeric: true }) >= 0;
  if (!isOffered || !lm?.registerMcpServerDefinitionProvider || !Definition) return;
  const changes = new vscode.EventEmitter<void>();

  const serverFor = ({ name, root, project }: Folder): object => {
    const { env, cwd = root } = editorHost(context, project);
    // The editor stores a definition, so it gets only what Muster adds to the environment, and no keys.
    const added = Object.entries(env).flatMap(([key, value]) =>
      value && value !== process.env[key] ? [[key, value]] : [],
    );
    return new Definition(
      workspace.projects.length > 1 ? `Muster (${name})` : 'Muster',
      process.execPath,
      [join(context.extensionPath, 'dist', 'cli.js'), 'mcp', cwd],
      { ...Object.fromEntries(added), ELECTRON_RUN_AS_NODE: '1' },
      context.extension.packageJSON.version,
    );
  };

  context.subscriptions.push(
    changes,
    workspace.onDidChangeFolders(() => changes.fire()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changes.fire()),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('muster') && changes.fire()),
    lm.registerMcpServerDefinitionProvider('muster', {
      onDidChangeMcpServerDefinitions: changes.event,
      provideMcpServerDefinitions: () =>
        vscode.workspace.isTrusted ? workspace.folders.filter(({ project }) => project).map(serverFor) : [],
    }),
  );
}
