import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { reportsDir, runPaths } from '../../core/journal/paths';
import { isLive, openQuestions } from '../../core/journal/state';
import { restoreFiles } from '../../core/reports/restore';
import { hasDiff, reportsOf } from '../../core/reports/run-view';
import { RunChannels } from '../output/run-channels';
import { registerPanel } from '../panel/run-panel';
import { registerCommands, trusted } from '../registration';
import { registerReview } from '../review/review';
import type { RunStore } from '../run-store';
import { uriOf } from '../uris';
import { registerAttempts } from './attempts';
import { type ChosenRun, chooseRun, nothingToDo, type RunArgument, targetOf } from './run-choice';

export function registerRunReading(context: vscode.ExtensionContext, store: RunStore): void {
  const channels = new RunChannels(store);
  const panel = registerPanel(context, store);
  const review = registerReview(context, store);
  registerAttempts(context, store);
  context.subscriptions.push(channels);

  registerCommands(context, {
    async showOutput(argument: RunArgument, log?: unknown) {
      const chosen = await chooseRun(store, argument, { title: 'Show Output' });
      channels.show(chosen.ref, chosen.run, typeof log === 'string' ? log : chosen.log);
    },
    async openPanel(argument: RunArgument) {
      const { ref, subject } = await chooseRun(store, argument, { title: 'Open Run Panel' });
      panel.open(ref, subject);
    },
    async openReport(argument: RunArgument) {
      const chosen = await chooseRun(store, argument, {
        title: 'Open Report',
        fits: (run) => reportsOf(run).length > 0,
      });
      await openReport(chosen, chosen.report ?? reportsOf(chosen.run)[0] ?? nothingToDo('This run has no report yet.'));
    },
    async editPlan(argument: RunArgument) {
      const chosen = await chooseRun(store, argument, { title: 'Edit Plan' });
      if (!openQuestions(chosen.run).some(({ kind }) => kind === 'plan')) nothingToDo('No plan waits for approval.');
      await openReport(chosen, 'plan.md');
    },
    async openJournal(argument: RunArgument) {
      const ref = targetOf(argument)?.ref;
      if (ref) await vscode.window.showTextDocument(vscode.Uri.file(runPaths(ref.project, ref.id).journal));
    },
    ...trusted({
      async reviewChanges(argument: RunArgument) {
        const choice = { title: 'Review Changes', fits: hasDiff, none: 'No run has changed anything.' };
        const { ref, subject, attempt } = await chooseRun(store, argument, choice);
        await review.open(ref, subject === undefined ? undefined : { subject, attempt });
      },
    }),
  });
}

/** Opens the report as text, because the Markdown preview would fetch the images that an agent names. */
async function openReport({ ref, run }: ChosenRun, name: string): Promise<void> {
  const file = join(reportsDir(ref.project, run), name);
  if (!existsSync(file) && !isLive(run) && vscode.workspace.isTrusted) await restoreFiles(ref.project, run);
  if (!existsSync(file)) nothingToDo('That report has not been written.');
  await vscode.window.showTextDocument(uriOf(file));
}
