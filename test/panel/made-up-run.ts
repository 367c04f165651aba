import { fileURLToPath } from 'node:url';
import type { CheckResult, EventBody, Fact, NewFinding, RunEvent, RunSpec } from '../../src/core/journal/events';
import { applyEvent, initialState } from '../../src/core/journal/fold';
import { readPlan } from '../../src/core/plans/reader';
import type { Role } from '../../src/core/roles';
import { resolveSettings } from '../../src/core/settings/resolve';
import { DEFAULT_SKILLS, loadSkill } from '../../src/core/skills/catalog';
import type { Formation } from '../../src/core/skills/skill';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** A commit id that no repository has. */
export const commit = (digit: number | string) => String(digit).repeat(40).slice(0, 40);

/** A plan of the tasks T1, T2, …, each with what it depends on. */
export function planText(depends: string[]) {
  const task = (on: string, at: number) =>
    `### T${at + 1}: Write part ${at + 1}\n- accept: part ${at + 1} works\n- verify: npm test\n- writable: part${at + 1}.js\n- depends: ${on || '-'}\n`;
  return `# Parts\n\n${depends.map(task).join('\n')}`;
}

/** A run's state, folded from events that a test makes up, with a clock of its own. */
export function madeUpRun(formation: Formation, spec: Partial<RunSpec> = {}) {
  const { skill } = loadSkill(ROOT, `${ROOT}/skills`, formation, DEFAULT_SKILLS[formation]);
  let now = Date.UTC(2026, 1, 20, 12);
  const created: RunEvent = {
    type: 'run.created',
    at: now,
    version: 1,
    id: '20260220-120000-a3f9',
    settings: { ...resolveSettings({ file: {}, skill, env: {} }), check: 'npm test' },
    spec: {
      skill,
      assignment: { title: 'Add CSV export', text: 'Add CSV export' },
      root: ROOT,
      target: 'main',
      base: commit(0),
      land: false,
      estimatedCost: false,
      ...spec,
    },
  };
  const state = initialState(created);
  const add = (body: EventBody) => applyEvent(state, { ...body, at: now });
  const record = (...facts: Fact[]) => add({ type: 'facts.recorded', facts });
  const wait = (seconds: number) => {
    now += seconds * 1000;
  };
  const start = (role: Role, subject = '') => {
    const [name, process] = [`${subject} ${role}`.trim(), { pid: 1, start: '1' }];
    const key = `${name}/${state.calls.length}`;
    add({ type: 'agent.started', key, role, subject, name, log: name, agent: 'claude', process, conversation: key });
    return state.calls.length - 1;
  };
  const end = (call: number, costUsd?: number) => {
    const tokens = { input: 1000, output: 200, cacheRead: 5000, cacheWrite: 500 };
    add({ type: 'agent.ended', call, outcome: {}, costUsd, resumable: true, tokens, turns: 1, denials: [] });
  };
  return {
    state,
    now: () => now,
    add,
    record,
    wait,
    start,
    end,
    call(role: Role, subject: string, seconds: number, costUsd?: number) {
      const call = start(role, subject);
      wait(seconds);
      end(call, costUsd);
    },
    plan(kind: 'plan.proposed' | 'plan.approved', text: string) {
      record({ kind, text, plan: readPlan(text, 'plan.md').plan, round: 0 });
    },
    check(subject: string, round: number, change: Partial<CheckResult> = {}) {
      const result = { command: 'npm test', commit: commit(1), green: true, flaky: false, timedOut: false };
      record({
        kind: 'work.checked',
        subject,
        round,
        of: 'work',
        result: { ...result, exitCode: 0, output: '', ms: 0, ...change },
      });
    },
    raise(finding: Partial<NewFinding>, deferred = false) {
      const usual = { subject: 'T1', severity: 'important', problem: 'Wrong', round: 0, by: 'reviewer' } as const;
      record({ kind: 'finding.raised', deferred, finding: { ...usual, commit: commit(1), ...finding } });
    },
  };
}
