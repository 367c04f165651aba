// These paths are relative to the repository, with forward slashes.
export const MUSTER_TASKS = '.collaboration/tasks';
export const TASK_MASTER_FILE = '.taskmaster/tasks/tasks.json';
export const TASK_MASTER_STATE = '.taskmaster/state.json';
export const TASK_MASTER_CONFIG = '.taskmaster/config.json';
export const BACKLOG_MD_CONFIG = 'backlog.config.yml';
/** Backlog.md uses one of these, unless its settings name another. */
export const BACKLOG_MD_FOLDERS = ['backlog', '.backlog'] as const;
export const PIPELINE = {
  completed: 'dev/pipeline/completed',
  tasks: 'dev/pipeline/tasks',
  queue: 'dev/pipeline/TASK_QUEUE.json',
};

export function backlogMdPaths(folder: string = BACKLOG_MD_FOLDERS[0]): { tasks: string; completed: string } {
  return { tasks: `${folder}/tasks`, completed: `${folder}/completed` };
}

const TASK_FILE =
  /^(?:\.collaboration\/tasks\/(?:backlog|active|done|blocked)\/[^/]+\.ya?ml|\.taskmaster\/tasks\/tasks\.json|(.+)\/(?:tasks|completed)\/[^/]+\.md)(?:\.\d+)?$/i;

/** Tells whether a change of status may write this file. That includes the numbered temp file of an atomic write. */
export function isBacklogPath(relativePath: string, backlogMdFolder: string = BACKLOG_MD_FOLDERS[0]): boolean {
  const [path, folder = backlogMdFolder] = TASK_FILE.exec(relativePath) ?? [];
  return path !== undefined && folder.toLowerCase() === backlogMdFolder.toLowerCase();
}
