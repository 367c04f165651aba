import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { checkSetup } from '../../core/control/doctor';
import type { SetupCheck } from '../../core/control/setup-check';
import { describeProblem, type Problem } from '../../core/problem';
import { proposeSettings, saveProposal } from '../../core/settings/init';
import { settingsPath } from '../../core/settings/reader';
import { DEFAULT_AGENT } from '../../core/settings/settings';
import { count, plain } from '../../core/wording';
import { EDITOR_REMEDIES } from '../advice';
import { editorHost, openAtLine } from '../host';
import { inert } from '../inert-text';
import { pick } from '../pickers';
import { registerCommands, trusted } from '../registration';
import type { Workspace } from '../workspace';
import { chooseFolder } from './folder-choice';

const WALKTHROUGHS_MS = 700;

export function registerSetUp(context: vscode.ExtensionContext, workspace: Workspace): void {
  registerCommands(context, {
    refresh: () => Promise.all(workspace.folders.map((folder) => workspace.read(folder))),
    async getStarted() {
      const open = (): Thenable<unknown> =>
        vscode.commands.executeCommand('workbench.action.openWalkthrough', `${context.extension.id}#start`, false);
      // VS Code reads extensions' walkthroughs only once a Welcome page is open, so the first call may show another.
      await open();
      await sleep(WALKTHROUGHS_MS);
      await open();
    },
    ...trusted({
      async checkSetup() {
        const folder = workspace.folders.length > 0 ? await chooseFolder(workspace, 'Check Set-up') : undefined;
        const progress = { location: vscode.ProgressLocation.Window, title: 'Checking set-up' };
        const checks = await vscode.window.withProgress(progress, () =>
          checkSetup(folder?.root ?? homedir(), editorHost(context, folder?.project)),
        );
        for (const check of checks) check.advice ??= check.remedy && EDITOR_REMEDIES[check.remedy.kind];
        await explain(await pickCheck(checks));
      },
      async openSettings() {
        const { root, project } = await chooseFolder(workspace, 'Open Project Settings');
        if (!existsSync(settingsPath(root))) {
          const host = editorHost(context, project);
          const problems: Problem[] = [];
          saveProposal(root, proposeSettings(root, host.cwd, problems));
          for (const problem of problems) host.notify(describeProblem(problem));
        }
        await openAtLine({ file: settingsPath(root), line: 1 });
      },
    }),
  });
}

function pickCheck(checks: SetupCheck[]): Promise<SetupCheck> {
  const failed = checks.filter(({ ok }) => !ok);
  return pick({
    title: `Check Set-up: ${failed.length > 0 ? count(failed.length, 'problem') : 'Ready'}`,
    placeholder: 'Choose a check to read all of it',
    options: [...failed, ...checks.filter(({ ok }) => ok)].map((check) => ({
      value: check,
      label: check.name,
      description: check.detail,
      detail: check.advice,
      icon: !check.ok ? 'error' : check.advice ? 'info' : 'check',
      group: check.ok ? 'In order' : 'To mend',
    })),
  });
}

async function explain({ name, ok, detail, advice }: SetupCheck): Promise<void> {
  const buttons =
    name === `Agent ${DEFAULT_AGENT}`
      ? [{ title: 'Set Agent Command', command: ['workbench.action.openSettings', 'muster.agentCommand'] as const }]
      : name === 'Settings' || name.startsWith('Agent')
        ? [{ title: 'Open Project Settings', command: ['muster.openSettings', undefined] as const }]
        : [];
  const show = ok ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  const options = { modal: true, detail: plain([detail, advice].filter(Boolean).join('\n\n')) };
  const button = await show(inert(name), options, ...buttons);
  if (button) await vscode.commands.executeCommand(button.command[0], button.command[1]);
}
