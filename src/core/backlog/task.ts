import type { Problem } from '../problem';

export const TASK_STATUSES = ['backlog', 'active', 'done', 'blocked'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export const PRIORITIES = ['P0', 'P1', 'P2', 'P3'] as const;
export type Priority = (typeof PRIORITIES)[number];

export interface BacklogTask {
  /** No other task in the backlog has this id. */
  id: string;
  title: string;
  status: TaskStatus;
  priority: Priority;
  /** Each id is spelled as its task spells it, if that task was found. */
  dependencies: string[];
  /** Lists the dependencies that are not in the backlog but among the completed tasks of `dev/pipeline`. */
  metElsewhere?: string[];
  /** Says what else must happen before the task is taken, unless a person names it. It follows "waits for". */
  awaits?: string;
  /** Is set for an issue on GitHub, whose `file` is only a copy. */
  url?: string;
  /** Is set for a subtask. Its parent has it among its dependencies. */
  parent?: string;
  format: 'muster' | 'task-master' | 'backlog-md' | 'github';
  /** This is an absolute path. */
  file: string;
  line: number;
  /** Holds the whole task as an agent should read it, including unknown keys. */
  text: string;
  /** Says why the task is blocked. */
  reason?: string;
}

export interface BacklogProblem extends Problem {
  /** Is set when this task is left out because another has the same id. It holds the id as this task spells it. */
  duplicateId?: string;
}

/** Describes what a run was asked to do. */
export interface Assignment {
  title: string;
  text: string;
  /** This is set for a backlog task, whose status then follows the run. */
  backlogId?: string;
  /** This is set instead if the run only looks at a backlog task, and leaves its status alone. */
  readsTask?: string;
}
