import * as vscode from 'vscode';
import { Cancelled } from '../../core/control/host';
import type { Project } from '../../core/project';
import { settingsPath } from '../../core/settings/reader';
import type { Folder } from '../folder-contents';
import { pick } from '../pickers';
import { saveFiles } from '../saving';
import { namesBelow, realPath } from '../uris';
import type { Workspace } from '../workspace';

export type Repository = Folder & { project: Project };

/** Returns the `given` folder, the only one, or the one that the person picks, with its files read again. */
export async function chooseFolder(workspace: Workspace, title: string, given?: Folder): Promise<Folder> {
  workspace.findFolders();
  const [first, second] = workspace.folders;
  if (!first) offer('Open a folder for Muster to work in.', 'Open Folder', 'workbench.action.files.openFolder');
  const active = folderOf(workspace, vscode.window.activeTextEditor?.document.uri);
  const options = workspace.folders.map((folder) => ({
    value: folder,
    label: folder.name,
    description: folder.root,
    icon: 'root-folder',
    preferred: folder === active,
  }));
  const folder =
    workspace.folders.find(({ root }) => root === given?.root) ??
    (second ? await pick({ title, placeholder: 'Choose a folder', options }) : first);
  await workspace.read(folder);
  return folder;
}

/** Also saves the person's edits to the settings, the skills and the tasks, so that a run gets what they see. */
export async function chooseSavedFolder(workspace: Workspace, title: string, given?: Folder): Promise<Folder> {
  const folder = await chooseFolder(workspace, title, given);
  const files = [...folder.skills, ...(folder.backlog?.tasks ?? [])].map(({ file }) => file);
  if (await saveFiles([settingsPath(folder.root), ...files])) await workspace.read(folder);
  return folder;
}

export async function chooseRepository(workspace: Workspace, title: string, given?: Folder): Promise<Repository> {
  const folder = await chooseSavedFolder(workspace, title, given);
  if (folder.project) return folder as Repository;
  offer('Muster works in a git repository, and this folder is in none.', 'Initialize Repository', 'git.init');
}

/** Returns the innermost folder that holds the file. */
export function folderOf(workspace: Workspace, uri: vscode.Uri | undefined): Folder | undefined {
  if (uri?.scheme !== 'file') return undefined;
  const holders = workspace.folders.filter(({ root }) => namesBelow(root, realPath(uri.fsPath)));
  return holders.sort((a, b) => b.root.length - a.root.length)[0];
}

function offer(message: string, button: string, command: string): never {
  void vscode.window
    .showInformationMessage(message, button)
    .then((choice) => choice && vscode.commands.executeCommand(command));
  throw new Cancelled();
}
