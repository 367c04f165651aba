import type { Backlog } from '../core/backlog/reader';
import type { BacklogTask } from '../core/backlog/task';
import { errorsIn, type Problem } from '../core/problem';
import type { Project } from '../core/project';
import type { SkillEntry } from '../core/skills/catalog';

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
