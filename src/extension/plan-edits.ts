import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { namesIn } from '../core/files';
import { InputError } from '../core/problem';
import { waitingPlan } from './diagnostics';
import { reportingErrors } from './host';
import { planQuestion } from './panel/edited-plan';
import { keyOf, type RunStore } from './run-store';
import { saveDocument, unsavedDocument } from './saving';
import { realPath, uriOf } from './uris';

/** A planner's new plan replaces `plan.md`. What the person typed there while it worked goes to a file of its own. */
export function keepPlanEdits(context: vscode.ExtensionContext, store: RunStore): void {
  const proposed = new Map<string, string>();
  const savedMeanwhile = new Map<string, string>();
  context.subscriptions.push(
    vscode.workspace.onDidSaveTextDocument((document) => {
      if (basename(document.uri.path) === 'plan.md' && !waitingPlan(store, document.uri))
        savedMeanwhile.set(realPath(document.uri.fsPath), document.getText());
    }),
    store.onDidChange((ref) => {
      const run = store.get(ref);
      const question = run && planQuestion(run);
      if (!question?.file || !run?.plan) return;
      const { file } = question;
      const version = String(run.history.findLastIndex(({ kind }) => kind === 'plan.proposed'));
      const before = proposed.get(keyOf(ref)) ?? version;
      proposed.set(keyOf(ref), version);
      const typed = before === version ? undefined : (unsavedDocument(file)?.getText() ?? savedMeanwhile.get(file));
      savedMeanwhile.delete(file);
      if (typed !== undefined) void reportingErrors(() => setAside(file, typed));
    }),
  );
}

/** Saves the person's edits of a waiting plan. Edits of an earlier plan cannot be saved over it, and are set aside. */
export async function savePlan(file: string): Promise<void> {
  const document = unsavedDocument(file);
  if (!document || (await saveDocument(document))) return;
  await setAside(file, document.getText());
  throw new InputError(
    'Your edits could not be saved over this plan, so nothing was answered. Read it, and answer again.',
  );
}

async function setAside(file: string, text: string): Promise<void> {
  const earlier = namesIn(dirname(file)).filter((name) => name.startsWith('plan-your-edits'));
  const kept = join(dirname(file), `plan-your-edits-${earlier.length + 1}.md`);
  writeFileSync(kept, text, { flag: 'wx' });
  const document = unsavedDocument(file);
  if (document) {
    const { viewColumn } = vscode.window.visibleTextEditors.find((editor) => editor.document === document) ?? {};
    await vscode.window.showTextDocument(document, viewColumn);
    // This command takes no file, and reverts whichever is active.
    if (vscode.window.activeTextEditor?.document === document)
      await vscode.commands.executeCommand('workbench.action.files.revert');
  }
  void vscode.window
    .showInformationMessage(`There is a new plan. What you typed in the old one is in ${basename(kept)}.`, 'Compare')
    .then((choice) => choice && vscode.commands.executeCommand('vscode.diff', uriOf(kept), uriOf(file)));
}
