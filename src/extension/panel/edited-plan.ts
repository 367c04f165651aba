import { statSync } from 'node:fs';
import { readTextFile } from '../../core/documents/text-file';
import { openQuestions, type QuestionState, type RunState } from '../../core/journal/state';
import { PLAN_LIMITS } from '../../core/plans/limits';
import { readPlan } from '../../core/plans/reader';
import { unsavedDocument } from '../saving';
import type { EditedPlan } from './header-view';

export function planQuestion(run: RunState): QuestionState | undefined {
  return openQuestions(run).find(({ kind }) => kind === 'plan');
}

/** Returns the waiting plan if its file, saved or not, has been edited. `last` avoids parsing the same text again. */
export function editedPlan(run: RunState, last: EditedPlan | undefined): EditedPlan | undefined {
  const question = planQuestion(run);
  const current = question?.file ? versionOf(question.file) : undefined;
  if (!question?.file || !current || !run.plan) return undefined;
  const { text, changedAt } = current;
  const words = (plan: string): string => plan.replaceAll('\r\n', '\n').trim();
  if (words(text) === words(run.plan.text)) return undefined;
  const done = run.tasks.filter(({ status }) => status === 'done').map(({ id }) => id);
  const { plan, problems } = text === last?.text ? last : readPlan(text, question.file, { done });
  return { text, plan, problems, asked: changedAt < question.askedAt };
}

function versionOf(file: string): { text: string; changedAt: number } | undefined {
  const unsaved = unsavedDocument(file);
  if (unsaved) return { text: unsaved.getText(), changedAt: Date.now() };
  const read = readTextFile(file, PLAN_LIMITS.bytes);
  return 'text' in read ? { text: read.text, changedAt: statSync(file).mtimeMs } : undefined;
}
