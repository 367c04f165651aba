// These paths are relative to the repository, with forward slashes.
export const MUSTER_TASKS = '.collaboration/tasks';
export const TASK_MASTER_FILE = '.taskmaster/tasks/tasks.json';
export const BACKLOG_MD = { config: 'backlog/config.yml', tasks: 'backlog/tasks', completed: 'backlog/completed' };
export const PIPELINE = {
  completed: 'dev/pipeline/completed',
  tasks: 'dev/pipeline/tasks',
  queue: 'dev/pipeline/TASK_QUEUE.json',
};

const TASK_FILE =
  /^(\.collaboration\/tasks\/(backlog|active|done|blocked)\/[^/]+\.ya?ml|\.taskmaster\/tasks\/tasks\.json|backlog\/(tasks|completed)\/[^/]+\.md)(\.\d+)?$/i;

/** Tells whether a change of status may write this file. That includes the numbered temp file of an atomic write. */
export function isBacklogPath(relativePath: string): boolean {
  return TASK_FILE.test(relativePath);
}
