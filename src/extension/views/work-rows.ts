import type { LiveActivity } from '../../core/journal/runs';
import { type Call, factsOf, isLive, type Member, type RunState, type Task } from '../../core/journal/state';
import { count, dollars, duration, short } from '../../core/wording';
import type { RunRef } from '../run-store';
import { ICONS, joined, type Row } from './row';

/** A run, or a part of one. */
export interface RunTarget {
  ref: RunRef;
  /** A member's or task's id. */
  subject?: string;
  log?: string;
  questionId?: string;
  report?: string;
}

export type RunRow = Row<RunTarget>;

export interface RunView {
  ref: RunRef;
  run: RunState;
  activity: LiveActivity;
  now: number;
}

const SILENT_MS = 15_000;
const PLANNING = ['planner', 'explorer', 'plan-reviewer'];

/** Who works or worked in a run: its members or teammates, its tasks with their steps, and its other agents. */
export function workRows(view: RunView): RunRow[] {
  const { members, tasks, calls, spec } = view.run;
  const owners = new Set([...members, ...tasks].map(({ id }) => id));
  const others = calls.filter((call) => !owners.has(call.subject));
  if (spec.skill.formation === 'pipeline') {
    const planning = others.filter(({ role }) => PLANNING.includes(role));
    const finishing = others.filter(({ role }) => !PLANNING.includes(role));
    return [
      ...stageRow(view, 'Plan', planning),
      ...tasks.map((task, at) => taskRow(view, task, at)),
      ...stageRow(view, 'Final review', finishing),
    ];
  }
  const leads = ({ role }: Call): boolean => role === 'divider' || role === 'lead';
  const after = others.filter((call) => !leads(call));
  return [
    ...stepRows(view, others.filter(leads)),
    ...members.map((member) => memberRow(view, member)),
    ...stepRows(view, after, ''),
  ];
}

function memberRow(view: RunView, member: Member): RunRow {
  const { ref, run } = view;
  const calls = run.calls.filter(({ subject }) => subject === member.id);
  const working = calls.findLast(({ status }) => status === 'running');
  const status = working ? 'running' : settled(run, member.status);
  const teammate = run.spec.skill.formation === 'legion';
  const log = working?.log ?? member.id;
  const time = teammate ? span(view, member) : timeOf(view, calls);
  const report = `${member.id}.md`;
  return {
    id: `member:${member.id}`,
    label: member.name,
    description:
      status === 'running'
        ? joined(silence(view, log), time, costOf(run, calls), view.activity[log]?.doing)
        : joined(status !== 'done' && status, time, costOf(run, calls), member.reason),
    tooltip: [`${member.name}: ${status}`, member.reason, calls.at(-1)?.model],
    icon: ICONS[status],
    state: status,
    can: [
      'output',
      status === 'running' && (working || teammate) && 'tell',
      working && 'steer',
      status === 'failed' && !teammate && 'retry',
      run.reports.has(report) && 'read',
      factsOf(run, 'work.committed').some(({ subject }) => subject === member.id) && 'review',
    ],
    open: 'muster.showOutput',
    target: { ref, subject: member.id, log, report },
  };
}

function taskRow(view: RunView, task: Task, at: number): RunRow {
  const { ref, run } = view;
  const calls = run.calls.filter(({ subject }) => subject === task.id);
  const working = calls.findLast(({ status }) => status === 'running');
  const status = task.reverted ? 'superseded' : working ? 'running' : settled(run, task.status);
  const state = task.reverted ? 'reverted' : status;
  const unmet = task.planned.depends.filter((id) => run.tasks.findLast((one) => one.id === id)?.status !== 'done');
  const started = calls.length > 0;
  return {
    // A replan may use a task's id again, and the editor opens a row by itself only when the row is new.
    id: `task:${at}:${started}`,
    label: `${task.id}: ${task.planned.goal}`,
    description: joined(
      status === 'pending' && unmet.length > 0
        ? `after ${unmet.join(', ')}`
        : !['running', 'done'].includes(state) && state,
      working && silence(view, working.log),
      span(view, task),
      costOf(run, calls),
      task.fixRounds > 0 && count(task.fixRounds, 'fix round'),
      working ? view.activity[working.log]?.doing : task.reason,
    ),
    tooltip: [`${task.id}: ${task.planned.goal}`, state, task.reason, `Accepted when: ${task.planned.accept}`],
    icon: ICONS[status],
    state,
    can: [
      'panel',
      working && 'tell',
      working && 'steer',
      status === 'blocked' && 'retry',
      task.head && 'review',
      status === 'done' && task.head && !isLive(run) && 'revert',
    ],
    target: { ref, subject: task.id, log: working?.log },
    children: started ? () => stepRows(view, calls, task.id) : undefined,
    expanded: status === 'running',
  };
}

