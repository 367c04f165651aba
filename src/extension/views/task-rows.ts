import { basename } from 'node:path';
import { waitsFor } from '../../core/backlog/order';
import type { BacklogTask, TaskStatus } from '../../core/backlog/task';
import type { RunState } from '../../core/journal/state';
import { errorsIn, type Problem } from '../../core/problem';
import { commandAdvice } from '../../core/reports/advice';
import { canLand } from '../../core/reports/run-view';
import { editorAdvice } from '../advice';
import type { Folder } from '../folder-contents';
import { joined } from '../lists';
import { ICONS, type Icon, paged, type Row } from './row';

export interface TaskTarget {
  folder: Folder;
  /** A task that is dropped here gets this status. */
  status?: TaskStatus;
  task?: BacklogTask;
  place?: Pick<Problem, 'file' | 'line'>;
}

const GROUPS: { status: TaskStatus; label: string; icon: Icon }[] = [
  { status: 'active', label: 'Active', icon: { id: 'play-circle', color: 'charts.blue' } },
  { status: 'backlog', label: 'Backlog', icon: ICONS.pending },
  { status: 'blocked', label: 'Blocked', icon: ICONS.blocked },
  { status: 'done', label: 'Done', icon: ICONS.done },
];

/** Returns the ids of the backlog tasks whose work is finished and waits on a run's branch. */
export function unlandedTasks(runs: RunState[]): string[] {
  return runs.flatMap((run) => {
    const { backlogId } = run.spec.assignment;
    const own = backlogId && run.status === 'done' && canLand(run) ? [backlogId] : [];
    return [...own, ...run.queue.filter(({ status }) => status === 'awaiting-landing').map(({ task }) => task)];
  });
}

/** A task's file gives the way on as a command. This puts the editor's words in its place. */
function inEditorWords(reason: string, runs: RunState[]): string {
  for (const { id, cause, tasks } of runs) {
    for (const each of [cause, ...tasks.map((task) => task.cause)]) {
      const command = commandAdvice(id, each);
      if (command && reason.endsWith(command))
        return `${reason.slice(0, -command.length)}${editorAdvice(id, each) ?? ''}`;
    }
  }
  return reason;
}

/** Every status has its row, even an empty one, since a task can be dropped on it. */
export function taskRows(folder: Folder, unlanded: Set<string>, runs: RunState[] = []): Row<TaskTarget>[] {
  const { tasks = [], stale = [], problems = [] } = folder.backlog ?? {};
  const errors = new Map(
    errorsIn(problems)
      .reverse()
      .map((problem) => [problem.file, problem]),
  );
  const explained = new Set(stale.map(({ file }) => file));
  const unreadable = [...errors.values()].reverse().filter(({ file }) => !explained.has(file));
  if (tasks.length + errors.size === 0) return [];
  // The list is in the order in which tasks would be taken.
  const next = tasks.find((task) => task.status === 'backlog' && waitsFor(task, tasks).length === 0);

  function taskRow(task: BacklogTask, icon: Icon): Row<TaskTarget> {
    const { id, title, status, priority, reason } = task;
    const label = `${id}: ${title}`;
    const error = stale.includes(task) && errors.get(task.file);
    if (error) return { ...problemRow(folder, error), id, label };
    const unmet = status === 'backlog' ? waitsFor(task, tasks) : [];
    const state =
      (task === next && 'next') ||
      (unmet.length > 0 && `waits for ${unmet.join(', ')}`) ||
      (status === 'active' && unlanded.has(id) && 'awaiting landing') ||
      (reason &&
        inEditorWords(
          reason,
          runs.filter(({ spec }) => spec.assignment.backlogId === id),
        ));
    return {
      id,
      label,
      description: joined(state, priority),
      tooltip: [label, joined(status, priority), state],
      icon: task === next ? { id: 'arrow-circle-right', color: 'charts.blue' } : unmet.length > 0 ? ICONS.held : icon,
      state: status,
      can: ['task', status],
      open: 'muster.openTask',
      target: { folder, status, task, place: task },
    };
  }

  const groups = GROUPS.map(({ status, label, icon }): Row<TaskTarget> => {
    const listed = [...stale, ...tasks].filter((task) => task.status === status);
    return {
      id: status,
      label,
      description: String(listed.length),
      target: { folder, status },
      children: () => paged(listed, (task) => taskRow(task, icon)),
      expanded: status !== 'done',
    };
  });
  const children = (): Row<TaskTarget>[] => paged(unreadable, (problem) => problemRow(folder, problem));
  const broken = {
    id: 'problems',
    label: 'Problems',
    description: String(unreadable.length),
    children,
    expanded: true,
  };
  return unreadable.length > 0 ? [broken, ...groups] : groups;
}

function problemRow(folder: Folder, problem: Problem): Row<TaskTarget> {
  return {
    id: problem.file,
    label: basename(problem.file),
    description: `line ${problem.line}: ${problem.message}`,
    icon: ICONS.failed,
    state: 'broken',
    open: 'muster.openTask',
    target: { folder, place: problem },
  };
}
