import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { withoutApiKey } from '../core/agents/billing';
import { EXTENSIONS_VARIABLE } from '../core/agents/claude/editor-extension';
import { SETTING_VARIABLE } from '../core/agents/program';
import { Cancelled, type Host, type Person } from '../core/control/host';
import { InputError, messageOf, type Problem, type Remedy } from '../core/problem';
import type { Project } from '../core/project';
import { withAdvice } from '../core/reports/run-view';
import { plain } from '../core/wording';
import { EDITOR_REMEDIES, REMEDY_BUTTONS } from './advice';
import { demoProject } from './demo-project';
import { inert } from './inert-text';
import { log } from './log';
import { namesBelow, realPath, uriOf } from './uris';

const MESSAGE_LENGTH = 600;

const person: Person = {
  async choose({ text, detail, choices }) {
    const buttons = choices.map(({ id, label }) => ({ id, title: label, isCloseAffordance: id === 'cancel' }));
    const options = { modal: true, detail: detail && plain(detail) };
    return (await vscode.window.showInformationMessage(inert(text, MESSAGE_LENGTH), options, ...buttons))?.id;
  },
};

/** With no `project`, only the user's own settings apply. */
export function editorHost(context: vscode.ExtensionContext, project: Project | undefined): Host {
  return {
    installation: context.extensionPath,
    env: environmentFor(context, project),
    cwd: openFolderOf(project)?.uri.fsPath,
    person,
    keepsReadTasks: true,
    notify: (message, remedy) => void notify(message, remedy),
  };
}

async function notify(message: string, remedy: Remedy | undefined): Promise<void> {
  const button = remedy && REMEDY_BUTTONS[remedy.kind];
  const pressed = await vscode.window.showInformationMessage(shown(message, remedy), ...(button ? [button] : []));
  if (pressed) await vscode.commands.executeCommand(pressed.command);
}

/** A window may have several folders of one repository open. That of the active editor comes first. */
function openFolderOf(project: Project | undefined): vscode.WorkspaceFolder | undefined {
  const active = vscode.window.activeTextEditor?.document.uri;
  return [active && vscode.workspace.getWorkspaceFolder(active), ...(vscode.workspace.workspaceFolders ?? [])].find(
    (folder) => folder && project && namesBelow(project.root, realPath(folder.uri.fsPath)),
  );
}

function environmentFor(context: vscode.ExtensionContext, project: Project | undefined): NodeJS.ProcessEnv {
  // A demo run that is resumed or corrected must stay with its scripted agent.
  if (project && project.root === demoProject(context)?.root) {
    return { ...withoutApiKey(process.env), MUSTER_AGENT_COMMAND: undefined };
  }
  const folder = openFolderOf(project);
  const command = vscode.workspace.getConfiguration('muster', folder).get<string>('agentCommand')?.trim();
  const env = {
    ...process.env,
    [EXTENSIONS_VARIABLE]: dirname(context.extensionPath),
    [SETTING_VARIABLE]: 'muster.agentCommand',
  };
  return command ? { ...env, MUSTER_AGENT_COMMAND: command } : env;
}

/** Returns whether the workspace is trusted, and tells the person if it is not. */
export function requireTrust(): boolean {
  if (vscode.workspace.isTrusted) return true;
  const manage = 'Manage Workspace Trust';
  void vscode.window
    .showWarningMessage('Muster runs agents and project commands only in a workspace that you trust.', manage)
    .then((choice) => choice && vscode.commands.executeCommand('workbench.trust.manage'));
  return false;
}

/** Runs a person's command and shows its error. It never rejects, and does not wait for the message to close. */
export async function reportingErrors(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Cancelled)) void report(error);
  }
}

export async function openAtLine({ file, line }: Pick<Problem, 'file' | 'line'>): Promise<void> {
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  await vscode.commands.executeCommand('vscode.open', uriOf(file), { selection });
}

async function report(error: unknown): Promise<void> {
  if (!(error instanceof InputError)) {
    log().error(error instanceof Error ? error : String(error));
    const message = `Muster could not do that: ${inert(messageOf(error), MESSAGE_LENGTH)}`;
    if (await vscode.window.showErrorMessage(message, 'Show Log')) log().show();
    return;
  }
  log().warn(plain(error.message));
  const problem = error.problems.find(({ severity }) => severity === 'error');
  if (problem) {
    const more = error.problems.length > 1 ? ` (and ${error.problems.length - 1} more)` : '';
    const place = `${vscode.workspace.asRelativePath(uriOf(problem.file))}:${problem.line}`;
    const message = `${error.message.split('\n')[0]} ${place}: ${problem.message}${more}`;
    if (await vscode.window.showErrorMessage(shown(message, error.remedy), 'Go to Problem')) await openAtLine(problem);
  } else {
    const button = error.remedy && REMEDY_BUTTONS[error.remedy.kind];
    const buttons = [button ?? [], error.message.length > MESSAGE_LENGTH ? { title: 'Show Log' } : []].flat();
    const pressed = await vscode.window.showErrorMessage(shown(error.message, error.remedy), ...buttons);
    if (button && pressed === button) await vscode.commands.executeCommand(button.command);
    else if (pressed) log().show();
  }
}

function shown(message: string, remedy: Remedy | undefined): string {
  return withAdvice(inert(message, MESSAGE_LENGTH), remedy && EDITOR_REMEDIES[remedy.kind]);
}