function stageRow(view: RunView, label: string, calls: Call[]): RunRow[] {
  const last = calls.findLast(({ status }) => status === 'running') ?? calls.at(-1);
  if (!last) return [];
  const running = last.status === 'running';
  return [
    {
      id: `stage:${label}`,
      label,
      description: joined(timeOf(view, calls), costOf(view.run, calls), running && view.activity[last.log]?.doing),
      icon: ICONS[last.status],
      state: last.status,
      can: ['panel'],
      target: { ref: view.ref },
      children: () => stepRows(view, calls, label === 'Plan' ? undefined : ''),
      expanded: running,
    },
  ];
}

/** A row for each step that `calls` served and for each check of `subject`, in the order that they happened. */
function stepRows(view: RunView, calls: Call[], subject?: string): RunRow[] {
  const steps = new Map<string, Call[]>();
  for (const call of calls) steps.set(call.key, [...(steps.get(call.key) ?? []), call]);
  const checks = factsOf(view.run, 'work.checked').filter((check) => check.subject === subject && check.of !== 'base');
  return [
    ...[...steps.values()].map((step) => ({ at: step[0]?.startedAt ?? 0, rows: callRow(view, step) })),
    ...checks.map((check, at) => ({ at: check.at, rows: [checkRow(view, check, at)] })),
  ]
    .sort((a, b) => a.at - b.at)
    .flatMap(({ rows }) => rows);
}

function callRow(view: RunView, calls: Call[]): RunRow[] {
  const call = calls.at(-1);
  if (!call) return [];
  const { status, log, failure } = call;
  const spent = joined(timeOf(view, calls), costOf(view.run, calls));
  return [
    {
      id: `step:${call.key}`,
      label: stepName(call),
      description:
        status === 'running'
          ? joined(silence(view, log), spent, view.activity[log]?.doing)
          : joined(status !== 'done' && status, spent, failure?.message),
      tooltip: [`${call.name}: ${status}`, failure?.message, joined(call.agent, call.model)],
      icon: ICONS[status],
      state: status,
      can: ['output', ...(status === 'running' ? ['tell', 'steer'] : [])],
      open: 'muster.showOutput',
      target: { ref: view.ref, log },
    },
  ];
}

/** "T1 reviewer" is "Reviewer" under its task. */
function stepName({ name, subject, role }: Call): string {
  if (role === 'agent') return name;
  const own = subject && name.startsWith(`${subject} `) ? name.slice(subject.length + 1) : name;
  return own.charAt(0).toUpperCase() + own.slice(1).replace(/(?<=\w\w)-(?=reviewer)/, ' ');
}

function checkRow(view: RunView, check: ReturnType<typeof factsOf<'work.checked'>>[0], at: number): RunRow {
  const { green, flaky, timedOut, command, commit, ms } = check.result;
  const state = flaky ? 'passed on a second try' : green ? 'passed' : timedOut ? 'timed out' : 'failed';
  return {
    id: `check:${at}`,
    label: check.of === 'merge' ? 'Check' : 'Verify',
    description: joined(state, duration(ms), command),
    tooltip: [command, `${state} on ${short(commit)}`],
    icon: { ...ICONS[green ? 'done' : 'failed'], id: green ? 'beaker' : 'beaker-stop' },
    state,
    open: 'muster.openPanel',
    target: { ref: view.ref, subject: check.subject || undefined },
  };
}

/** What was running when its run ended is not running any more. */
function settled<Status extends string>(run: RunState, status: Status): Status | 'interrupted' {
  return status === 'running' && !isLive(run) ? 'interrupted' : status;
}

function silence({ activity, now }: RunView, log: string): string | undefined {
  const silent = now - (activity[log]?.at ?? now);
  return silent >= SILENT_MS ? `silent for ${duration(silent)}` : undefined;
}

function span({ run, now }: RunView, { startedAt, endedAt }: Member | Task): string | undefined {
  return startedAt === undefined ? undefined : duration((endedAt ?? (isLive(run) ? now : run.updatedAt)) - startedAt);
}

function timeOf({ now }: RunView, calls: Call[]): string | undefined {
  if (calls.length === 0) return undefined;
  return duration(calls.reduce((sum, call) => sum + (call.endedAt ?? now) - call.startedAt, 0));
}

function costOf(run: RunState, calls: Call[]): string | undefined {
  const costs = calls.flatMap((call) => call.costUsd ?? []);
  if (costs.length === 0) return undefined;
  return `${run.spec.estimatedCost ? '~' : ''}${dollars(costs.reduce((sum, cost) => sum + cost))}`;
}
