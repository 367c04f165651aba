/** The values of `MUSTER_ROLE`. */
export const ROLES = [
  'agent',
  'member',
  'lead',
  'debater',
  'synthesizer',
  'divider',
  'planner',
  'plan-reviewer',
  'explorer',
  'verifier',
  'implementer',
  'fixer',
  'resolver',
  'reviewer',
  'final-reviewer',
  're-reviewer',
  'judge',
  'selector',
] as const;

export type Role = (typeof ROLES)[number];
