import { fileURLToPath } from 'node:url';
import { describeProblem } from '../../src/core/problem';
import { readSkill } from '../../src/core/skills/reader';
import type { Formation, Skill } from '../../src/core/skills/skill';

export const BUILT_INS = fileURLToPath(new URL('../../skills', import.meta.url));

/** Reads a skill that must have no problem at all. */
export function skillOf<Of extends Formation>(formation: Of, text: string) {
  const { skill, problems } = readSkill(text, '/skills/sample.yaml', formation);
  if (problems.length > 0) throw new Error(problems.map(describeProblem).join('\n'));
  return skill as Extract<Skill, { formation: Of }>;
}

// Each sample sets every key of its formation. Text that is meant for an agent is a word that begins with "the-".

const COMMON = `name: sample
description: One line.
readonly: true
role: { identity: the-identity, priority: the-priority }
behavior: [the-behavior]
collaboration:
  workflow: [{ step: the-step, action: the-action }]
output: { primary: the-primary, secondary: the-secondary }
model: sonnet
limits: { maxParallel: 2, agentMinutes: 0.5, budgetUsd: null }
project_instructions: false
`;

export const SAMPLES: Record<Formation, string> = {
  unit: COMMON,
  solo: `${COMMON}analysis_principles: [{ name: the-principle, description: the-meaning }]
perspectives: [{ name: the-viewpoint, lens: the-lens, trigger: the-trigger }]
`,
  squad: `${COMMON}principles: { focus: the-focus, forbidden: [the-ban], required: [the-duty] }
modes:
  fast: { description: the-fast-mode }
  deep: { description: the-deep-mode }
shared_context:
  description: the-context
  stack: { languages: [the-language], port: 8080 }
divide: true
members:
  - id: api
    name: the-api-name
    role: the-api-role
    mode_behavior: { fast: the-fast-stance, deep: the-deep-stance }
    scope: { include: [the-api/**], exclude: [the-api/the-secret] }
    behavior: [the-api-behavior]
    workflow: [{ step: the-api-step, action: the-api-action }]
    output: { primary: the-api-output }
    debate_instructions: the-api-debate
    readonly: false
    model: opus
    agent: codex
  - id: docs
debate: { enabled: true, rules: [the-rule] }
merge:
  strategy: the-strategy
  description: the-merge
  steps: [{ step: the-merge-step, action: the-merge-action, on_partial_failure: the-fallback }]
`,
  legion: `${COMMON}team: { name: Forge Team, description: the-team }
members:
  - id: designer
    name: the-designer
    role: the-designer-role
    agent_type: the-type
    responsibilities: [the-responsibility]
    skills: [the-skill]
    scope: { include: [the-docs], exclude: [the-docs/the-old] }
  - id: builder
member_prompts: { builder: the-builder-prompt }
communication:
  principles: [the-courtesy]
  patterns: [{ name: the-pattern, who: the-who, content: the-content }]
  broadcast_policy: the-policy
lifecycle:
  the-phase: { description: the-design, lead_actions: [the-lead-action], exit_criteria: [the-exit] }
  build:
`,
  legacy: `${COMMON}config:
  initial_delay_secs: 30
  interval_minutes: 1.5
  max_tasks: 4
  stop_when_empty: false
  formation: pipeline
  skill: sprint
`,
  pipeline: `${COMMON}roles:
  planner: { prompt: the-planning, model: opus }
  final-reviewer: { model: haiku }
`,
};
