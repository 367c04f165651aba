// Stored runs are resumed with the agents of their scenario. So add scenarios freely, but keep what these agents do.

import { makeProject, type TestProject, until } from '../support/project';
import { DONE, finding, GOOD_ROLES, objecting, planOf } from '../support/roles';
import type { AgentCall, AgentHandler } from '../support/scripted-agent';

interface Tools {
  p: TestProject;
  /** Makes each edit only once, so an edit that Muster loses stays lost. Returns false if it was made before. */
  edit(call: AgentCall, path: string, text: string): Promise<boolean>;
  /** Holds an agent until a task has the given status, so that every run takes the same steps. */
  waitFor(call: AgentCall, task: string, status: string): Promise<unknown>;
}

export interface Scenario {
  /** The arguments of `muster run`. */
  run: string[];
  /** What the person does once that command has ended. */
  next?: 'resume' | 'request changes' | 'commit and land';
  files?: Record<string, string>;
  check?: string;
  /** Whether the repository has a hook that rejects a commit with a TODO in it. */
  hook?: boolean;
  roles(tools: Tools): Record<string, AgentHandler>;
  /** The files that the run's branch must hold in the end. */
  work: Record<string, string>;
  /** Words that the run's reports must hold in the end, by the report's name. */
  reports?: Record<string, string>;
}

const HOOK_SAYS = 'Finish the TODO first';
export const HOOK = `#!/bin/sh\nif git diff --cached | grep -q '^+TODO'; then echo '${HOOK_SAYS}'; exit 1; fi\n`;

const draftUnlessRejected = (call: AgentCall) => (call.prompt.includes(HOOK_SAYS) ? 'mended\n' : 'TODO\n');

const unit: Scenario = {
  run: ['--skill', 'do', '--task', 'Write a file', '--land'],
  roles: ({ edit }) => ({ agent: (call) => edit(call, 'one.txt', 'one\n').then(() => 'It is written.') }),
  work: { 'one.txt': 'one\n' },
  reports: { 'report.md': 'It is written.' },
};

const unitHook: Scenario = {
  ...unit,
  hook: true,
  roles: ({ edit }) => ({
    agent: (call) => edit(call, 'one.txt', draftUnlessRejected(call)).then(() => 'It is written.'),
  }),
  work: { 'one.txt': 'mended\n' },
};

/** The agent fails after its first edit, and the person has it try again. */
const unitFailing: Scenario = {
  ...unit,
  next: 'resume',
  roles: ({ edit }) => ({
    agent: async (call) => {
      if (await edit(call, 'one.txt', 'one\n')) call.fail({ status: 400 });
      await edit(call, 'two.txt', 'two\n');
      return 'It is written.';
    },
  }),
  work: { 'one.txt': 'one\n', 'two.txt': 'two\n' },
};

const solo: Scenario = {
  run: ['--skill', 'analyze', '--task', 'What is this?'],
  roles: () => ({ agent: async (call) => `It says: ${await call.read('README.md')}` }),
  work: {},
  reports: { 'report.md': 'It says: A project.' },
};

function squadRoles({ edit }: Tools, textOf: (call: AgentCall) => string): Record<string, AgentHandler> {
  const shares = ['alpha', 'bravo'].map((member) => ({ member, task: 'One half', writable: [`${member}.txt`] }));
  return {
    divider: () => ({ shares }),
    member: (call) => edit(call, `${call.subject}.txt`, textOf(call)).then(() => 'My half is built.'),
    synthesizer: () => 'The halves fit.',
  };
}

const squad: Scenario = {
  run: ['--skill', 'blitz', '--task', 'Build both halves'],
  roles: (tools) => squadRoles(tools, () => 'half\n'),
  work: { 'alpha.txt': 'half\n', 'bravo.txt': 'half\n' },
  reports: { 'alpha.md': 'My half is built.', 'synthesis.md': 'The halves fit.' },
};

const squadHook: Scenario = {
  ...squad,
  hook: true,
  roles: (tools) => squadRoles(tools, (call) => (call.subject === 'alpha' ? draftUnlessRejected(call) : 'half\n')),
  work: { 'alpha.txt': 'mended\n', 'bravo.txt': 'half\n' },
};

