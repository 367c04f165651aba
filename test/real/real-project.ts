import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { ModelRequest } from '../support/mock-api';
import { makeProject, type ProjectOptions, type TestProject } from '../support/project';
import { type Route, routes, startRealClaude } from '../support/real-claude';
import { startRealOpencode } from '../support/real-opencode';

/** Words by which the mock knows a role's prompt. */
export const ROLE = {
  divider: 'You split a task among the members',
  synthesizer: 'neutral synthesizer',
  planner: 'You turn a goal into a plan',
  planReviewer: 'You check a plan before',
  reviewer: "You review one task's change",
  reReviewer: 'You check a fix',
  finalReviewer: 'You review a whole branch',
  resolver: 'You settle a merge conflict',
  member: (id: string) => `the member "${id}" of a squad`,
  implementer: (task: string) => new RegExp(`You carry out one task.*Make ${task}`, 's'),
};

export const never = () => new Promise<never>(() => {});

/** A project whose agent is the real Claude Code, with a mock API that follows `script`. */
export async function claudeProject(script: Route[], options: ProjectOptions = {}) {
  const claude = await startRealClaude(routes(...script));
  onTestFinished(claude.close);
  const env = { ...claude.env, MUSTER_AGENT_COMMAND: claude.command, ...options.env };
  return { ...(await makeProject({ ...options, env })), requests: claude.requests };
}

export async function opencodeWith(script: Route[], permission?: { edit: string; bash: string }) {
  const agent = await startRealOpencode(routes(...script), permission);
  onTestFinished(agent.close);
  return agent;
}

export const requestsWith = (requests: ModelRequest[], words: string) =>
  requests.filter(({ messages }) => JSON.stringify(messages).includes(words));

export const castOf = (p: TestProject) => p.state().calls.map(({ role, subject }) => `${role} ${subject}`.trim());

/** The text of the last run's log for a member or a step. */
export function logOf(p: TestProject, log: string) {
  const { id, spec } = p.state();
  const folder = join('.formation', 'logs', spec.skill.formation);
  const name = readdirSync(join(p.root, folder)).find((file) => file.endsWith(`${log}_${id}.log`));
  return p.read(join(folder, name ?? log));
}
