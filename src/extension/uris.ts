import { realpathSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { unlessMissing } from '../core/files';
import { InputError } from '../core/problem';

/** The core names files with links resolved, while the editor names them as the person opened them. */
export function realPath(path: string): string {
  return unlessMissing(() => realpathSync.native(path)) ?? path;
}

/** Returns the names that lead from `dir` down to `file`, or undefined if the file is outside it. */
export function namesBelow(dir: string, file: string): string[] | undefined {
  const path = relative(dir, file);
  const names = path.split(sep);
  return names[0] === '..' || isAbsolute(path) ? undefined : names;
}

/** Returns the editor's name for a file that the core named, so that the file does not open twice. */
export function uriOf(file: string): vscode.Uri {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const names = namesBelow(realPath(uri.fsPath), file);
    if (names) return vscode.Uri.joinPath(uri, ...names);
  }
  return vscode.Uri.file(file);
}

export function unsavedDocument(file: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(
    ({ uri, isDirty }) => isDirty && uri.scheme === 'file' && realPath(uri.fsPath) === realPath(file),
  );
}

/** Saves those of the files that have unsaved edits, since a run reads them from the disk. Says whether any had. */
export async function saveFiles(files: string[]): Promise<boolean> {
  const unsaved = files.flatMap((file) => unsavedDocument(file) ?? []);
  for (const document of unsaved) {
    if (!(await document.save()) && document.isDirty)
      throw new InputError(`${document.uri.fsPath} could not be saved, so nothing was started.`);
  }
  return unsaved.length > 0;
}