const debate: Scenario = {
  run: ['--skill', 'council', '--task', 'Is it sound?'],
  roles: () => ({ member: () => 'It is.', debater: () => 'I agree.', synthesizer: () => 'All find it sound.' }),
  work: {},
  reports: { 'design.md': 'It is.', 'design-r2.md': 'I agree.', 'synthesis.md': 'All find it sound.' },
};

const legion: Scenario = {
  run: ['--skill', 'forge', '--task', 'Build it together'],
  roles: ({ p, edit }) => ({
    lead: async (call) => {
      for (const { id } of p.state(call.run).members.filter(({ status }) => status === 'pending')) {
        const use = { type: 'tool_use', id, name: 'Agent', input: { name: id, prompt: 'Do your part.' } };
        call.emit({ type: 'assistant', message: { id, content: [use] } });
        call.emit({ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: id }] } });
      }
      await edit(call, 'team.txt', 'together\n');
      return 'The team has built it.';
    },
  }),
  work: { 'team.txt': 'together\n' },
  reports: { 'report.md': 'The team has built it.' },
};

const scheduler: Scenario = {
  run: ['--skill', 'backlog', '--yes', '--land'],
  files: {
    '.collaboration/tasks/backlog/TASK_1_tester.yaml': 'id: TASK_1\ntitle: The first\nstatus: backlog\n',
    '.collaboration/tasks/backlog/TASK_2_tester.yaml': 'id: TASK_2\ntitle: The second\ndependencies: [TASK_1]\n',
  },
  roles: ({ p, edit }) => ({
    agent: async (call) => {
      const { backlogId } = p.state(call.run).spec.assignment;
      const before = backlogId === 'TASK_2' ? await call.read('TASK_1.txt') : '';
      await edit(call, `${backlogId}.txt`, `${before}${backlogId}\n`);
      return 'Done.';
    },
  }),
  work: { 'TASK_1.txt': 'TASK_1\n', 'TASK_2.txt': 'TASK_1\nTASK_2\n' },
};

const ONE_TASK = planOf({ T1: {} });
const TWO_TASKS = planOf({ T1: {}, T2: {} });
const GOAL = ['--skill', 'ship', '--task', 'Make it so'];
const PLAN = ['--plan', 'plan.md', '--yes'];

/** The implementer of T2 makes its edit, and then works on until T1 has the status `first`. */
function pipelineRoles({ edit, waitFor }: Tools, plan: string, first = 'done'): Record<string, AgentHandler> {
  return {
    ...GOOD_ROLES,
    planner: () => ({ plan }),
    implementer: async (call) => {
      await edit(call, `${call.subject}.txt`, 'first\n');
      if (call.subject === 'T2') await waitFor(call, 'T1', first);
      return DONE;
    },
    fixer: (call) => edit(call, `${call.subject || 'T1'}.txt`, 'fixed\n').then(() => DONE),
  };
}

/** The plan waits for approval, since the run starts without `--yes`. */
const planning: Scenario = {
  run: GOAL,
  next: 'resume',
  roles: (tools) => pipelineRoles(tools, ONE_TASK),
  work: { 'T1.txt': 'first\n' },
  reports: { 'plan.md': 'Make T1' },
};

/** The reviewer objects once. */
const fixing: Scenario = {
  run: [...GOAL, '--yes', '--land'],
  roles: (tools) => ({ ...pipelineRoles(tools, ONE_TASK), reviewer: () => objecting(finding('It is only a draft')) }),
  work: { 'T1.txt': 'fixed\n' },
  reports: { 'task-1-review.md': 'It is only a draft' },
};

const pipelineHook: Scenario = {
  run: PLAN,
  files: { 'plan.md': ONE_TASK },
  hook: true,
  roles: (tools) => ({
    ...pipelineRoles(tools, ONE_TASK),
    implementer: (call) => tools.edit(call, 'T1.txt', 'TODO\n').then(() => DONE),
  }),
  work: { 'T1.txt': 'fixed\n' },
};

