import type { EventBody, Fact, Job, RunEvent } from './events';

/** A shape is a `typeof`, a pattern, a list of one shape, or fields. A name that ends in `?` may be missing or null. */
type Shape = 'string' | 'number' | RegExp | [Shape] | { [field: string]: Shape };

const [S, N] = ['string', 'number'] as const;
const ID = /^\d{8}-\d{6}-[0-9a-f]{4}$/;
const LAST_TIME = 8.64e15;

const TOKENS = { input: N, output: N, cacheRead: N, cacheWrite: N };
const RANGE = { base: S, head: S };
const PART = { ...RANGE, 'merged?': RANGE, 'as?': RANGE };
const PROOF: Shape = { subject: S, verdict: S, 'why?': S, 'command?': S, 'output?': S, ranges: [RANGE], applied: [S] };
const PLAN: Shape = { text: S, plan: { title: S, tasks: [{ id: S, goal: S, depends: [S] }] } };

// Only the fields that a run is shown by are checked. A schema library would double the time of `muster status`.
const EVENTS: Record<EventBody['type'], Shape> = {
  'run.created': {
    id: ID,
    spec: {
      skill: { formation: S, name: S },
      assignment: { title: S },
      root: S,
      'target?': S,
      'base?': S,
      'parent?': ID,
    },
    settings: { limits: {}, agents: {}, worktrees: {}, 'check?': S },
  },
  'run.started': { 'settings?': { limits: {}, agents: {}, worktrees: {}, 'check?': S } },
  'run.ended': { status: /^(done|failed|paused|stopped|interrupted)$/, 'reason?': S },
  'run.held': { 'hold?': { until: N, 'cause?': S } },
  'job.added': { job: { kind: S } },
  'job.ended': { job: N, outcome: { message: S } },
  'step.done': { key: S },
  'facts.recorded': { facts: [{ kind: S }] },
  'agent.started': { key: S, role: S, subject: S, name: S, log: S },
  'agent.ended': { call: N, 'costUsd?': N, tokens: TOKENS, denials: [{ tool: S, detail: S, reason: S }] },
  'question.asked': { question: { id: S, text: S, 'detail?': S, choices: [{ id: S, label: S }] } },
  'question.closed': { id: S },
  'workspace.leased': { key: S, holder: S, lease: { dir: S, ...RANGE } },
  'workspace.released': { key: S, holder: S },
};

const JOBS: Record<Job['kind'], true> = {
  work: true,
  edits: true,
  changes: true,
  land: true,
  sync: true,
  revert: true,
  choose: true,
};

const FACTS: Record<Fact['kind'], Shape> = {
  'attempts.started': { subject: S, base: S, 'command?': S, attempts: [{ number: N, agent: S, 'model?': S }] },
  'attempt.ended': { subject: S, number: N, result: S, 'head?': S, 'report?': S, 'reason?': S },
  'attempt.repeated': { subject: S, number: N, sameAs: N },
  'attempts.crossed': { subject: S, code: N, tests: N, result: S, 'output?': S },
  'attempts.compared': { subject: S, between: [N], winner: N, why: S, by: S },
  'attempt.chosen': { subject: S, number: N, by: S, why: S, base: S, 'head?': S },
  'attempt.blocked': { subject: S, number: N, reason: S, ...RANGE },
  'branch.moved': { head: S },
  'branch.based': { head: S, parts: [PART], 'since?': S },
  'target.changed': { target: S },
  'member.changed': { id: S, name: S, status: S, 'reason?': S },
  'message.sent': { from: S, to: S, text: S },
  'plan.proposed': PLAN,
  'plan.approved': PLAN,
  'task.started': { subject: S, base: S },
  'task.reopened': { subject: S },
  'task.retried': { subject: S },
  'plan.dropped': {},
  'task.done': { subject: S, 'report?': S },
  'task.blocked': { subject: S, reason: S },
  'task.reverted': { subject: S, commit: S },
  'work.committed': { subject: S, ...RANGE },
  'work.handed': { subject: S, ...RANGE },
  'agent.taken': { key: S, subject: S, name: S },
  'agent.returned': { key: S, subject: S, paths: [S] },
  'work.rebased': { subject: S, base: S },
  'work.checked': { subject: S, result: { command: S, commit: S, output: S } },
  'work.proved': { subject: S, proof: PROOF },
  'proof.merged': { proof: PROOF },
  'work.reviewed': { subject: S, summary: S, ...RANGE },
  'work.merged': { subject: S, before: S, after: S },
  'round.ended': { subject: S, open: [S], ...RANGE },
  'finding.raised': { finding: { subject: S, severity: S, problem: S, 'file?': S } },
  'finding.settled': { subject: S, id: S, state: S },
  'finding.replied': { subject: S, id: S, reply: S },
  'finding.escalated': { subject: S, id: S },
  'feedback.handled': { id: S, how: S },
  'scope.granted': { subject: S, path: S, why: S, by: S, 'except?': [S] },
  'sandbox.mended': { mend: { 'hosts?': [S], 'writable?': [S], 'outside?': [S] } },
  'sandbox.missing': { text: S },
  'workers.awaited': { 'reason?': S },
  'ruling.made': { ruling: { subject: S, what: S, why: S } },
  'remark.made': { subject: S, text: S },
  'report.written': { name: S, text: S },
  'diff.packaged': { name: S, ...RANGE },
  'queue.changed': { task: S, title: S, run: ID, status: S, 'reason?': S },
  'queue.spent': { run: ID, costUsd: N, tokens: TOKENS },
  'run.landed': { form: S, head: S, 'url?': S, 'parts?': [PART] },
};

/** Throws for a line that is JSON and still not what a runner writes. */
export function checkShape(event: RunEvent): void {
  const isEvent = typeof event?.at === 'number' && Math.abs(event.at) <= LAST_TIME && typeof event.type === 'string';
  if (!isEvent) throw new Error('this line is no event');
  check(event, EVENTS[event.type] ?? {}, 'event');
  if (event.type === 'facts.recorded') for (const fact of event.facts) check(fact, FACTS[fact.kind] ?? {}, fact.kind);
}

/** Names what a newer release must have written. A fact of an unknown kind is skipped instead, as it steers nothing. */
export function unknownPart(event: RunEvent): string | undefined {
  if (!Object.hasOwn(EVENTS, event.type)) return `the event "${event.type}"`;
  return event.type === 'job.added' && !Object.hasOwn(JOBS, event.job.kind) ? `the job "${event.job.kind}"` : undefined;
}

function check(value: unknown, shape: Shape, name: string): void {
  if (!isOfKind(value, shape)) throw new Error(`its "${name}" is missing or damaged`);
  if (typeof shape === 'string' || shape instanceof RegExp) return;
  if (Array.isArray(shape)) {
    for (const item of value as unknown[]) check(item, shape[0], name);
    return;
  }
  for (const field in shape) {
    const key = field.endsWith('?') ? field.slice(0, -1) : field;
    const inner = (value as Record<string, unknown>)[key];
    if (key === field || (inner !== undefined && inner !== null)) check(inner, shape[field] as Shape, key);
  }
}

function isOfKind(value: unknown, shape: Shape): boolean {
  if (typeof shape === 'string') return typeof value === shape;
  if (shape instanceof RegExp) return typeof value === 'string' && shape.test(value);
  return typeof value === 'object' && value !== null && Array.isArray(value) === Array.isArray(shape);
}
