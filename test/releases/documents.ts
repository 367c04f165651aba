import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readBacklog } from '../../src/core/backlog/reader';
import { loadPlan } from '../../src/core/plans/reader';
import { loadSettings } from '../../src/core/settings/reader';
import { listSkills } from '../../src/core/skills/catalog';

export const BUILT_IN_SKILLS = fileURLToPath(new URL('../../skills', import.meta.url));

/** Reads a project's settings, its own skills, its tasks and its `plan.md`. */
export function readDocuments(root: string) {
  const settings = loadSettings(root);
  return {
    settings,
    skills: listSkills(root, BUILT_IN_SKILLS).filter(({ builtIn }) => !builtIn),
    backlog: readBacklog(root, settings.value.backlog),
    plan: loadPlan(join(root, 'plan.md')),
  };
}
