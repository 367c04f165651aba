import { basename } from 'node:path';
import * as vscode from 'vscode';
import { nextTask } from '../../core/backlog/order';
import type { BacklogTask } from '../../core/backlog/task';
import type { RunRequest } from '../../core/control/request';
import { startRun } from '../../core/control/start';
import { loadPlan } from '../../core/plans/reader';
import { errorsIn, InputError } from '../../core/problem';
import { FORMATIONS } from '../../core/skills/skill';
import { waitingPlan } from '../diagnostics';
import { editorHost } from '../host';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunRef, RunStore } from '../run-store';
import { saveFiles } from '../saving';
import { realPath } from '../uris';
import type { TreeNode } from '../views/row-tree';
import type { SkillTarget } from '../views/skill-rows';
import type { TaskTarget } from '../views/task-rows';
import type { Workspace } from '../workspace';
import { answer } from './answering';
import { chooseRepository, folderOf, type Repository } from './folder-choice';
import { registerHandingOver } from './handing-over';
import { askRequest, type Launch, TAKE_A_TASK } from './launch-steps';
import { nothingToDo } from './run-choice';

export function registerLaunching(
  context: vscode.ExtensionContext,
  workspace: Workspace,
  store: RunStore,
  started: (ref: RunRef) => Promise<void>,
): void {
  async function launch({ project, ...folder }: Repository, asked: Launch): Promise<void> {
    const memory = `launch:${asked.formations}`;
    const request = await askRequest(folder, asked, context.workspaceState.get<RunRequest>(memory));
    const { formation, skill, mode, land } = request;
    await context.workspaceState.update(memory, { formation, skill, mode, land });
    const id = await withProgress(() => startRun(project, request, editorHost(context, project)));
    await started({ project, id });
  }

  const fromPalette = (title: string, formations: Launch['formations']) => async (): Promise<void> =>
    launch(await chooseRepository(workspace, title), { title, formations });

  const launchTask = (folder: Repository, { id, title }: BacklogTask): Promise<void> =>
    launch(folder, { title: `Run ${id}: ${title}`, formations: TAKE_A_TASK, task: id });

  registerHandingOver(context, workspace, launch);
  registerCommands(
    context,
    trusted({
      launchSquad: fromPalette('Launch Squad', ['squad']),
      launch: fromPalette('Launch', FORMATIONS),
      planAndBuild: fromPalette('Plan and Build', ['pipeline']),
      startScheduler: fromPalette('Start Scheduler', ['legacy']),
      async launchSkill({ row: { target } }: TreeNode<SkillTarget>) {
        if (!target?.entry) return;
        const { entry, formation } = target;
        const title = `Launch ${entry.name}`;
        const folder = await chooseRepository(workspace, title, target.folder);
        await launch(folder, { title, formations: [formation], entry });
      },
      async launchTask({ row: { target } }: TreeNode<TaskTarget>) {
        if (target?.task) await launchTask(await chooseRepository(workspace, 'Launch', target.folder), target.task);
      },
      async runNextTask() {
        const folder = await chooseRepository(workspace, 'Run Next Task');
        const tasks = folder.backlog?.tasks ?? [];
        const none = tasks.some(({ status }) => status === 'backlog')
          ? 'Every task in the backlog waits for another.'
          : 'The backlog has no task to take.';
        await launchTask(folder, nextTask(tasks) ?? nothingToDo(none));
      },
      async runPlan(argument?: unknown) {
        const document = await planDocument(argument);
        await saveFiles([document.fileName]);
        const plan = realPath(document.uri.fsPath);
        const errors = errorsIn(loadPlan(plan).problems);
        if (errors.length > 0) throw new InputError('This plan cannot run.', errors);
        const title = `Run ${basename(plan)}`;
        const folder = await chooseRepository(workspace, title, folderOf(workspace, document.uri));
        await launch(folder, { title, formations: ['pipeline'], plan });
      },
      async approvePlan(argument?: unknown) {
        const { uri } = await planDocument(argument);
        const { ref, questionId } = waitingPlan(store, uri) ?? nothingToDo('This plan does not wait for approval.');
        await answer(context, store, ref, questionId, 'approve');
      },
    }),
  );
}

async function planDocument(argument: unknown): Promise<vscode.TextDocument> {
  const uri = argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== 'file') nothingToDo('Open a plan that is saved as a file first.');
  return vscode.workspace.openTextDocument(uri);
}
