import * as vscode from 'vscode';
import { setContext } from '../context-keys';
import type { Folder } from '../folder-contents';
import type { RunStore } from '../run-store';
import type { Workspace } from '../workspace';
import type { Row } from './row';
import { RowTree, type TreeNode } from './row-tree';
import { type SkillTarget, skillRows } from './skill-rows';
import { type TaskTarget, taskRows, unlandedTasks } from './task-rows';

/** The editor gives a tree's own drags this type. */
const DRAGGED_TASK = 'application/vnd.code.tree.muster.tasks';

export function registerFolderViews(context: vscode.ExtensionContext, workspace: Workspace, store: RunStore): void {
  const skills = new RowTree<SkillTarget>('muster.skills', () =>
    workspace.folders.length === 0
      ? skillRows(workspace.builtInSkills(), undefined)
      : byFolder(workspace.folders, (folder) => skillRows(folder.skills, folder)),
  );
  const tasksOf = (folder: Folder): Row<TaskTarget>[] => {
    const runs = store.list().flatMap(({ state }) => (state?.spec.root === folder.root ? state : []));
    return taskRows(folder, new Set(unlandedTasks(runs)), runs);
  };
  const tasks = new RowTree<TaskTarget>('muster.tasks', () => byFolder(workspace.folders, tasksOf), {
    dragAndDropController: dragging(),
  });
  const unlanded = new Map<string, string>();

  context.subscriptions.push(
    skills,
    tasks,
    workspace.onDidChange(() => {
      const backlogs = workspace.folders.map(({ backlog }) => backlog);
      const some = backlogs.some((backlog) => backlog && backlog.tasks.length + backlog.problems.length > 0);
      setContext('tasks', some ? 'some' : backlogs.every(Boolean) ? 'none' : undefined);
      skills.refresh();
      tasks.refresh();
    }),
    store.onDidChange((ref) => {
      const run = store.get(ref);
      const ids = unlandedTasks(run ? [run] : []).join();
      if (ids !== (unlanded.get(ref.id) ?? '') || run?.status === 'failed') tasks.refresh();
      unlanded.set(ref.id, ids);
    }),
  );
}

function byFolder<Target>(folders: Folder[], rowsOf: (folder: Folder) => Row<Target>[]): Row<Target>[] {
  if (folders.length <= 1) return folders.flatMap(rowsOf);
  return folders.flatMap((folder) => {
    const rows = rowsOf(folder);
    const row = { id: folder.root, label: folder.name, tooltip: [folder.root], icon: { id: 'root-folder' } };
    return rows.length > 0 ? [{ ...row, children: () => rows, expanded: true }] : [];
  });
}

function dragging(): vscode.TreeDragAndDropController<TreeNode<TaskTarget>> {
  // The editor turns what is dragged into JSON, which a node cannot be.
  let node: TreeNode<TaskTarget> | undefined;
  return {
    dragMimeTypes: [],
    dropMimeTypes: [DRAGGED_TASK],
    handleDrag(nodes, transfer) {
      [node] = nodes;
      transfer.set(DRAGGED_TASK, new vscode.DataTransferItem(node?.id));
    },
    async handleDrop(onto, transfer) {
      const from = transfer.get(DRAGGED_TASK)?.value === node?.id ? node?.row.target : undefined;
      const to = onto?.row.target ?? onto?.parent?.row.target;
      if (!from?.task || !to?.status || from.folder !== to.folder || from.status === to.status) return;
      await vscode.commands.executeCommand(`muster.moveTask.${to.status}`, node);
    },
  };
}
