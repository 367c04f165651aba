import type { CallStart, EventBody, Fact, RunEvent, RunSpec } from '../../src/core/journal/events';
import { applyEvent, initialState, noTokens } from '../../src/core/journal/fold';
import type { RunState } from '../../src/core/journal/state';
import { readPlan } from '../../src/core/plans/reader';
import { resolveSettings } from '../../src/core/settings/resolve';
import { loadSkill } from '../../src/core/skills/catalog';
import type { Formation } from '../../src/core/skills/skill';
import { oneLine } from '../../src/core/wording';
import type { Row } from '../../src/extension/views/row';

export const START = Date.UTC(2026, 0, 1);
export const PROJECT = { root: '/repo', gitDir: '/repo/.git' };

export function created(formation: Formation, spec: Partial<RunSpec> = {}, id = '20260101-000000-0001') {
  const { skill } = loadSkill('/repo', 'skills', formation);
  const assignment = { title: 'Mend the parser', text: 'Mend the parser' };
  const whole = { skill, assignment, root: '/repo', target: 'main', base: 'b0', land: false, estimatedCost: false };
  const settings = resolveSettings({ file: {}, env: {} });
  return { type: 'run.created', at: START, version: 1, id, spec: { ...whole, ...spec }, settings } satisfies RunEvent;
}

/** Folds the events a second apart. */
export function runOf(first: ReturnType<typeof created>, ...events: EventBody[]) {
  return goOn(initialState(first), ...events);
}

export function goOn(run: RunState, ...events: EventBody[]) {
  for (const event of events) applyEvent(run, { ...event, at: run.updatedAt + 1000 });
  return run;
}

export const facts = (...list: Fact[]): EventBody => ({ type: 'facts.recorded', facts: list });

export function started(role: CallStart['role'], name: string, subject = '', log = subject || role): EventBody {
  const process = { pid: 1, started: '' };
  return { type: 'agent.started', key: name, role, subject, name, log, agent: 'claude', process, conversation: 'c' };
}

export function ended(call: number, costUsd: number, message?: string): EventBody {
  const failure = message ? { kind: 'error' as const, message } : undefined;
  const spent = { costUsd, tokens: noTokens(), turns: 1, denials: [] };
  return { type: 'agent.ended', call, outcome: {}, resumable: true, failure, ...spent };
}

export function finished(message: string, job = 0, ok = true): EventBody[] {
  return [
    { type: 'job.ended', job, outcome: { ok, message } },
    { type: 'run.ended', status: 'done' },
  ];
}

export function permission(id: string, detail: string): EventBody {
  const choices = ['once', 'run', 'always', 'deny'].map((choice) => ({ id: choice, label: choice }));
  return {
    type: 'question.asked',
    question: {
      id,
      kind: 'permission',
      subject: '',
      text: `do wants to run: ${oneLine(detail, 200)}`,
      detail,
      choices,
    },
  };
}

export function approved(...tasks: [goal: string, depends: string][]): EventBody {
  const text = tasks
    .map(
      ([goal, depends], at) => `### T${at + 1}: ${goal}\n- accept: it works\n- verify: true\n- depends: ${depends}\n`,
    )
    .join('\n');
  return facts({ kind: 'plan.approved', text, plan: readPlan(text, '/plan.md').plan, round: 0 });
}

export const listed = (state: RunState, activity = {}) => ({
  id: state.id,
  state,
  activity,
  ref: { project: PROJECT, id: state.id },
});

/** A tree as text, with the rows open that start open. */
export function drawn<T>(rows: Row<T>[], depth = 0): string[] {
  return rows.flatMap((row) => [
    `${'  '.repeat(depth)}${row.label}${row.description ? ` (${row.description})` : ''}`,
    ...(row.expanded ? drawn(row.children?.() ?? [], depth + 1) : []),
  ]);
}
