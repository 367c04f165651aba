import { declinedRun } from '../journal/declined';
import type { Cause, MemberStatus, QueuedStatus } from '../journal/events';
import { awaitedQuestions, isAside } from '../journal/jobs';
import { ownParts } from '../journal/parts';
import type { LiveActivity } from '../journal/runs';
import {
  awaitsLanding,
  isLive,
  type Member,
  openQuestions,
  type QuestionState,
  type RunState,
  resultOf,
  type Task,
} from '../journal/state';
import { timeAtWork } from '../journal/work-time';
import { writes } from '../skills/skill';
import { count, duration } from '../wording';

// This file works out how a run stands. The terminal, the editor and the reports only draw what it returns.

const SILENCE_MS = 15_000;
const LEADING_REPORTS = ['synthesis.md', 'report.md', 'change-review.md'];

/** Each surface has one of these, which words the advice for a cause with its own commands or buttons. */
export type Advise = (run: string, cause: Cause | undefined) => string | undefined;

/** Advice follows on the same line, unless there are several lines already. */
export function withAdvice(text: string, ...advice: (string | undefined)[]): string {
  const given = [...new Set(advice)].filter(Boolean);
  if (given.length === 0) return text;
  if (given.length > 1 || text.includes('\n')) return [text, ...given].join('\n');
  return `${text.replace(/[^.!?…]$/, '$&.')} ${given[0]}`;
}

/** Returns why a part or a job did not finish, with advice. A queue entry's advice is about the entry's own run. */
export function reasonOf(
  run: RunState,
  { reason, cause, run: id = run.id }: { reason?: string; cause?: Cause; run?: string },
  advise: Advise,
): string | undefined {
  return reason && withAdvice(reason, advise(id, cause));
}

/** Returns why the run is not running or done. A failed run also gives the advice for all that is blocked in it. */
export function runReason(run: RunState, advise: Advise): string | undefined {
  const blocked = run.status === 'failed' ? [...run.tasks, ...run.queue].filter((p) => p.status === 'blocked') : [];
  const advice = blocked.map((part) => advise('run' in part ? part.run : run.id, part.cause));
  return run.reason && withAdvice(run.reason, advise(run.id, run.cause), ...advice);
}

/** Returns the run's reason, or its result if it has ended without one. */
export function headline(run: RunState, advise: Advise): string | undefined {
  return runReason(run, advise) ?? (isLive(run) ? undefined : resultOf(run));
}

/** Returns how long the run has been at work. */
export function elapsed(run: RunState, now: number): string {
  return duration(timeAtWork(run, run.startedAt, Math.max(now, run.updatedAt)));
}

/** A part is a task of the plan, a member, or a backlog task that a scheduler has taken. */
export interface Part {
  id: string;
  title: string;
  status: Task['status'] | MemberStatus | QueuedStatus | 'interrupted' | 'reverted';
  done: boolean;
  /** This is why it did not finish, or else how many fix rounds it took. */
  note?: string;
}

export function partsOf(run: RunState, advise: Advise): Part[] {
  return [
    ...run.tasks.map((task) => ({ ...task, title: task.planned.goal })),
    ...run.members.map((member) => ({ ...member, title: member.name, fixRounds: 0 })),
    ...run.queue.map((entry) => ({ ...entry, id: entry.task, fixRounds: 0 })),
  ].map((part) => ({
    id: part.id,
    title: part.title,
    status: 'reverted' in part && part.reverted ? 'reverted' : shownStatus(run, part.status),
    done: isDone(part),
    note: reasonOf(run, part, advise) ?? (part.fixRounds > 0 ? count(part.fixRounds, 'fix round') : undefined),
  }));
}

/** The journal still says `running` of whatever was running when its runner ended. */
export function shownStatus<Status extends string>(run: RunState, status: Status): Status | 'interrupted' {
  return status === 'running' && !isLive(run) ? 'interrupted' : status;
}

function isDone({ status, reverted }: { status: string; reverted?: boolean }): boolean {
  return (status === 'done' || status === 'awaiting-landing') && !reverted;
}

/** Returns a text such as "2 of 3 tasks". A backlog task that was taken twice counts by its last attempt. */
export function progressOf({ tasks, members, queue, spec }: RunState): string | undefined {
  const attempts = new Map(queue.map((entry) => [entry.task, entry]));
  const parts = [...tasks.filter(({ status }) => status !== 'superseded'), ...members, ...attempts.values()];
  const noun = members.length === 0 ? 'task' : spec.skill.formation === 'legion' ? 'teammate' : 'member';
  return parts.length > 0 ? `${parts.filter(isDone).length} of ${count(parts.length, noun)}` : undefined;
}

export interface WorkingAgent {
  name: string;
  log: string;
  time: string;
  doing: string;
  silence?: string;
}

/** The list includes a legion's teammates, who work inside their lead's call. */
export function workingAgents(run: RunState, activity: LiveActivity = {}, now = run.updatedAt): WorkingAgent[] {
  const teammates = run.spec.skill.formation === 'legion' && run.calls.some(isRunning) ? run.members : [];
  return [...run.calls, ...teammates.map((member) => ({ ...member, log: member.id }))]
    .filter(isRunning)
    .map(({ name, log, startedAt = now }) => {
      const { doing = 'Starting', at = startedAt } = Object.hasOwn(activity, log) ? (activity[log] ?? {}) : {};
      const silence = now - at >= SILENCE_MS ? `silent for ${duration(now - at)}` : undefined;
      return { name, log, time: duration(now - startedAt), doing, silence };
    });
}

