import type { Problem } from '../problem';
import type { PlanTask } from './plan';

export type Report = (line: number, message: string, severity?: Problem['severity']) => void;

/** A task as its format's reader found it, before the checks that all formats share. */
export interface DraftTask extends PlanTask {
  done: boolean;
  /** This holds the line of each key that is not on the task's own line. */
  lines: Partial<Record<'files' | 'writable' | 'forbidden' | 'depends', number>>;
}

export interface Draft {
  constraints: string;
  tasks: DraftTask[];
}

export function draftTask(known: Pick<DraftTask, 'id' | 'goal' | 'line'> & Partial<DraftTask>): DraftTask {
  return {
    details: '',
    files: [],
    accept: '',
    readonly: false,
    scope: { writable: [], forbidden: [] },
    rules: [],
    depends: [],
    done: false,
    lines: {},
    ...known,
  };
}
