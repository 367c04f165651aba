import * as vscode from 'vscode';
import { landRun, revertTask } from '../../core/control/follow-up';
import { type ResumeOptions, resumeRun } from '../../core/control/resume';
import { stopRun } from '../../core/control/steer';
import type { LandingForm } from '../../core/journal/events';
import { isLive, openQuestions, type RunState } from '../../core/journal/state';
import type { Project } from '../../core/project';
import { canLand, canResume } from '../../core/reports/run-view';
import { settingsPath } from '../../core/settings/reader';
import { dollars } from '../../core/wording';
import { editorHost } from '../host';
import { askText, confirm, pick } from '../pickers';
import { registerCommands, trusted, withProgress } from '../registration';
import { settleUnsent } from '../review/feedback';
import type { RunRef, RunStore } from '../run-store';
import { saveFiles } from '../saving';
import type { RunTarget } from '../views/work-rows';
import { answer } from './answering';
import { chooseRun, chooseTarget, nothingToDo, type RunArgument } from './run-choice';

const NONE_LIVE = 'No run is going on.';

export function registerRunControl(context: vscode.ExtensionContext, store: RunStore): void {
  async function act({ ref }: RunTarget, action: (project: Project, id: string) => Promise<unknown>): Promise<void> {
    await withProgress(() => action(ref.project, ref.id));
    store.refresh(ref);
  }

  async function resume(argument: RunArgument, options: ResumeOptions, title: string): Promise<void> {
    const chosen = await chooseRun(store, argument, { title, fits: canResume, none: 'No run can be resumed.' });
    const { ref, run } = chosen;
    if (options.reloadSettings) await saveFiles([settingsPath(run.spec.root)]);
    if (run.pause === 'question' && openQuestions(run).length > 0) return answer(context, store, ref, undefined);
    const limits = run.pause === 'budget' && !options.reloadSettings ? { budgetUsd: await askBudget(run) } : undefined;
    await act(chosen, (project, id) => resumeRun(project, id, { ...options, limits }, editorHost(context, project)));
  }

  registerCommands(context, {
    async stop(argument: RunArgument) {
      await act(await chooseTarget(store, argument, { title: 'Stop', fits: isLive, none: NONE_LIVE }), stopRun);
    },
    async stopAll() {
      // A run whose journal is damaged may still have a runner.
      const live = store.list().filter(({ state }) => !state || (isLive(state) && !state.spec.parent));
      if (live.length === 0) nothingToDo(NONE_LIVE);
      await withProgress(() => Promise.all(live.map(({ ref }) => stopRun(ref.project, ref.id))));
      vscode.window.setStatusBarMessage('All runs are stopped. Their work is kept.', 5000);
    },
    ...trusted({
      resume: (argument: RunArgument) => resume(argument, {}, 'Resume'),
      resumeWithSettings: (argument: RunArgument) =>
        resume(argument, { reloadSettings: true }, 'Resume with Current Settings'),
      replan: (argument: RunArgument) => resume(argument, { replan: true }, 'Replan and Resume'),
      async answer(argument: RunArgument, questionId?: unknown, choiceId?: string) {
        const fits = (run: RunState): boolean => openQuestions(run).length > 0;
        const chosen = await chooseRun(store, argument, { title: 'Answer', fits, none: 'No run has a question.' });
        const id = typeof questionId === 'string' ? questionId : chosen.questionId;
        await answer(context, store, chosen.ref, id, choiceId);
      },
      async showQuestion(ref: RunRef, questionId: string) {
        store.refresh(ref);
        const isOpen = openQuestions(store.require(ref)).some(({ id }) => id === questionId);
        await (isOpen
          ? answer(context, store, ref, questionId)
          : vscode.commands.executeCommand('muster.openPanel', ref));
      },
      async land(argument: RunArgument) {
        const none = 'No run has work to land.';
        const chosen = await chooseRun(store, argument, { title: 'Land', fits: canLand, none });
        await settleUnsent(chosen.ref);
        const picked = await pickLanding(chosen.run, context.workspaceState.get('landing'));
        const how = picked === 'draft' ? { form: 'pr' as const, draft: true } : { form: picked };
        await act(chosen, (project, id) => landRun(project, id, how, editorHost(context, project)));
        await context.workspaceState.update('landing', picked);
      },
      async revertTask(argument: RunArgument) {
        const chosen = await chooseRun(store, argument, { title: 'Revert Task' });
        const task = chosen.subject ?? nothingToDo('Choose More > Revert Task on a task in the Runs view.');
        await confirm(`Revert ${task}?`, "New commits undo its changes on the run's branch.", 'Revert');
        await act(chosen, (project, id) => revertTask(project, id, task, editorHost(context, project)));
      },
    }),
  });
}

async function askBudget({ costUsd, settings }: RunState): Promise<number> {
  const amountIn = (text: string): number => Number(text.replace(/^\$/, ''));
  const text = await askText({
    title: 'Resume with a Higher Budget',
    prompt: `The run has spent ${dollars(costUsd)}. How many dollars may it spend in all?`,
    value: String(Math.ceil(Math.max(costUsd, settings.limits.budgetUsd ?? 0) * 2)),
    check: (typed) =>
      Number.isFinite(amountIn(typed)) && amountIn(typed) > costUsd ? undefined : `Give more than ${dollars(costUsd)}.`,
  });
  return amountIn(text);
}

function pickLanding(run: RunState, last: string | undefined): Promise<LandingForm | 'draft'> {
  const target = run.spec.target ?? 'the current branch';
  const forms = [
    { value: 'merge', label: 'Merge', description: `Bring each commit into ${target}`, icon: 'git-merge' },
    { value: 'squash', label: 'Squash', description: `Make one commit on ${target}`, icon: 'git-commit' },
    {
      value: 'pr',
      label: 'Pull Request',
      description: 'Push the branch and open one with gh',
      icon: 'git-pull-request',
    },
    { value: 'draft', label: 'Draft', description: 'The same, but not yet for review', icon: 'git-pull-request-draft' },
  ] as const;
  return pick({
    title: `Land “${run.spec.assignment.title}”`,
    placeholder: 'How should the work come in?',
    options: forms.map((form) => ({ ...form, preferred: form.value === last })),
  });
}
