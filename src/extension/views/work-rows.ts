import { jobOfStep } from '../../core/journal/jobs';
import type { LiveActivity } from '../../core/journal/runs';
import { type Call, factsOf, isLive, type Member, type RunState, type Task } from '../../core/journal/state';
import { timeAtWork } from '../../core/journal/work-time';
import { type AttemptsView, attemptsOf } from '../../core/reports/attempts';
import { proofMeaning, proofOf, proofText, proofWord } from '../../core/reports/proof';
import {
  continuable,
  isRunning,
  reasonOf,
  retriable,
  shownStatus,
  whyNotRevert,
  workingAgents,
} from '../../core/reports/run-view';
import { shortCost } from '../../core/reports/spend';
import { count, duration, short } from '../../core/wording';
import { editorAdvice } from '../advice';
import { attemptTally } from '../attempt-words';
import { groupBy, joined } from '../lists';
import type { RunRef } from '../run-store';
import { attemptRow } from './attempt-rows';
import { ICONS, type Row } from './row';

export interface RunTarget {
  ref: RunRef;
  /** This is a member's or task's id. */
  subject?: string;
  attempt?: number;
  log?: string;
  questionId?: string;
  report?: string;
}

export type RunRow = Row<RunTarget>;

export interface RowSource {
  ref: RunRef;
  run: RunState;
  activity: LiveActivity;
  now: number;
}

const PLANNING = ['planner', 'explorer', 'plan-reviewer'];

/** Returns rows for a run's members or teammates, its tasks with their steps, and its other agents. */
export function workRows(source: RowSource): RunRow[] {
  const { members, tasks, calls, spec } = source.run;
  const owners = new Set([...members, ...tasks].map(({ id }) => id));
  const others = calls.filter((call) => !owners.has(call.subject));
  if (spec.skill.formation === 'pipeline' && !spec.review) {
    const planning = others.filter(({ role }) => PLANNING.includes(role));
    const finishing = others.filter(({ role }) => !PLANNING.includes(role));
    // A request, a person's edits and a landing have their steps here too.
    const isReview = finishing.every(({ key }) => jobOfStep(source.run, key)?.job.kind === 'work');
    const continues = new Set(continuable(source.run));
    return [
      ...stageRow(source, 'Plan', planning),
      ...tasks.map((task, at) => taskRow(source, task, at, continues.has(task))),
      ...stageRow(source, isReview ? 'Final review' : 'Whole run', finishing),
    ];
  }
  const leads = ({ role }: Call): boolean => role === 'divider' || role === 'lead';
  const after = others.filter((call) => !leads(call));
  return [
    ...stepRows(source, others.filter(leads)),
    ...members.map((member) => memberRow(source, member)),
    ...stepRows(source, after, ''),
  ];
}

function memberRow(source: RowSource, member: Member): RunRow {
  const { ref, run } = source;
  const calls = run.calls.filter(({ subject }) => subject === member.id);
  const working = calls.findLast(isRunning);
  const status = working ? 'running' : shownStatus(run, member.status);
  const teammate = run.spec.skill.formation === 'legion';
  const log = working?.log ?? member.id;
  const time = teammate ? span(source, member) : timeOf(source, calls);
  const report = `${member.id}.md`;
  return {
    id: `member:${member.id}`,
    label: member.name,
    description:
      status === 'running'
        ? joined(silence(source, log), time, costOf(run, calls), source.activity[log]?.doing)
        : joined(status !== 'done' && status, time, costOf(run, calls), member.reason),
    tooltip: [`${member.name}: ${status}`, member.reason, calls.at(-1)?.model],
    icon: ICONS[status],
    state: status,
    can: [
      'output',
      status === 'running' && (working || teammate) && 'tell',
      working && 'steer',
      status !== 'running' && retriable(run).includes(member.id) && 'retry',
      continuable(run).includes(member) && 'continue',
      run.reports.has(report) && 'read',
      factsOf(run, 'work.committed').some(({ subject }) => subject === member.id) && 'review try',
      !teammate && calls.length > 0 && 'takeover',
    ],
    open: 'muster.showOutput',
    target: { ref, subject: member.id, log, report },
  };
}

