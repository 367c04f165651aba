import { statSync } from 'node:fs';
import { join } from 'node:path';
import { BACKLOG_MD, MUSTER_TASKS, TASK_MASTER_FILE } from '../core/backlog/paths';
import type { Backlog } from '../core/backlog/reader';
import { type BacklogTask, TASK_STATUSES } from '../core/backlog/task';
import { errorsIn, messageOf, type Problem } from '../core/problem';
import type { Project } from '../core/project';
import { settingsPath } from '../core/settings/reader';
import { projectSkillFiles, type SkillEntry } from '../core/skills/catalog';
import { FORMATIONS } from '../core/skills/skill';

/** A repository that is open in the window, or an open folder that is in none, with what was last read from it. */
export interface Folder {
  name: string;
  root: string;
  project?: Project;
  skills: SkillEntry[];
  settingsProblems: Problem[];
  /** Unset until it has been read. */
  backlog?: ShownBacklog;
}

export interface ShownBacklog extends Backlog {
  /** Tasks as they last read, whose files are now broken. */
  stale: BacklogTask[];
}

/** A slip while editing a task should not make it vanish from the tree. */
export function withLastGood(now: Backlog, before: ShownBacklog | undefined): ShownBacklog {
  const broken = new Set(errorsIn(now.problems).map(({ file }) => file));
  if (!before || broken.size === 0) return { ...now, stale: [] };
  const present = new Set(now.tasks.map(({ id }) => id));
  const stale = [...before.tasks, ...before.stale].filter(({ id, file }) => broken.has(file) && !present.has(id));
  return { ...now, stale };
}

export function problemsOf({ skills, settingsProblems, backlog }: Folder): Problem[] {
  return [...skills.flatMap(({ problems }) => problems), ...settingsProblems, ...(backlog?.problems ?? [])];
}

/**
 * Changes when a skill or the settings do, or a task is added, moved or removed. It is cheap enough to poll, which is
 * needed since a file watcher misses all that happens in folders that were made in one go.
 */
export function stampOf({ root }: Folder): string {
  const tasks = [
    ...TASK_STATUSES.map((status) => join(MUSTER_TASKS, status)),
    TASK_MASTER_FILE,
    ...Object.values(BACKLOG_MD),
  ];
  try {
    const skills = FORMATIONS.flatMap((formation) => projectSkillFiles(root, formation).map(({ file }) => file));
    const paths = [settingsPath(root), ...skills, ...tasks.map((path) => join(root, path))];
    return paths.map((path) => `${path} ${statSync(path, { throwIfNoEntry: false })?.ctimeMs}`).join();
  } catch (error) {
    return messageOf(error);
  }
}