/** One of the project's commands has no log of its own. */
export type Worker = Omit<WorkingAgent, 'log'> & { log?: string };

/** Lists all that the run is waiting for: its agents, then the commands that Muster is running. */
export function workersOf(run: RunState, activity: LiveActivity, now: number): Worker[] {
  const commands = isLive(run) ? Object.values(activity).filter((entry) => entry?.command) : [];
  return [
    ...workingAgents(run, activity, now),
    ...commands.map(({ doing, at }) => ({ name: 'Muster', time: duration(now - at), doing })),
  ];
}

export function isRunning({ status }: { status: string }): boolean {
  return status === 'running';
}

export function hasChanges(run: RunState): boolean {
  return ownParts(run).length > 0;
}

/** A review has a diff to show even if it has changed nothing itself. */
export function hasDiff(run: RunState): boolean {
  return hasChanges(run) || run.spec.review !== undefined;
}

/** Returns undefined for a run with no changes. Changes made since a landing make it `not landed` again. */
export function landingOf(run: RunState): 'not landed' | 'pull request opened' | 'landed' | undefined {
  if (awaitsLanding(run)) return 'not landed';
  return run.landed && (run.landed.form === 'pr' ? 'pull request opened' : 'landed');
}

/** Returns the run's status, or for a run that is done, what has become of its work. */
export function statusWord(run: RunState): string {
  if (run.status !== 'done') return declinedRun(run) ?? run.status;
  if (awaitsLanding(run)) return canLand(run) ? 'ready to land' : 'done';
  return landingOf(run) ?? 'done';
}

/** A scheduler's tasks land with the scheduler. */
export function canLand(run: RunState): boolean {
  return !isLive(run) && !run.spec.parent && awaitsLanding(run);
}

export function canResume(run: RunState): boolean {
  return !isLive(run) && run.status !== 'done';
}

/** Returns undefined if the run can take a request for more work. */
export function whyNotContinue(run: RunState): string | undefined {
  const { skill, taskSkill, parent, review, base } = run.spec;
  if (!review && !writes(taskSkill ?? skill))
    return `Run ${run.id} only reads, so it has no branch to go on with. Start a run that writes, and give it this run's report.`;
  if (base === null) return `Run ${run.id} has no commit to build on. Make a first commit, and start a new run.`;
  if (parent && run.status === 'done' && hasChanges(run))
    return `This work is on the branch of its scheduler, so continue run ${parent}.`;
  return undefined;
}

/** Returns the tasks and members that can be asked for more. */
export function continuable(run: RunState): (Task | Member)[] {
  const { skill } = run.spec;
  const isWriter = (id: string): boolean =>
    skill.formation === 'squad' && skill.members.some((member) => member.id === id && !member.readonly);
  return [
    ...run.tasks.filter(
      ({ status, planned, reverted }) =>
        status !== 'superseded' && !reverted && !(planned.readonly && status === 'done'),
    ),
    ...run.members.filter(({ id }) => isWriter(id)),
  ];
}

export function canReplan(run: RunState): boolean {
  return run.status === 'failed' && run.tasks.some(({ status }) => status === 'blocked');
}

/** Returns the ids of the failed members and blocked tasks. A legion's teammates cannot be retried alone. */
export function retriable({ spec, members, tasks }: RunState): string[] {
  const failed = spec.skill.formation === 'squad' ? members.filter(({ status }) => status === 'failed') : [];
  return [...failed, ...tasks.filter(({ status }) => status === 'blocked')].map(({ id }) => id);
}

/** Returns undefined if the task can be reverted once the run has no runner. */
export function whyNotRevert(run: RunState, { id, status, reverted, planned }: Task): string | undefined {
  if (reverted) return `${id} has already been reverted.`;
  if (status !== 'done' || planned.readonly) return `${id} has nothing on the run's branch to revert.`;
  const unfinished = run.jobs.some(({ job, outcome }) => !outcome && !isAside(job));
  return unfinished ? `Run ${run.id} has unfinished work that may build on ${id}. Resume it first.` : undefined;
}

/** A question that was open when its run was stopped holds nothing up. A run that failed may await an agent's answer. */
export function pressingQuestions(run: RunState): QuestionState[] {
  if (isLive(run)) return awaitedQuestions(run);
  return openQuestions(run).filter(
    ({ kind }) => run.status === 'paused' || (run.status === 'failed' && kind === 'decision'),
  );
}

/** Counts the things in the run that cannot go on without a person. */
export function waitingCount(run: RunState): number {
  return pressingQuestions(run).length || (run.status === 'paused' && !run.spec.parent ? 1 : 0);
}

/** Lists the report files that are meant for reading, starting with the one to read first. */
export function reportsOf(run: RunState): string[] {
  const written = [...run.reports.keys()].filter((name) => name.endsWith('.md'));
  return [
    ...new Set([
      ...LEADING_REPORTS.filter((name) => written.includes(name)),
      ...(isLive(run) ? [] : ['summary.md']),
      ...(run.spec.skill.formation === 'pipeline' ? ['progress.md'] : []),
      ...written,
    ]),
  ];
}
