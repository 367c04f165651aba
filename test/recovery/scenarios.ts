import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunRequest } from '../../src/core/control/request';
import type { RunState } from '../../src/core/journal/state';
import { until } from '../support/project';
import { CLEAN, DONE, finding, GOOD_ROLES, objecting, planOf } from '../support/roles';
import type { AgentCall, AgentHandler } from '../support/scripted-agent';

/** What a scenario's agents are given. */
export interface Stage {
  state(call: AgentCall): RunState;
  /** Never makes an edit a second time, so an edit that Muster loses stays lost. */
  edit(call: AgentCall, path: string, text: string, options?: { unguarded: boolean }): Promise<void>;
}

/** A small run in which no role is needed twice for one subject. */
export interface Scenario {
  request: Partial<RunRequest>;
  files?: Record<string, string>;
  roles(stage: Stage): Record<string, AgentHandler>;
  /** The files that it adds. */
  work: Record<string, string>;
  /** Texts that its reports hold, by the start of the report's name. */
  reports: Record<string, string>;
}

export function writeUnguarded(call: AgentCall, path: string, text: string) {
  call.signal.throwIfAborted();
  writeFileSync(join(call.cwd, path), text);
}

const PLAN = planOf({ T1: {}, T2: {} });

function pipelineRoles({ edit }: Stage): Record<string, AgentHandler> {
  return {
    ...GOOD_ROLES,
    planner: () => ({ plan: PLAN }),
    implementer: async (call) => {
      await edit(call, `${call.subject}.txt`, 'first\n');
      if (call.subject === 'T2') await edit(call, 'stray.txt', 'out of scope\n', { unguarded: true });
      return DONE;
    },
    reviewer: ({ subject }) => (subject === 'T1' ? objecting(finding('It is only a draft')) : CLEAN),
    're-reviewer': () => ({ verdicts: [{ id: 'F1', addressed: true }], findings: [] }),
    fixer: (call) => edit(call, 'T1.txt', 'fixed\n').then(() => DONE),
  };
}

const BUILT = {
  work: { 'T1.txt': 'fixed\n', 'T2.txt': 'first\n' },
  reports: { 'task-1-review.md': 'It is only a draft', 'out-of-scope-T2': '+out of scope' },
};

/** The runner then lets its agents finish, and merges nothing more. */
function metFullDisk({ env }: AgentCall) {
  const { how, trace } = JSON.parse(env.SABOTAGE ?? '{}');
  return ['full', 'blip'].includes(how) && /^!/m.test(readFileSync(trace, 'utf8'));
}

/** T1's fix waits until T2 is merged. So there is a merge commit, and each run takes the same steps. */
const pipeline: Scenario = {
  ...BUILT,
  request: { plan: 'plan.md', yes: true, land: true },
  files: { 'plan.md': PLAN },
  roles: (stage) => {
    const roles = pipelineRoles(stage);
    const fixer: AgentHandler = async (call) => {
      const merged = () => stage.state(call).tasks[1].status === 'done';
      await until(() => call.signal.aborted || merged() || metFullDisk(call), 'T2 to be merged');
      return roles.fixer(call);
    };
    return { ...roles, fixer };
  },
};

const goal: Scenario = {
  ...BUILT,
  request: { skill: 'ship', task: 'Make it so', yes: true, land: true },
  roles: pipelineRoles,
};

const squad: Scenario = {
  request: { skill: 'blitz', task: 'Build both halves', land: true },
  roles: ({ state, edit }) => {
    const ids = (call: AgentCall) => state(call).spec.skill.members.map(({ id }) => id);
    const fileOf = (call: AgentCall, id: string) => `half-${ids(call).indexOf(id)}.txt`;
    return {
      divider: (call) => ({
        shares: ids(call)
          .slice(0, 2)
          .map((member) => ({ member, task: 'One half', writable: [fileOf(call, member)] })),
      }),
      member: (call) => edit(call, fileOf(call, call.subject), 'half\n').then(() => 'My half is built.'),
      synthesizer: () => 'The halves fit.',
    };
  },
  work: { 'half-0.txt': 'half\n', 'half-1.txt': 'half\n' },
  reports: { 'synthesis.md': '2 of 2 members answered' },
};

const council: Scenario = {
  request: { skill: 'council', task: 'Is it sound?' },
  roles: () => ({ member: () => 'It is.', debater: () => 'I agree.', synthesizer: () => 'All find it sound.' }),
  work: {},
  reports: { 'synthesis.md': 'All find it sound.' },
};

const unit: Scenario = {
  request: { skill: 'do', task: 'Write two files', land: true },
  roles: ({ edit }) => ({
    agent: async (call) => {
      await edit(call, 'one.txt', 'one\n');
      await edit(call, 'two.txt', 'two\n');
      return 'Both are written.';
    },
  }),
  work: { 'one.txt': 'one\n', 'two.txt': 'two\n' },
  reports: { 'report.md': 'Both are written.' },
};

const solo: Scenario = {
  request: { skill: 'analyze', task: 'What is this?' },
  roles: () => ({ agent: async (call) => `It says: ${await call.read('README.md')}` }),
  work: {},
  reports: { 'report.md': 'It says: A project.' },
};

const legion: Scenario = {
  request: { skill: 'forge', task: 'Build it together', land: true },
  roles: ({ state, edit }) => ({
    lead: async (call) => {
      for (const { id } of state(call).spec.skill.members) {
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
  request: { skill: 'backlog', yes: true, land: true },
  files: {
    '.collaboration/tasks/backlog/TASK_1_tester.yaml': 'id: TASK_1\ntitle: The first\nstatus: backlog\n',
    '.collaboration/tasks/backlog/TASK_2_tester.yaml': 'id: TASK_2\ntitle: The second\ndependencies: [TASK_1]\n',
  },
  roles: ({ state, edit }) => ({
    agent: async (call) => {
      const { backlogId } = state(call).spec.assignment;
      const before = backlogId === 'TASK_2' ? await call.read('TASK_1.txt') : '';
      await edit(call, `${backlogId}.txt`, `${before}${backlogId}\n`);
      return 'Done.';
    },
  }),
  work: { 'TASK_1.txt': 'TASK_1\n', 'TASK_2.txt': 'TASK_1\nTASK_2\n' },
  reports: {},
};

export const SCENARIOS = { unit, solo, squad, council, legion, scheduler, pipeline, goal };
