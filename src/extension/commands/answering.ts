import * as vscode from 'vscode';
import { Cancelled } from '../../core/control/host';
import { actOn, resumeRun } from '../../core/control/resume';
import { answerQuestion } from '../../core/control/steer';
import type { Choice, Question } from '../../core/journal/events';
import { isLive, openQuestions } from '../../core/journal/state';
import { oneLine, plain } from '../../core/wording';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { askText, confirm, pick } from '../pickers';
import { savePlan } from '../plan-edits';
import { withProgress } from '../registration';
import { keyOf, type RunRef, type RunStore } from '../run-store';
import { nothingToDo } from './run-choice';

/** A check's output is cut to this many lines. Commands that need approval are always shown whole. */
const OUTPUT_LINES = 25;

/** These questions' answers are on their way. The second click of a double click does nothing. */
const answering = new Set<string>();

/** With no `choiceId` the person is shown the question. A run that has no runner goes on once all is answered. */
export async function answer(
  context: vscode.ExtensionContext,
  store: RunStore,
  ref: RunRef,
  questionId: string | undefined,
  choiceId?: string,
  typed?: string,
): Promise<void> {
  const id = questionId ?? (await pickQuestion(questionsOf(store, ref)));
  const stillOpen = (): Question =>
    questionsOf(store, ref).find((open) => open.id === id) ?? nothingToDo('That question is no longer open.');
  const question = stillOpen();
  // An agent's question that fits in the box for its answer needs no dialog first.
  const isShort = question.kind === 'decision' && !question.detail;
  const wanted = choiceId ?? (isShort ? 'answer' : undefined);
  const choice = question.choices.find((offered) => offered.id === wanted) ?? (await showQuestion(question));
  const check = choice.id === 'deny' ? () => undefined : undefined;
  const prompt = question.kind === 'decision' ? question.text : choice.asks;
  const text = choice.asks && prompt && (typed?.trim() ?? (await askText({ title: choice.label, prompt, check })));
  const rejects = question.kind === 'plan' && choice.id === 'cancel';
  if (rejects)
    await confirm(
      'Reject this plan?',
      'The run ends without building it. To have it changed, send it back instead.',
      'Reject',
    );
  const key = `${keyOf(ref)}/${id}`;
  if (answering.has(key)) return;
  answering.add(key);
  try {
    if (question.file && !rejects) await savePlan(question.file);
    stillOpen();
    const before = store.require(ref);
    const given = { choice: choice.id, text: text || undefined };
    const host = editorHost(context, ref.project);
    await withProgress(async () => {
      // Only the agent that asked goes on. A resume would also pay for another try of all else that is blocked.
      if (question.kind === 'decision')
        return void (await actOn(ref.project, before, { type: 'answer', question: id, answer: given }, {}, host));
      await answerQuestion(ref.project, ref.id, id, given);
      const waiting = questionsOf(store, ref).length > 0;
      if (!waiting && (!isLive(before) || store.get(ref)?.pause === 'question')) {
        await resumeRun(ref.project, ref.id, {}, host);
      }
    });
  } finally {
    answering.delete(key);
  }
  store.refresh(ref);
}

function questionsOf(store: RunStore, ref: RunRef): Question[] {
  store.refresh(ref);
  const run = store.get(ref);
  return run ? openQuestions(run) : [];
}

async function pickQuestion(questions: Question[]): Promise<string> {
  const [first = nothingToDo('This run has no open question.'), second] = questions;
  if (!second) return first.id;
  const options = questions.map(({ id, text, detail }) => ({ value: id, label: text, detail }));
  return pick({ title: 'Answer', placeholder: 'Choose a question', options });
}

async function showQuestion({ kind, text, detail = '', choices }: Question): Promise<Choice> {
  const lines = plain(detail).trimEnd().split('\n');
  const cut = (kind === 'red-base' || kind === 'conflict') && lines.length > OUTPUT_LINES;
  // Escape must not pick the question's own `cancel`, which ends the run.
  const buttons: (vscode.MessageItem & { choice?: Choice })[] = [
    ...choices.map((choice) => ({ title: choice.label, choice })),
    { title: 'Not Now', isCloseAffordance: true },
  ];
  const options = { modal: true, detail: (cut ? ['…', ...lines.slice(-OUTPUT_LINES)] : lines).join('\n') };
  const heading = kind === 'permission' ? text.replace(oneLine(detail, 200), '') : text;
  const choice = (await vscode.window.showInformationMessage(inert(heading, 600), options, ...buttons))?.choice;
  if (!choice) throw new Cancelled();
  return choice;
}
