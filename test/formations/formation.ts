import { once } from 'node:events';
import { dump } from 'js-yaml';
import { readBacklog } from '../../src/core/backlog/reader';
import { makeProject, type ProjectOptions, type TestProject } from '../support/project';
import { GOOD_ROLES, planOf } from '../support/roles';
import type { AgentCall, AgentHandler } from '../support/scripted-agent';
import { writing } from '../workflows/formation';

export const RUN = ['run', '--task', 'Tidy up', '--json'];
export const SCHEDULE = ['run', '--formation', 'legacy', '--json'];

/** Finding the sandbox takes much of a short run's time, so a test in which it plays no part does without it. */
export const TRUSTING = { permissions: 'trust' };

/** Says nothing until it is ended. */
export const hang: AgentHandler = (call) => once(call.signal, 'abort').then(() => '');

export const failing: AgentHandler = (call) =>
  call.fail({ error: 'invalid_request', status: 400, message: 'API Error: 400' });

export const flagOf = ({ args }: AgentCall, flag: string) => args[args.indexOf(flag) + 1];

/** Prints what Claude Code does as a teammate starts. What it gives back prints the teammate's end. */
export function startTeammate(call: AgentCall, name: string) {
  const content = [{ type: 'tool_use', id: name, name: 'Agent', input: { name, prompt: 'Go' } }];
  const task = { type: 'system', task_id: name, tool_use_id: name };
  call.emit({ type: 'assistant', message: { id: name, content } });
  call.emit({ ...task, subtype: 'task_started', task_type: 'local_agent' });
  return (status: string) => call.emit({ ...task, subtype: 'task_notification', status, summary: 'The end.' });
}

export const playTeammate = (call: AgentCall, name: string, status: string) => startTeammate(call, name)(status);

/** Task `n` is `TASK_n`, and `needs` holds the numbers of its dependencies. */
export function backlogFiles(tasks: Record<number, { needs?: number[]; priority?: string }>) {
  const files = Object.entries(tasks).map(([number, { needs = [], ...keys }]) => {
    const [id, dependencies] = [`TASK_${number}`, needs.map((need) => `TASK_${need}`)];
    const text = dump({ id, title: `Job ${number}`, dependencies, ...keys });
    return [`.collaboration/tasks/backlog/${id}_tester.yaml`, text];
  });
  return Object.fromEntries(files);
}

export const numberOf = ({ prompt }: AgentCall) => Number(/Job (\d+)/.exec(prompt)?.[1]);

/** Does task `n` by writing `n.txt`. */
export const doing: AgentHandler = (call) => writing(`${numberOf(call)}.txt`)(call);

export const byTask =
  (handlers: Record<number, AgentHandler>): AgentHandler =>
  (call) =>
    (handlers[numberOf(call)] ?? doing)(call);

/** Does task `n` by a plan whose one task writes `Tn.txt`. */
export const PIPELINE = { ...GOOD_ROLES, planner: (call) => ({ plan: planOf({ [`T${numberOf(call)}`]: {} }) }) };

export const reasonOf = (p: TestProject, number: number) =>
  p.read(`.collaboration/tasks/blocked/TASK_${number}_tester.yaml`);

export const statuses = (p: TestProject) =>
  readBacklog(p.root)
    .tasks.sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }))
    .map(({ status }) => status);

/** A project with a backlog. `schedule` is the scheduler's `config`. */
export function backlogProject(
  tasks: Parameters<typeof backlogFiles>[0],
  { schedule, ...options }: ProjectOptions & { schedule?: object } = {},
) {
  const skill = schedule && { '.formation/legacy/backlog.yaml': dump({ config: schedule }) };
  const files = { ...backlogFiles(tasks), ...skill, ...options.files };
  return makeProject({ agent: doing, ...options, files, config: { ...TRUSTING, ...options.config } });
}
