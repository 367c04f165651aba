import type { Tokens } from '../agents/driver';
import { withDefaultSettings } from '../settings/settings';
import type { Ending, RunEvent } from './events';
import { applyFact } from './fold-facts';
import { awaitedQuestions } from './jobs';
import { isLive, type RunState } from './state';
import { foldWords } from './words';
import { countWork } from './work-time';

export function noTokens(): Tokens {
  return { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
}

export function initialState({ id, spec, settings, at }: Extract<RunEvent, { type: 'run.created' }>): RunState {
  return {
    id,
    spec,
    settings: withDefaultSettings(settings),
    status: 'running',
    startedAt: at,
    updatedAt: at,
    worked: [],
    own: { parts: [], base: spec.base, since: spec.base },
    costUsd: 0,
    tokens: noTokens(),
    jobs: [{ job: { kind: 'work' } }],
    calls: [],
    questions: [],
    members: [],
    tasks: [],
    findings: [],
    rulings: [],
    words: 0,
    queue: [],
    reports: new Map(),
    history: [],
    steps: new Map(),
    leases: new Map(),
    lastLeased: new Map(),
    takenOver: new Map(),
  };
}

/** Changes `run` in place. Throws on an event that cannot follow what came before. */
export function applyEvent(run: RunState, event: RunEvent): void {
  if (event.type !== 'run.started' && !event.afterCrash) countWork(run, event.at);
  switch (event.type) {
    case 'run.started':
      if (isLive(run)) endRunner(run, INTERRUPTED);
      run.status = 'running';
      run.pause = run.cause = undefined;
      run.settings = event.settings ? withDefaultSettings(event.settings) : run.settings;
      break;
    case 'run.ended':
      endRunner(run, { status: event.status, reason: event.reason, cause: event.cause, pause: event.pause });
      break;
    case 'run.held':
      run.hold = event.hold;
      break;
    case 'job.added':
      run.jobs.push({ job: event.job });
      break;
    case 'job.ended':
      known(run.jobs[event.job], 'job').outcome = event.outcome;
      for (const question of run.questions) if (question.key?.startsWith(`${event.job}/`)) question.open = false;
      break;
    case 'step.done':
      run.steps.set(event.key, event.value);
      break;
    case 'facts.recorded':
      if (event.key !== undefined) run.steps.set(event.key, undefined);
      for (const fact of event.facts) applyFact(run, fact, event.at);
      if (event.facts.some((fact) => fact.kind === 'queue.spent')) addUpSpend(run);
      break;
    case 'agent.started': {
      const { type: _, at, ...start } = event;
      run.calls.push({ ...start, status: 'running', startedAt: at });
      const member = start.role === 'member' ? run.members.find(({ id }) => id === start.subject) : undefined;
      if (member) Object.assign(member, { status: 'running', startedAt: member.startedAt ?? at });
      break;
    }
    case 'agent.ended': {
      const { type: _, at, call: number, outcome, ...end } = event;
      const call = known(run.calls[number], 'call');
      const status = outcome === undefined ? 'interrupted' : end.failure ? 'failed' : 'done';
      Object.assign(call, end, { status, endedAt: call.endedAt ?? at });
      if (outcome !== undefined) run.steps.set(call.key, outcome);
      addUpSpend(run);
      break;
    }
    case 'question.asked':
      run.questions.push({ ...event.question, askedAt: event.at, open: true });
      break;
    case 'question.closed': {
      const question = run.questions.find(({ id }) => id === event.id);
      Object.assign(known(question, 'question'), { open: false, answer: event.answer });
      break;
    }
    case 'workspace.leased':
      run.steps.set(event.key, event.lease);
      run.leases.set(event.holder, event.lease);
      run.lastLeased.set(event.holder, event.lease.dir);
      break;
    case 'workspace.released':
      run.steps.set(event.key, undefined);
      run.leases.delete(event.holder);
      break;
    default:
      throw new Error(`unexpected event "${event.type}"`);
  }
  foldWords(run, event);
  run.updatedAt = event.at;
  if (isLive(run)) {
    run.reason = whyWaiting(run);
    run.status = run.reason === undefined ? 'running' : 'waiting';
  }
}

/** Returns a copy of a run as it stands after its runner has died. No event records that. */
export function asInterrupted(run: RunState): RunState {
  const copy = {
    ...run,
    calls: run.calls.map((call) => ({ ...call })),
    questions: run.questions.map((question) => ({ ...question })),
  };
  endRunner(copy, INTERRUPTED);
  return copy;
}

const INTERRUPTED: Ending = { status: 'interrupted', reason: 'Its runner ended before the run did. Resume to go on.' };

function endRunner(run: RunState, ending: Ending): void {
  Object.assign(run, {
    status: ending.status,
    reason: ending.reason,
    cause: ending.cause,
    pause: ending.pause,
    ending,
  });
  if (run.hold?.kind === 'schedule') run.hold = undefined;
  delete run.awaitsWorkers;
  for (const call of run.calls) {
    if (call.status === 'running') Object.assign(call, { status: 'interrupted', endedAt: run.updatedAt });
  }
  for (const question of run.questions) if (question.key === undefined) question.open = false;
}

function whyWaiting(run: RunState): string | undefined {
  const [question] = awaitedQuestions(run);
  if (question) return question.text;
  for (const [key, name] of run.takenOver) if (!run.steps.has(key)) return `You have taken over ${name}`;
  if (!run.hold) return run.awaitsWorkers;
  const { kind, until, cause } = run.hold;
  const timeStyle = kind === 'schedule' ? 'short' : 'medium';
  const time = new Date(until).toLocaleString([], { dateStyle: 'medium', timeStyle });
  if (kind === 'outage') return `The model cannot be reached${cause ? ` (${cause})` : ''}; trying again at ${time}`;
  return kind === 'usage-limit' ? `Usage limit reached; going on at ${time}` : `Next task at ${time}`;
}

function addUpSpend(run: RunState): void {
  const tokens = noTokens();
  let costUsd = 0;
  for (const spender of [...run.calls, ...run.queue]) {
    costUsd += spender.costUsd ?? 0;
    for (const kind of Object.keys(tokens) as (keyof Tokens)[]) tokens[kind] += spender.tokens?.[kind] ?? 0;
  }
  run.costUsd = Math.round(costUsd * 1e6) / 1e6;
  run.tokens = tokens;
}

function known<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`it names a ${what} that does not exist`);
  return value;
}
