import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { issuesDir } from '../core/backlog/issues';
import { backlogMdPaths, MUSTER_TASKS, PIPELINE, TASK_MASTER_FILE } from '../core/backlog/paths';
import { backlogMdConfigs, placesOf } from '../core/backlog/places';
import type { Backlog } from '../core/backlog/reader';
import { recordsDir } from '../core/backlog/records';
import type { Steps } from '../core/backlog/steps';
import { type BacklogTask, TASK_STATUSES } from '../core/backlog/task';
import { namesIn } from '../core/files';
import { errorsIn, type Problem } from '../core/problem';
import type { Project } from '../core/project';
import { settingsPath } from '../core/settings/reader';
import { projectSkillFiles, type SkillEntry } from '../core/skills/catalog';
import { FORMATIONS } from '../core/skills/skill';

/** A folder is an open repository, or an open directory outside any, with what was last read from it. */
export interface Folder {
  name: string;
  root: string;
  project?: Project;
  skills: SkillEntry[];
  settingsProblems: Problem[];
  /** This is unset until the backlog has been read. */
  backlog?: ShownBacklog;
}

export interface ShownBacklog extends Backlog {
  /** These tasks' files are now broken, so they are shown as they were last read. */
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

/** Returns a text that changes whenever the settings, a skill, a task or the landing of a task may have. */
export function* stampOf({ root, project }: Folder): Steps<string> {
  const statusFolders = TASK_STATUSES.map((status) => join(MUSTER_TASKS, status));
  const { taskMasterTag, backlogMdFolder } = placesOf(root);
  const backlogMd = [...backlogMdConfigs(backlogMdFolder), ...Object.values(backlogMdPaths(backlogMdFolder))];
  const backlog = [...statusFolders, ...backlogMd, TASK_MASTER_FILE, PIPELINE.completed];
  const skills = FORMATIONS.flatMap((formation) => readable(() => projectSkillFiles(root, formation)) ?? []);
  let stamp = taskMasterTag;
  for (const path of [
    settingsPath(root),
    ...skills.map(({ file }) => file),
    ...backlog.map((name) => join(root, name)),
  ]) {
    for (const name of ['', ...(readable(() => namesIn(path)) ?? [])]) {
      stamp += `${path}/${name} ${readable(() => statSync(join(path, name), { throwIfNoEntry: false }))?.ctimeMs}\n`;
      yield;
    }
  }
  for (const path of [readable(() => issuesDir(root)) ?? [], takenTasksRestOn(root, project)].flat())
    stamp += `${readable(() => statSync(path, { throwIfNoEntry: false }))?.ctimeMs}\n`;
  return stamp;
}

/** Lists the folder of the records, and what git writes when a branch moves. */
function takenTasksRestOn(root: string, project: Project | undefined): string[] {
  const records = readable(() => recordsDir(root));
  if (!project || !records || !existsSync(records)) return [];
  const refs = ['refs/heads', 'packed-refs', 'reftable/tables.list'].map((name) => join(project.gitDir, name));
  return [records, join(records, '..', '..', 'logs', 'HEAD'), ...refs];
}

/** The readers report a file that cannot be read. It must not hide changes to the others. */
function readable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