function taskRow(source: RowSource, task: Task, at: number, continues: boolean): RunRow {
  const { ref, run } = source;
  const calls = run.calls.filter(({ subject }) => subject === task.id);
  const working = calls.findLast(isRunning);
  const status = task.reverted ? 'superseded' : working ? 'running' : shownStatus(run, task.status);
  const state = task.reverted ? 'reverted' : status;
  const unmet = task.planned.depends.filter((id) => run.tasks.findLast((one) => one.id === id)?.status !== 'done');
  const reason = reasonOf(run, task, editorAdvice);
  const started = calls.length > 0;
  const proof = proofOf(run, task);
  const attempts = attemptsAmong(run, calls, task.id);
  return {
    // A replan may use a task's id again, and the editor opens a row by itself only when the row is new.
    id: `task:${at}:${started}`,
    label: `${task.id}: ${task.planned.goal}`,
    description: joined(
      status === 'pending' && unmet.length > 0
        ? `after ${unmet.join(', ')}`
        : !['running', 'done'].includes(state) && state,
      proof && proofWord(proof),
      attempts && attemptTally(attempts),
      working && silence(source, working.log),
      span(source, task),
      costOf(run, calls),
      task.fixRounds > 0 && count(task.fixRounds, 'fix round'),
      working ? source.activity[working.log]?.doing : reason,
    ),
    tooltip: [
      `${task.id}: ${task.planned.goal}`,
      state,
      reason,
      proof && proofText(proof),
      `Accepted when: ${task.planned.accept}`,
    ],
    icon: ICONS[status],
    state,
    can: [
      'panel',
      working && 'tell',
      working && 'steer',
      status === 'blocked' && 'retry',
      continues && 'continue',
      task.head && 'review',
      task.base && 'try',
      started && 'takeover',
      !isLive(run) && !whyNotRevert(run, task) && 'revert',
    ],
    target: { ref, subject: task.id, log: working?.log },
    children: started ? () => stepRows(source, calls, task.id) : undefined,
    expanded: status === 'running',
  };
}

function stageRow(source: RowSource, label: string, calls: Call[]): RunRow[] {
  const last = calls.findLast(isRunning) ?? calls.at(-1);
  if (!last) return [];
  const running = last.status === 'running';
  return [
    {
      id: `stage:${label}`,
      label,
      description: joined(
        timeOf(source, calls),
        costOf(source.run, calls),
        running && source.activity[last.log]?.doing,
      ),
      icon: ICONS[last.status],
      state: last.status,
      can: ['panel'],
      target: { ref: source.ref },
      children: () => stepRows(source, calls, label === 'Plan' ? undefined : ''),
      expanded: running,
    },
  ];
}

/** Only a subject whose calls name an attempt is worth a search of the history. */
function attemptsAmong(run: RunState, calls: Call[], subject: string | undefined): AttemptsView | undefined {
  return subject !== undefined && calls.some(({ attempt }) => attempt) ? attemptsOf(run, subject) : undefined;
}

function attemptRows(source: RowSource, calls: Call[], view: AttemptsView): RunRow[] {
  return view.attempts.map((attempt) => {
    const working = calls.find((call) => call.attempt === attempt.number && writesAttempt(call) && isRunning(call));
    const target = {
      ref: source.ref,
      subject: view.subject,
      attempt: attempt.number,
      log: working?.log ?? attempt.log,
    };
    return { ...attemptRow(source.run, view, attempt, working && callRow(source, [working])), target };
  });
}

/** An attempt's fixers have rows of their own. */
function writesAttempt({ attempt, role }: Call): boolean {
  return attempt !== undefined && role !== 'fixer';
}

