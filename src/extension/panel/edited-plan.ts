import * as vscode from 'vscode';
import { readTextFile } from '../../core/documents/text-file';
import { openQuestions, type RunState } from '../../core/journal/state';
import { PLAN_LIMITS } from '../../core/plans/limits';
import { readPlan } from '../../core/plans/reader';
import type { EditedPlan } from './header-view';

export function waitingPlanFile(run: RunState): string | undefined {
  return openQuestions(run).find(({ kind }) => kind === 'plan')?.file;
}

/** Unset unless a plan waits and its file, saved or not, differs from it. `last` is returned where it still holds. */
export function editedPlan(run: RunState, last: EditedPlan | undefined): EditedPlan | undefined {
  const file = waitingPlanFile(run);
  const text = file && textIn(file);
  if (!file || text === undefined || !run.plan) return undefined;
  const words = (plan: string): string => plan.replaceAll('\r\n', '\n').trim();
  if (words(text) === words(run.plan.text)) return undefined;
  if (text === last?.text) return last;
  const done = run.tasks.filter(({ status }) => status === 'done').map(({ id }) => id);
  return { text, ...readPlan(text, file, { done }) };
}

function textIn(file: string): string | undefined {
  const { fsPath } = vscode.Uri.file(file);
  const unsaved = vscode.workspace.textDocuments.find(({ uri, isDirty }) => isDirty && uri.fsPath === fsPath);
  if (unsaved) return unsaved.getText();
  const read = readTextFile(file, PLAN_LIMITS.bytes);
  return 'text' in read ? read.text : undefined;
}
