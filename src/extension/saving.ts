import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { InputError } from '../core/problem';
import { realPath } from './uris';

const OTHER_SAVE_MS = 10_000;
const POLL_MS = 25;

export function unsavedDocument(file: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(
    ({ uri, isDirty }) => isDirty && uri.scheme === 'file' && realPath(uri.fsPath) === realPath(file),
  );
}

/**
 * Says whether the document is saved. The editor refuses a save while it prepares another, such as an auto-save or one
 * that a formatter holds, and that refusal looks like any failure. So this waits to see whether the other one ends.
 */
export async function saveDocument(document: vscode.TextDocument): Promise<boolean> {
  if (await document.save()) return true;
  const deadline = Date.now() + OTHER_SAVE_MS;
  while (document.isDirty && Date.now() < deadline) await sleep(POLL_MS);
  return !document.isDirty;
}

/** Saves those of the files that have unsaved edits, since a run reads them from the disk. Says whether any had. */
export async function saveFiles(files: string[]): Promise<boolean> {
  const unsaved = files.flatMap((file) => unsavedDocument(file) ?? []);
  for (const document of unsaved) {
    if (!(await saveDocument(document)))
      throw new InputError(
        `${document.uri.fsPath} could not be saved, so nothing was started. Save it, and try again.`,
      );
  }
  return unsaved.length > 0;
}
