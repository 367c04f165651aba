import { join } from 'node:path';
import * as vscode from 'vscode';
import { openRun } from '../../core/control/open';
import { takeEdits } from '../../core/control/take-edits';
import { agentsToTake } from '../../core/control/takeover-target';
import { worktreeTag } from '../../core/git/refs';
import { checkoutOf } from '../../core/journal/paths';
import type { RunState } from '../../core/journal/state';
import { lastingNode } from '../../core/processes/node';
import { hasChanges } from '../../core/reports/run-view';
import { oneLine } from '../../core/wording';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { pick } from '../pickers';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunRef, RunStore } from '../run-store';
import { saveFiles } from '../saving';
import { chooseRun, nothingToDo, type RunArgument } from './run-choice';

const TAKE = 'Take My Edits';

const PLACES = [
  { value: 'terminal', label: 'In a Terminal', description: 'Run it from this window', icon: 'terminal' },
  { value: 'window', label: 'In a New Window', description: 'Read and edit its files', icon: 'empty-window' },
] as const;

export function registerByHand(context: vscode.ExtensionContext, store: RunStore): void {
  const changed = { fits: hasChanges, none: 'No run has changed anything.' };

  async function take(ref: RunRef, task: string | undefined): Promise<void> {
    const open = vscode.workspace.textDocuments.map(({ fileName }) => fileName);
    await saveFiles(open.filter((file) => file.includes(worktreeTag(ref.id))));
    await withProgress(() => takeEdits(ref.project, ref.id, { task }, editorHost(context, ref.project)));
    vscode.window.setStatusBarMessage('Your edits are being tested and reviewed.', 5000);
    store.refresh(ref);
  }

  registerCommands(
    context,
    trusted({
      async openResult(argument: RunArgument) {
        const { ref, run, subject } = await chooseRun(store, argument, { title: 'Try the Result', ...changed });
        const title = oneLine(subject ?? run.spec.assignment.title, 40);
        const where = await pick({
          title: `Try “${title}”`,
          placeholder: 'Open a worktree of it',
          options: [...PLACES],
        });
        const host = editorHost(context, ref.project);
        const { path, behind, setupError } = await withProgress(() => openRun(ref.project, ref.id, subject, host));
        if (where === 'window')
          await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(path), { forceNewWindow: true });
        else vscode.window.createTerminal({ name: `Try: ${title}`, cwd: path }).show();
        if (setupError) void vscode.window.showWarningMessage(inert(setupError, 600));
        const text = behind
          ? 'The run has moved on. This worktree is left as it was, since it has your edits.'
          : `Anything that you edit there can be taken into “${title}”.`;
        void vscode.window
          .showInformationMessage(inert(text), TAKE)
          .then((choice) => choice && vscode.commands.executeCommand('muster.takeEdits', ref, subject));
      },
      async takeEdits(argument: RunArgument, task?: unknown) {
        const { ref, subject } = await chooseRun(store, argument, { title: TAKE, ...changed });
        await take(ref, typeof task === 'string' ? task : subject);
      },
      async takeOver(argument: RunArgument) {
        const title = 'Take Over';
        const fits = (run: RunState): boolean => run.calls.length > 0;
        const { ref, run, subject, log } = await chooseRun(store, argument, {
          title,
          fits,
          none: 'No run has an agent.',
        });
        const word = subject || log || (await pickAgent(run, title));
        const { env } = editorHost(context, ref.project);
        // The command is the terminal's own program, so no shell reads its arguments.
        const terminal = vscode.window.createTerminal({
          name: `Take Over: ${oneLine(word, 40)}`,
          shellPath: await lastingNode(env),
          shellArgs: [
            join(context.extensionPath, 'dist', 'cli.js'),
            'takeover',
            '--detach',
            '--hold',
            '--',
            ref.id,
            word,
          ],
          cwd: checkoutOf(ref.project, run),
          env: { ...differenceOf(env), ELECTRON_RUN_AS_NODE: '1' },
          isTransient: true,
        });
        terminal.show();
      },
    }),
  );
}

function pickAgent(run: RunState, title: string): Promise<string> | string {
  const options = agentsToTake(run).map(({ word, call }) => ({
    value: word,
    label: call.subject || call.name,
    description: run.tasks.find(({ id }) => id === call.subject)?.planned.goal,
  }));
  const [first = nothingToDo('This run has had no agent.'), second] = options;
  return second ? pick({ title, placeholder: 'Choose an agent', options }) : first.value;
}

/** A terminal has an environment of its own, and needs only what Muster adds to the editor's, or takes from it. */
function differenceOf(env: NodeJS.ProcessEnv): Record<string, string | null> {
  const names = Object.keys({ ...process.env, ...env }).filter((name) => env[name] !== process.env[name]);
  return Object.fromEntries(names.map((name) => [name, env[name] ?? null]));
}
