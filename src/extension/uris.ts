import { realpathSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { unlessMissing } from '../core/files';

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
