import * as vscode from 'vscode';
import { addTask, moveTask } from '../../core/backlog/edits';
import { PRIORITIES, type Priority, TASK_STATUSES, type TaskStatus } from '../../core/backlog/task';
import { openAtLine } from '../host';
import { askText, inSteps, type PickerTitle, pick } from '../pickers';
import { registerCommands, trusted } from '../registration';
import type { RunRef } from '../run-store';
import type { TreeNode } from '../views/row-tree';
import type { TaskTarget } from '../views/task-rows';
import type { Workspace } from '../workspace';
import { chooseFolder } from './folder-choice';

const URGENCY: Record<Priority, string> = { P0: 'Urgent', P1: 'High', P2: 'Normal', P3: 'Low' };

export function registerTaskCommands(context: vscode.ExtensionContext, workspace: Workspace): void {
  async function move({ row: { target } }: TreeNode<TaskTarget>, status: TaskStatus): Promise<void> {
    if (!target?.task) return;
    await moveTask(target.folder.root, target.task.id, status, workspace.backlogOptions(target.folder));
    await workspace.read(target.folder);
  }

  registerCommands(context, {
    openTask: ({ row: { target } }: TreeNode<TaskTarget>) =>
      target?.task?.url
        ? vscode.env.openExternal(vscode.Uri.parse(target.task.url))
        : target?.place && openAtLine(target.place),
    ...trusted({
      async addTask() {
        const folder = await chooseFolder(workspace, 'Add Task');
        await addTask(folder.root, await askNewTask(), workspace.backlogOptions(folder));
        await workspace.read(folder);
      },
      async markDone({ project }: RunRef, id: string) {
        const given = workspace.folders.find(({ root }) => root === project.root);
        const folder = await chooseFolder(workspace, 'Mark Done', given);
        await moveTask(folder.root, id, 'done', workspace.backlogOptions(folder));
        await workspace.read(folder);
      },
      ...Object.fromEntries(
        TASK_STATUSES.map((status) => [`moveTask.${status}`, (node: TreeNode<TaskTarget>) => move(node, status)]),
      ),
    }),
  });
}

async function askNewTask(): Promise<{ title: string; priority: Priority }> {
  const task = { title: '', priority: 'P2' as Priority };
  const options = PRIORITIES.map((value) => ({
    value,
    label: value,
    description: URGENCY[value],
    preferred: value === task.priority,
  }));
  await inSteps('Add Task', () => [
    async (frame: PickerTitle) => {
      task.title = await askText({ ...frame, prompt: 'What is to be done?', value: task.title });
    },
    async (frame: PickerTitle) => {
      task.priority = await pick({ ...frame, placeholder: 'Choose a priority', options });
    },
  ]);
  return task;
}