/** Returns the attempts at `subject`, and then its checks and the steps that `calls` served, in the order they happened. */
function stepRows(source: RowSource, calls: Call[], subject?: string): RunRow[] {
  const attempts = attemptsAmong(source.run, calls, subject);
  const steps = groupBy(
    calls.filter((call) => !writesAttempt(call)),
    ({ key }) => key,
  );
  const checks = factsOf(source.run, 'work.checked').filter(
    (check) => check.subject === subject && check.of !== 'base',
  );
  const proofs = factsOf(source.run, 'work.proved').filter((fact) => fact.subject === subject && fact.proof.command);
  const rows = [
    ...[...steps.values()].map((step) => ({ at: step[0].startedAt, row: callRow(source, step) })),
    ...checks.map((check, at) => ({ at: check.at, row: checkRow(source, check, at) })),
    ...proofs.map((fact, at) => ({ at: fact.at, row: proofRow(source, fact, at) })),
  ]
    .sort((a, b) => a.at - b.at)
    .map(({ row }) => row);
  return [...(attempts ? attemptRows(source, calls, attempts) : []), ...rows];
}

function callRow(source: RowSource, calls: [Call, ...Call[]]): RunRow {
  const call = calls.at(-1) ?? calls[0];
  const { status, log, failure } = call;
  const spent = joined(timeOf(source, calls), costOf(source.run, calls));
  return {
    id: `step:${call.key}`,
    label: stepName(call),
    description:
      status === 'running'
        ? joined(silence(source, log), spent, source.activity[log]?.doing)
        : joined(status !== 'done' && status, spent, failure?.message),
    tooltip: [`${call.name}: ${status}`, failure?.message, joined(call.agent, call.model)],
    icon: ICONS[status],
    state: status,
    can: ['output', 'takeover', ...(status === 'running' ? ['tell', 'steer'] : [])],
    open: 'muster.showOutput',
    target: { ref: source.ref, log },
  };
}

/** "T1 reviewer" is "Reviewer" under its task. */
function stepName({ name, subject, role }: Call): string {
  if (role === 'agent') return name;
  const own = subject && name.startsWith(`${subject} `) ? name.slice(subject.length + 1) : name;
  return own.charAt(0).toUpperCase() + own.replace(/(?<!\bre)-(?=reviewer)/, ' ').slice(1);
}

function checkRow(source: RowSource, check: ReturnType<typeof factsOf<'work.checked'>>[0], at: number): RunRow {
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
    target: { ref: source.ref, subject: check.subject || undefined },
  };
}

function proofRow(
  source: RowSource,
  { subject, proof }: ReturnType<typeof factsOf<'work.proved'>>[0],
  at: number,
): RunRow {
  return {
    id: `proof:${at}`,
    label: proof.subject && proof.subject !== subject ? `Proof of ${proof.subject}` : 'Proof',
    description: joined(proofWord(proof), proofMeaning(proof)),
    tooltip: [proof.command, proofText(proof)],
    icon: proof.verdict === 'red-to-green' ? { ...ICONS.done, id: 'verified' } : { ...ICONS.pending, id: 'unverified' },
    state: proofWord(proof),
    open: 'muster.openPanel',
    target: { ref: source.ref, subject: subject || undefined },
  };
}

function silence({ run, activity, now }: RowSource, log: string): string | undefined {
  return workingAgents(run, activity, now).find((agent) => agent.log === log)?.silence;
}

function span({ run, now }: RowSource, { startedAt, endedAt }: Member | Task): string | undefined {
  return startedAt === undefined ? undefined : duration(timeAtWork(run, startedAt, endedAt ?? now));
}

function timeOf({ now }: RowSource, calls: Call[]): string | undefined {
  if (calls.length === 0) return undefined;
  return duration(calls.reduce((sum, call) => sum + (call.endedAt ?? now) - call.startedAt, 0));
}

function costOf(run: RunState, calls: Call[]): string | undefined {
  const costs = calls.flatMap((call) => call.costUsd ?? []);
  const total = costs.reduce((sum, cost) => sum + cost, 0);
  return costs.length > 0 ? shortCost(run, total) : undefined;
}
