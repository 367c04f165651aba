import * as vscode from 'vscode';
import { continueRun } from '../../core/control/continue';
import type { RunState } from '../../core/journal/state';
import { InputError } from '../../core/problem';
import { whyNotContinue } from '../../core/reports/run-view';
import { oneLine } from '../../core/wording';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { askText } from '../pickers';
import { withProgress } from '../registration';
import { keyOf, type RunRef, type RunStore } from '../run-store';
import { chooseRun, type RunArgument } from './run-choice';

/** These words are on their way. Sending them again meanwhile must not pay for the same work twice. */
const sending = new Set<string>();

export async function askToContinue(
  context: vscode.ExtensionContext,
  store: RunStore,
  argument: RunArgument,
): Promise<void> {
  const fits = (run: RunState): boolean => !whyNotContinue(run);
  const none = 'No run has a branch to go on with.';
  const { ref, run, subject } = await chooseRun(store, argument, { title: 'Continue', fits, none });
  const refusal = whyNotContinue(run);
  if (refusal) throw new InputError(refusal);
  const asked = run.questions.find((one) => one.open && one.kind === 'decision' && one.subject === subject);
  const text = await askText({
    title: `Continue ${subject ?? `“${oneLine(run.spec.assignment.title, 50)}”`}`,
    prompt: asked?.text ?? 'What else should be done? It is tested and reviewed on the same branch.',
  });
  await sendWords(context, store, ref, text, subject);
}

/** Words for no `task` are a request to the whole run, and answer none of its questions. */
export async function sendWords(
  context: vscode.ExtensionContext,
  store: RunStore,
  ref: RunRef,
  text: string,
  task = '',
): Promise<boolean> {
  const key = JSON.stringify([keyOf(ref), task, text]);
  if (sending.has(key)) return false;
  sending.add(key);
  try {
    const host = editorHost(context, ref.project);
    const { as, subject } = await withProgress(() => continueRun(ref.project, ref.id, { text, task }, host));
    vscode.window.setStatusBarMessage(inert(`${subject || 'The run'} has your ${as}.`), 5000);
    return true;
  } finally {
    sending.delete(key);
    store.refresh(ref);
  }
}
