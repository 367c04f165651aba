import type { Role } from '../roles';
import type { Skill } from '../skills/skill';
import { compose, numberedSteps, type Part, roleText, section, UNATTENDED } from './sections';

/** The text that all agents of a role share comes first, so that it is cached. This agent's `own` parts follow. */
export function rolePrompt(skill: Skill, role: Role, instructions: string, ...own: Part[]): string {
  const pipeline = skill.formation === 'pipeline' ? skill : undefined;
  const builds = role === 'implementer' || role === 'fixer';
  return compose(
    UNATTENDED,
    section('Role', compose(instructions, pipeline && roleText(pipeline.role), pipeline?.roles[role]?.prompt)),
    section('Behavior', pipeline?.behavior),
    builds && pipeline && section('Workflow', numberedSteps(pipeline.workflow)),
    ...own,
  );
}
