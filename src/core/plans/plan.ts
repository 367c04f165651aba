import type { Scope } from '../scopes/scope';

/** Plain JSON, as the journal stores it. */
export interface Plan {
  title: string;
  constraints: string;
  format: 'muster' | 'spec-kit' | 'superpowers';
  /** What is still to do, in the file's order. Tasks that the file marks as done are left out. */
  tasks: PlanTask[];
}

export interface PlanTask {
  /** Safe as a file name and in a git ref. */
  id: string;
  goal: string;
  /** Whatever else the plan says under the task, as Markdown. */
  details: string;
  /** What to read. */
  files: string[];
  accept: string;
  verify?: string;
  readonly: boolean;
  scope: Scope;
  /** What `forbidden` holds that is no path. */
  rules: string[];
  depends: string[];
  /** The cap on tool calls. */
  budget?: number;
  line: number;
}
