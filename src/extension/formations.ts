import type { Formation } from '../core/skills/skill';

export const FORMATION_LABELS: Record<Formation, { label: string; summary: string; icon: string }> = {
  unit: { label: 'Unit', summary: 'one agent', icon: 'person' },
  solo: { label: 'Solo', summary: 'one agent, several viewpoints', icon: 'lightbulb' },
  squad: { label: 'Squad', summary: 'members in parallel', icon: 'organization' },
  legion: { label: 'Legion', summary: 'a lead and teammates', icon: 'comment-discussion' },
  legacy: { label: 'Legacy', summary: 'the backlog scheduler', icon: 'calendar' },
  pipeline: { label: 'Pipeline', summary: 'plan, build, review', icon: 'type-hierarchy-sub' },
};
