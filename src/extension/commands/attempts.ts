import * as vscode from 'vscode';
import { chooseAttempt } from '../../core/control/choose';
import { InputError } from '../../core/problem';
import { type AttemptsView, type AttemptView, agentText, attemptsOf, whyNotChoose } from '../../core/reports/attempts';
import { rivalsOf, standingOf } from '../attempt-words';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { joined } from '../lists';
import { pick } from '../pickers';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunStore } from '../run-store';
import { type ChosenRun, chooseRun, nothingToDo, type RunArgument } from './run-choice';

/** The panel passes the run and this. A row of the tree has both in its target. */
interface Named {
  subject?: string;
  attempt?: number;
}

export function registerAttempts(context: vscode.ExtensionContext, store: RunStore): void {
  async function meant(
    argument: RunArgument,
    named: Named | undefined,
    title: string,
  ): Promise<Pick<ChosenRun, 'ref' | 'run'> & { view: AttemptsView; attempt: AttemptView }> {
    const {
      ref,
      run,
      subject = named?.subject,
      attempt: number = named?.attempt,
    } = await chooseRun(store, argument, { title });
    const view = attemptsOf(run, subject ?? '');
    const attempt = view?.attempts.find((each) => each.number === number);
    if (!view || !attempt) nothingToDo(`Use ${title} on an attempt in the Runs view.`);
    return { ref, run, view, attempt };
  }

  registerCommands(
    context,
    trusted({
      async compareAttempts(argument: RunArgument, named?: Named) {
        const { ref, view, attempt } = await meant(argument, named, 'Compare with Another Attempt');
        const options = rivalsOf(view, attempt).map((rival) => ({
          value: rival.number,
          label: `Attempt ${rival.number}`,
          description: joined(rival.chosen && 'chosen', standingOf(view, rival), agentText(rival)),
          preferred: rival.chosen,
        }));
        const [first = nothingToDo('No other attempt has a commit.'), second] = options;
        const title = `Compare Attempt ${attempt.number}`;
        const against = second ? await pick({ title, placeholder: 'With which?', options }) : first.value;
        const target = { ref, subject: view.subject, attempt: attempt.number, against };
        await vscode.commands.executeCommand('muster.review.open', target);
      },
      async chooseAttempt(argument: RunArgument, named?: Named) {
        const { ref, run, view, attempt } = await meant(argument, named, 'Choose This Attempt');
        const { subject } = view;
        const refusal = whyNotChoose(run, subject, attempt.number);
        if (refusal) throw new InputError(refusal);
        const question = inert(`Choose attempt ${attempt.number}${subject && ` of ${subject}`}?`);
        const detail = 'Muster tests it and has agents review and fix it. If it passes, it replaces the chosen one.';
        if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Choose'))) return;
        const host = editorHost(context, ref.project);
        await withProgress(() => chooseAttempt(ref.project, ref.id, subject, attempt.number, host));
        store.refresh(ref);
      },
    }),
  );
}
