import { basename } from 'node:path';
import * as vscode from 'vscode';
import { openQuestions } from '../core/journal/state';
import { readPlan } from '../core/plans/reader';
import type { Problem } from '../core/problem';
import { readSettings, settingsPath } from '../core/settings/reader';
import { readSkill } from '../core/skills/reader';
import { setContext } from './context-keys';
import { problemsOf } from './folder-contents';
import { groupBy } from './lists';
import { isNamedPlan, mayBePlan } from './plan-files';
import type { ListedRun, RunStore } from './run-store';
import { realPath, uriOf } from './uris';
import type { Workspace } from './workspace';

const TYPING_MS = 300;

/** If the file is a plan that waits for approval, returns its run and the question. */
export function waitingPlan(store: RunStore, uri: vscode.Uri): (ListedRun & { questionId: string }) | undefined {
  if (basename(uri.path) !== 'plan.md') return undefined;
  const file = realPath(uri.fsPath);
  for (const run of store.list()) {
    const question = run.state && openQuestions(run.state).find((open) => open.file === file);
    if (question) return { ...run, questionId: question.id };
  }
  return undefined;
}

/**
 * Shows the problems of skills, settings, tasks and plans in the Problems view, using unsaved text where there is any.
 * It also tells the editor's title bar whether the active file is a plan.
 */
export function registerDiagnostics(context: vscode.ExtensionContext, workspace: Workspace, store: RunStore): void {
  const collection = vscode.languages.createDiagnosticCollection('muster');
  const plans = new WeakMap<vscode.TextDocument, { stamp: string; problems?: Problem[] }>();
  let timer: NodeJS.Timeout | undefined;

  /** Returns undefined for a document that is not a plan, such as a guide that only quotes one. */
  function planProblems(document: vscode.TextDocument): Problem[] | undefined {
    if (document.languageId !== 'markdown' || document.uri.scheme !== 'file') return undefined;
    const tasks = waitingPlan(store, document.uri)?.state?.tasks;
    // An approved plan is only a record, so it is not checked.
    if (!tasks && document.uri.path.includes('/.formation/reports/')) return undefined;
    const done = (tasks ?? []).filter(({ status }) => status === 'done').map(({ id }) => id);
    const stamp = `${document.version} ${done}`;
    if (plans.get(document)?.stamp !== stamp) {
      const [file, text] = [document.uri.fsPath, document.getText()];
      const read = mayBePlan(file, text) ? readPlan(text, file, { done }) : undefined;
      plans.set(document, {
        stamp,
        problems: read?.plan.tasks.length || isNamedPlan(file) ? read?.problems : undefined,
      });
    }
    return plans.get(document)?.problems;
  }

  function unsavedProblems(document: vscode.TextDocument): Problem[] | undefined {
    if (!document.isDirty || document.uri.scheme !== 'file') return undefined;
    const file = realPath(document.uri.fsPath);
    for (const { root, skills } of workspace.folders) {
      const skill = skills.find((entry) => entry.file === file);
      if (skill) return readSkill(document.getText(), file, skill.formation).problems;
      if (file === settingsPath(root)) return readSettings(document.getText(), file).problems;
    }
    return undefined;
  }

  function publish(): void {
    const byFile: Map<string, Problem[]> = groupBy(workspace.folders.flatMap(problemsOf), ({ file }) => file);
    for (const document of vscode.workspace.textDocuments) {
      const problems = planProblems(document) ?? unsavedProblems(document);
      if (problems) byFile.set(realPath(document.uri.fsPath), problems);
    }
    const entries: [vscode.Uri, vscode.Diagnostic[] | undefined][] = [];
    for (const [uri] of collection) entries.push([uri, undefined]);
    for (const [file, problems] of byFile) entries.push([uriOf(file), problems.map(diagnosticOf)]);
    collection.set(entries);
    describeActiveEditor();
  }

  function describeActiveEditor(): void {
    const document = vscode.window.activeTextEditor?.document;
    const waiting = document && waitingPlan(store, document.uri);
    setContext('plan', waiting ? 'waiting' : document && planProblems(document) ? 'runnable' : undefined);
  }

  function publishSoon({ uri, languageId }: vscode.TextDocument): void {
    if (uri.scheme !== 'file' || (languageId !== 'markdown' && !uri.path.includes('/.formation/'))) return;
    clearTimeout(timer);
    timer = setTimeout(publish, TYPING_MS);
  }

  for (const document of vscode.workspace.textDocuments) publishSoon(document);
  context.subscriptions.push(
    collection,
    workspace.onDidChange(publish),
    vscode.workspace.onDidOpenTextDocument(publishSoon),
    vscode.workspace.onDidCloseTextDocument(publishSoon),
    vscode.workspace.onDidChangeTextDocument(({ document }) => publishSoon(document)),
    vscode.window.onDidChangeActiveTextEditor(describeActiveEditor),
    store.onDidChange(() => store.loading || describeActiveEditor()),
    store.onDidChangeList(describeActiveEditor),
    { dispose: () => clearTimeout(timer) },
  );
}

function diagnosticOf({ line, message, severity }: Problem): vscode.Diagnostic {
  const { Error: error, Warning: warning } = vscode.DiagnosticSeverity;
  const range = new vscode.Range(line - 1, 0, line - 1, Number.MAX_SAFE_INTEGER);
  const diagnostic = new vscode.Diagnostic(range, message, severity === 'error' ? error : warning);
  diagnostic.source = 'Muster';
  return diagnostic;
}
