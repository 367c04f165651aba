import { parse } from 'node:path';
import { type Report, validate } from '../documents/validation';
import type { Problem } from '../problem';
import { type Fields, skillSchema } from './schema';
import type { CommonSkill, Formation, Skill } from './skill';
import { legionOf, squadOf, stepOf } from './teams';

export const MAX_SKILL_BYTES = 256 * 1024;

const BUILDERS: { [Of in Formation]: (fields: Fields<Of>, common: CommonSkill, report: Report) => Skill } = {
  unit: (_, common) => ({ ...common, formation: 'unit' }),
  solo: ({ analysis_principles = [], perspectives = [] }, common) => ({
    ...common,
    formation: 'solo',
    analysisPrinciples: analysis_principles.map((principle) => ({ name: '', description: '', ...principle })),
    perspectives: perspectives.map((perspective) => ({ name: '', lens: '', ...perspective })),
  }),
  squad: squadOf,
  legion: legionOf,
  legacy: ({ config = {} }, common) => ({
    ...common,
    formation: 'legacy',
    config: {
      initialDelaySecs: config.initial_delay_secs ?? 0,
      intervalMinutes: config.interval_minutes ?? 0,
      maxTasks: config.max_tasks || null,
      stopWhenEmpty: config.stop_when_empty ?? true,
      formation: config.formation ?? 'unit',
      skill: config.skill,
      approvePlans: config.approve_plans,
    },
  }),
  pipeline: ({ roles = {}, budgets }, common) => ({ ...common, formation: 'pipeline', roles, budgets }),
};

/** Reads a skill from its text, saved or not. `skill` is set unless one of the problems is an error. */
export function readSkill<Of extends Formation>(
  text: string,
  file: string,
  formation: Of,
): { skill?: Skill; problems: Problem[] } {
  const { value, problems } = validate(text, file, {
    maxBytes: MAX_SKILL_BYTES,
    schema: skillSchema(formation),
    build: (fields, report) => BUILDERS[formation](fields, commonOf(fields, file), report),
  });
  // The skill passes through JSON, so that it is the same before and after a run stores it in its journal.
  return value ? { skill: JSON.parse(JSON.stringify(value)), problems } : { problems };
}

function commonOf(fields: Fields<'unit'>, file: string): CommonSkill {
  return {
    name: parse(file).name,
    description: fields.description?.replace(/\s+/g, ' ') ?? '',
    readonly: fields.readonly ?? false,
    role: fields.role ?? {},
    behavior: fields.behavior ?? [],
    workflow: (fields.collaboration?.workflow ?? []).map(stepOf),
    output: fields.output ?? {},
    model: fields.model,
    limits: fields.limits ?? {},
    projectInstructions: fields.project_instructions ?? true,
  };
}
