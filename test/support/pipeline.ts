import { makeProject, type ProjectOptions } from './project';
import { GOOD_ROLES, planOf } from './roles';
import type { AgentHandler } from './scripted-agent';

/** A project with `plan.md`, whose agents behave unless `roles` says otherwise. */
export async function pipelineProject(
  tasks: Parameters<typeof planOf>[0],
  roles: Record<string, AgentHandler> = {},
  options: ProjectOptions = {},
) {
  const plan = planOf(tasks);
  const project = await makeProject({
    ...options,
    files: { 'plan.md': plan, ...options.files },
    agent: { ...GOOD_ROLES, planner: () => ({ plan }), ...roles },
  });
  return {
    ...project,
    runPlan: (...flags: string[]) => project.muster('run', '--plan', 'plan.md', '--yes', '--json', ...flags),
    runGoal: (...flags: string[]) =>
      project.muster('run', '--skill', 'ship', '--task', 'Make it so', '--json', ...flags),
  };
}