/** The first implementer makes an edit and gives up, and a second one finishes the task. */
const secondAttempt: Scenario = {
  run: PLAN,
  files: { 'plan.md': planOf({ T1: { writable: 'T1.txt, more.txt' } }) },
  roles: ({ edit }) => ({
    ...GOOD_ROLES,
    implementer: async (call) => {
      if (await edit(call, 'T1.txt', 'first\n')) return { status: 'BLOCKED', summary: 'It is too hard.' };
      return edit(call, 'more.txt', 'second\n').then(() => DONE);
    },
  }),
  work: { 'T1.txt': 'first\n', 'more.txt': 'second\n' },
};

/** Each task is green alone and the two are red together, so the merge queue sends T2 back for repair. */
const repair: Scenario = {
  run: PLAN,
  files: { 'plan.md': TWO_TASKS },
  check: '! (grep -qs first T1.txt && grep -qs first T2.txt)',
  roles: (tools) => pipelineRoles(tools, TWO_TASKS),
  work: { 'T1.txt': 'first\n', 'T2.txt': 'fixed\n' },
};

const finalReview: Scenario = {
  run: PLAN,
  files: { 'plan.md': TWO_TASKS },
  roles: (tools) => ({
    ...pipelineRoles(tools, TWO_TASKS),
    'final-reviewer': () => objecting(finding('The two do not fit')),
  }),
  work: { 'T1.txt': 'fixed\n', 'T2.txt': 'first\n' },
};

/** A person stops the implementer of T1. The run must then fail, and must not ask the planner for a new plan. */
const stopped: Scenario = {
  run: [...GOAL, '--yes'],
  roles: (tools) => {
    const roles = pipelineRoles(tools, TWO_TASKS, 'blocked');
    const implementer: AgentHandler = async (call) => {
      if (call.subject === 'T2') return roles.implementer(call);
      if (await tools.edit(call, 'T1.txt', 'begun\n')) {
        await tools.p.muster('stop', call.run, '--agent', 'T1');
        await until(() => call.signal.aborted, 'the agent to be stopped');
      }
      await tools.edit(call, 'T1.txt', `${await call.read('T1.txt')}finished\n`);
      return DONE;
    };
    return { ...roles, implementer };
  },
  work: { 'T2.txt': 'first\n' },
};

const retried: Scenario = { ...stopped, next: 'resume', work: { 'T1.txt': 'begun\nfinished\n', 'T2.txt': 'first\n' } };

const changes: Scenario = {
  run: PLAN,
  next: 'request changes',
  files: { 'plan.md': ONE_TASK },
  roles: (tools) => pipelineRoles(tools, ONE_TASK),
  work: { 'T1.txt': 'fixed\n' },
};

/** The person commits a file of the same name before landing, so an agent has to resolve the conflict. */
const conflict: Scenario = {
  run: ['--skill', 'do', '--task', 'Write a file'],
  next: 'commit and land',
  roles: (tools) => ({
    ...GOOD_ROLES,
    ...unit.roles(tools),
    resolver: (call) => tools.edit(call, 'one.txt', 'one\nmine\n').then(() => DONE),
  }),
  work: { 'one.txt': 'one\nmine\n' },
};

export const SCENARIOS = {
  ...{ unit, unitHook, unitFailing, solo, squad, squadHook, debate, legion, scheduler },
  ...{ planning, fixing, pipelineHook, secondAttempt, repair, finalReview, stopped, retried, changes, conflict },
};

/** Makes a project whose agents play `scenario()`, and never make an edit that is in `edits` already. */
export async function projectFor(
  scenario: () => Scenario,
  edits: string[],
  afterWork?: (call: AgentCall) => Promise<void>,
) {
  const edit: Tools['edit'] = async (call, path, text) => {
    if (edits.includes(`${path}: ${text}`)) return false;
    if (!(await call.write(path, text))) throw new Error(`Writing ${path} was refused.`);
    edits.push(`${path}: ${text}`);
    return true;
  };
  const waitFor: Tools['waitFor'] = (call, task, status) => {
    const reached = () => p.state(call.run).tasks.some((each) => each.id === task && each.status === status);
    return until(() => call.signal.aborted || reached(), `${task} to be ${status}`);
  };
  const p: TestProject = await makeProject({
    agent: async (call) => {
      const reply = await scenario().roles({ p, edit, waitFor })[call.role](call);
      await afterWork?.(call);
      return reply;
    },
  });
  return p;
}
