import type { Role } from '../roles';
import type { Skill } from '../skills/skill';
import { compose, numberedSteps, type Part, roleText, section, UNATTENDED } from './sections';

/**
 * A pipeline role's prompt. All that is the same for every agent of the role comes first, so that it is cached, and
 * then what is this agent's own.
 */
export function rolePrompt(skill: Skill, role: Role, charge: string, ...own: Part[]): string {
  const pipeline = skill.formation === 'pipeline' ? skill : undefined;
  const builds = role === 'implementer' || role === 'fixer';
  return compose(
    UNATTENDED,
    section('Role', compose(charge, pipeline && roleText(pipeline.role), pipeline?.roles[role]?.prompt)),
    section('Behavior', pipeline?.behavior),
    builds && pipeline && section('Workflow', numberedSteps(pipeline.workflow)),
    ...own,
  );
}
