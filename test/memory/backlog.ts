import { newRunId } from '../../src/core/journal/run-id';
import type { Scheduling, TaskResult } from '../../src/core/workflows/world';
import { type MemoryOptions, memoryProject, type Request } from './project';
import type { Files } from './repository';

/** Stands for a task's whole run. It gets the files that it starts from, and returns what it wrote or why it failed. */
export type TaskRun = (files: Files) => { written?: Files } & Partial<Pick<TaskResult, 'blocked' | 'cause'>>;

export interface SchedulerOptions extends MemoryOptions {
  /** This is the `config` of the scheduler's skill. */
  schedule?: object;
  /** By default, task `n` writes `n.txt`. */
  runs?: Record<number, TaskRun>;
  /** Someone else takes these tasks between the pick and the claim. */
  contested?: number[];
}

/**
 * Makes a scheduler for the tasks `TASK_1` to `TASK_<count>`, which it takes in that order. It is for the rules of
 * src/core/workflows/scheduler.ts. Task files, dependencies and the tasks' own runs are tested with `backlogProject`.
 */
export function memoryScheduler(count: number, { schedule, runs, contested, ...options }: SchedulerOptions = {}) {
  const p = memoryProject(options);
  const backlog = new Set(Array.from({ length: count }, (_, index) => index + 1));
  const started: { task: number; at: number; files: Files }[] = [];
  const filed: { task: number; blocked?: string }[] = [];
  const numberOf = ({ assignment }) => Number(assignment.text);
  let now = 0;

  const scheduling: Scheduling = {
    timeAfter: (ms) => now + ms,
    async pick(due) {
      now = Math.max(now, due);
      if (backlog.size === 0) return undefined;
      const task = Math.min(...backlog);
      const assignment = { title: `Job ${task}`, text: String(task), backlogId: `TASK_${task}` };
      return { assignment, run: newRunId() };
    },
    claim: async (pick) => backlog.delete(numberOf(pick)) && !contested?.includes(numberOf(pick)),
    async run(pick, base) {
      const [task, files] = [numberOf(pick), p.repo.files(base)];
      started.push({ task, at: now, files });
      const { written, ...result } = runs?.[task]?.(files) ?? { written: { [`${task}.txt`]: `${task}\n` } };
      const head = written && p.repo.commit([base], { ...files, ...written }, pick.assignment.title);
      return { ...result, head, checks: [] };
    },
    file: async (pick, blocked) => void filed.push({ task: numberOf(pick), blocked }),
  };

  return {
    ...p,
    /** Holds the numbers of the tasks that are yet to be taken. A test may put one back, as a person would. */
    backlog,
    /** Lists each task's run, with its start on a clock that only the scheduler's waits move. */
    started,
    filed,
    order: () => started.map(({ task }) => task),
    statuses: () => p.state().queue.map(({ status }) => status),
    run: (request?: Request) => p.run({ skill: { formation: 'legacy', config: schedule }, scheduling, ...request }),
    resume: () => p.resume({ scheduling }),
  };
}
