import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';
import { addTask } from '../../core/backlog/edits';
import { nextTask } from '../../core/backlog/order';
import { PRIORITIES, TASK_STATUSES } from '../../core/backlog/task';
import { unlessMissing } from '../../core/files';
import { pathWithin } from '../../core/path-within';
import { errorsIn, InputError } from '../../core/problem';
import { findProject } from '../../core/project';
import { checkedPlan } from '../commands/plan';
import { locateToEdit, readTasks, taskJson } from '../commands/tasks';
import { type Tool, tool } from './tool';

/** A backlog may have thousands of tasks, and the caller's model reads all that is sent. */
const TASKS_SENT = 100;
const PROBLEMS_SENT = 20;

function rootOf(folder: string): string {
  return findProject(folder)?.root ?? folder;
}

export const PROJECT_TOOLS: Record<string, Tool> = {
  list_tasks: tool({
    title: 'List the backlog',
    description: `Lists the project's backlog, ${TASKS_SENT} tasks at a time. Those that wait come first, in the order in which they would be taken.`,
    reads: true,
    input: {
      status: z.enum(TASK_STATUSES).optional().describe('List only the tasks with this status.'),
      offset: z.int().min(0).optional().describe('Skip this many tasks.'),
    },
    async call({ status, offset = 0 }, { folder }) {
      const { tasks, problems } = await readTasks(rootOf(folder));
      const chosen = tasks.filter((task) => !status || task.status === status);
      return {
        tasks: chosen.slice(offset, offset + TASKS_SENT).map(taskJson),
        total: chosen.length,
        next: nextTask(tasks)?.id ?? null,
        problems: problems.slice(0, PROBLEMS_SENT),
      };
    },
  }),

  add_task: tool({
    title: 'Add a task to the backlog',
    description: 'Adds a task to the backlog, as a file in the checkout. It starts no run.',
    input: {
      title: z.string().describe('What is to be done, on one line. It is all that the agent will be told.'),
      priority: z.enum(PRIORITIES).optional().describe('P0 is taken first. The default is P2.'),
      depends: z.array(z.string()).optional().describe('The ids of tasks that must be done first.'),
    },
    async call({ title, priority, depends }, { folder }) {
      const { root, options } = locateToEdit(rootOf(folder));
      return taskJson(await addTask(root, { title, priority, dependencies: depends }, options));
    },
  }),

  check_plan: tool({
    title: 'Check a plan',
    description:
      'Reads a plan in Markdown as start_run would, and returns its tasks, and its problems with their lines. No agent starts.',
    reads: true,
    input: { file: z.string().min(1).describe("The plan's path, absolute or relative to the project's folder.") },
    call({ file }, { folder, enclosing }) {
      const path = resolve(folder, file);
      // The server runs outside the sandbox, and must not read for an agent what the sandbox hides from it.
      if (enclosing && pathWithin(rootOf(folder), unlessMissing(() => realpathSync.native(path)) ?? path) === undefined)
        throw new InputError('An agent inside a run can only check a plan in its own folder.');
      const plan = checkedPlan(path);
      return { canRun: errorsIn(plan.problems).length === 0, ...plan };
    },
  }),
};
