import {
  awaitsLanding,
  type Call,
  isLive,
  openQuestions,
  type QuestionState,
  type RunState,
} from '../../core/journal/state';

const LEADING_REPORTS = ['synthesis.md', 'report.md'];

export function canResume(run: RunState): boolean {
  return !isLive(run) && run.status !== 'done';
}

export function hasChanges(run: RunState): boolean {
  return run.head !== undefined && run.head !== run.spec.base;
}

/** A scheduler's tasks land with the scheduler. */
export function canLand(run: RunState): boolean {
  return !isLive(run) && !run.spec.parent && awaitsLanding(run);
}

/** A question that was open when its run was stopped holds nothing up. */
export function pressingQuestions(run: RunState): QuestionState[] {
  return isLive(run) || run.status === 'paused' ? openQuestions(run) : [];
}

/** How many things in the run cannot go on without a person. */
export function waitingCount(run: RunState): number {
  return pressingQuestions(run).length || (run.status === 'paused' && !run.spec.parent ? 1 : 0);
}

export function workingCalls(run: RunState): Call[] {
  return run.calls.filter((call) => call.status === 'running');
}

export type Agent = Pick<Call, 'name' | 'log'>;

/** With a legion's teammates, who work inside their lead's call. */
export function workingAgents(run: RunState): Agent[] {
  const calls = workingCalls(run);
  if (run.spec.skill.formation !== 'legion' || calls.length === 0) return calls;
  const teammates = run.members.filter(({ status }) => status === 'running');
  return [...calls, ...teammates.map(({ id, name }) => ({ name, log: id }))];
}

/** The files in the run's reports folder that are meant for reading, the one to read first at the top. */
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

/** A landing days later does not make the run longer. */
export function elapsed(run: RunState, now: number): number {
  const worked = run.history.findLast(({ kind }) => kind === 'work.merged' || kind === 'queue.changed')?.at;
  const ended = Math.max(worked ?? 0, run.calls.at(-1)?.endedAt ?? 0) || run.updatedAt;
  return (isLive(run) ? now : ended) - run.startedAt;
}

export function statusWord(run: RunState): string {
  if (canLand(run) && run.status === 'done') return 'ready to land';
  if (run.status !== 'done' || !run.landed) return run.status;
  return run.landed.form === 'pr' ? 'pull request opened' : 'landed';
}
