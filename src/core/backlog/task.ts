import type { Problem } from '../problem';

export const TASK_STATUSES = ['backlog', 'active', 'done', 'blocked'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export const PRIORITIES = ['P0', 'P1', 'P2', 'P3'] as const;
export type Priority = (typeof PRIORITIES)[number];

export interface BacklogTask {
  /** Unique in the backlog. */
  id: string;
  title: string;
  status: TaskStatus;
  priority: Priority;
  /** Ids as they stand in this backlog, where the task that is meant could be found. */
  dependencies: string[];
  /** Those of `dependencies` that are not in the backlog but among the completed tasks of `dev/pipeline`. */
  metElsewhere?: string[];
  format: 'muster' | 'task-master' | 'backlog-md';
  /** Absolute. */
  file: string;
  line: number;
  /** The whole task as an agent should read it, unknown keys included. */
  text: string;
  /** Why it is blocked. */
  reason?: string;
}

export interface BacklogProblem extends Problem {
  /** Is set when this task is left out because another has the same id. It holds the id as this task spells it. */
  duplicateId?: string;
}

/** What a run was asked to do. */
export interface Assignment {
  title: string;
  text: string;
  /** Set when it is a backlog task, whose status then follows the run. */
  backlogId?: string;
}
