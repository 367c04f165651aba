import { basename } from 'node:path';
import * as vscode from 'vscode';
import { sortPointedFiles } from '../../core/control/pointed-files';
import { pathWithin } from '../../core/path-within';
import { labelled } from '../../core/prompts/sections';
import { count } from '../../core/wording';
import { editorHost } from '../host';
import { registerCommands, trusted } from '../registration';
import { saveFiles } from '../saving';
import type { Workspace } from '../workspace';
import { chooseRepository, folderOf, type Repository } from './folder-choice';
import { passageText } from './handed-text';
import { type Launch, TAKE_A_TASK } from './launch-steps';
import { nothingToDo } from './run-choice';

const HAND = 'Hand to Muster';
const FIX = 'Fix with Muster';

/** Starts a run from a selection, from files or from a problem. */
export function registerHandingOver(
  context: vscode.ExtensionContext,
  workspace: Workspace,
  launch: (folder: Repository, asked: Launch) => Promise<void>,
): void {
  async function handFiles(uris: vscode.Uri[]): Promise<void> {
    const paths = uris.map(({ fsPath }) => fsPath);
    if (uris.length === 0 || uris.some(({ scheme }) => scheme !== 'file'))
      nothingToDo('Select some text, or open a file that is saved.');
    const folder = await chooseRepository(workspace, HAND, folderOf(workspace, uris[0]));
    await saveFiles(paths);
    const { named, attach } = await sortPointedFiles(folder.root, paths, editorHost(context, folder.project).env);
    const title = `${HAND}: ${paths.length > 1 ? count(paths.length, 'file') : basename(paths[0] ?? '')}`;
    await launch(folder, { title, formations: TAKE_A_TASK, about: labelled('This is about', named), attach });
  }

  async function handPassage(document: vscode.TextDocument, range: vscode.Range, fixes: boolean): Promise<void> {
    const { uri, fileName } = document;
    // A selection of whole lines ends at the start of the next.
    const last = range.end.character === 0 && !range.isSingleLine ? range.end.line - 1 : range.end.line;
    const lines = document.lineAt(range.start.line).range.union(document.lineAt(last).range);
    const problems = vscode.languages
      .getDiagnostics(uri)
      .filter((problem) => isSerious(problem) && problem.range.intersection(lines))
      .map(({ range: { start }, source, message }) => ({ line: start.line + 1, source, message }));
    // Saving may format the file, so this is read first.
    const text = document.getText(fixes ? lines : range.intersection(lines));
    const verb = fixes ? FIX : HAND;
    const folder = await chooseRepository(workspace, verb, folderOf(workspace, uri));
    const name = (uri.scheme === 'file' && pathWithin(folder.root, fileName)) || basename(fileName);
    const from = range.start.line + 1;
    const about = passageText({ name, language: document.languageId, from, to: last + 1, text, problems });
    if (uri.scheme === 'file') await saveFiles([fileName]);
    const place = `${basename(fileName)}:${from}`;
    const suggestion = fixes ? `Fix the problem at ${place}` : undefined;
    await launch(folder, { title: `${verb}: ${place}`, formations: TAKE_A_TASK, about, suggestion });
  }

  registerCommands(
    context,
    trusted({
      /** The Explorer passes all its selected files, an editor's menu passes its own, and the palette nothing. */
      handOver(clicked?: unknown, selected?: unknown) {
        if (Array.isArray(selected) && selected.length > 0) return handFiles(selected);
        const editor = vscode.window.activeTextEditor;
        const uri = clicked instanceof vscode.Uri ? clicked : editor?.document.uri;
        return editor && !editor.selection.isEmpty && `${editor.document.uri}` === `${uri}`
          ? handPassage(editor.document, editor.selection, false)
          : handFiles(uri ? [uri] : []);
      },
      fixProblem: async (uri: vscode.Uri, range: vscode.Range) =>
        handPassage(await vscode.workspace.openTextDocument(uri), range, true),
    }),
  );
  context.subscriptions.push(
    vscode.languages.registerCodeActionsProvider(
      { scheme: 'file' },
      { provideCodeActions: (document, _, { diagnostics }) => quickFixes(document.uri, diagnostics.filter(isSerious)) },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
}

/** The Problems view takes no menu items from an extension, but lists a problem's quick fixes in its menu. */
function quickFixes(uri: vscode.Uri, diagnostics: vscode.Diagnostic[]): vscode.CodeAction[] {
  if (diagnostics.length === 0 || !vscode.workspace.isTrusted) return [];
  const range = diagnostics.map((problem) => problem.range).reduce((all, one) => all.union(one));
  const title = `${FIX}…`;
  const command = { title, command: 'muster.fixProblem', arguments: [uri, range] };
  // Without `diagnostics`, it is listed after the language's own fixes.
  return [{ title, kind: vscode.CodeActionKind.QuickFix, command }];
}

function isSerious({ severity }: vscode.Diagnostic): boolean {
  return severity <= vscode.DiagnosticSeverity.Warning;
}
