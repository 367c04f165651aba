import type { Scope } from '../scopes/scope';

/** The journal stores a plan, so it is plain JSON. */
export interface Plan {
  title: string;
  constraints: string;
  /** A plan in prose has no tasks. It is a design, which the planner turns into some. */
  format: 'muster' | 'spec-kit' | 'superpowers' | 'checklist' | 'prose';
  /** The tasks are in the file's order. Those that the file marks as done are left out. */
  tasks: PlanTask[];
}

export interface PlanTask {
  /** The id is safe as a file name and in a git ref. */
  id: string;
  goal: string;
  /** This holds whatever else the plan says under the task, as Markdown. */
  details: string;
  /** The agent reads these first. */
  files: string[];
  accept: string;
  verify?: string;
  readonly: boolean;
  scope: Scope;
  /** These are the entries of `forbidden` that are not paths. */
  rules: string[];
  depends: string[];
  /** This limits the agent's tool calls. */
  budget?: number;
  /** The task is written this often, and the best attempt is kept. */
  attempts?: number;
  line: number;
}
