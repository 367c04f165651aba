import { factsOf, isLive, type RunState } from '../../core/journal/state';
import type { Role } from '../../core/roles';
import { dollars, duration, oneLine } from '../../core/wording';
import { groupBy, present } from '../lists';
import { authorName } from '../review/finding-words';
import { checkMark } from './marks';
import type { Axis, Bar, Lane, Phase } from './model';

/** A span is a bar whose times are still clock times. */
type Span = Omit<Bar, 'row' | 'description'> & { lane: string; facts: string[] };

const PHASES: Record<Role, Phase> = {
  divider: 'plan',
  planner: 'plan',
  'plan-reviewer': 'plan',
  explorer: 'plan',
  agent: 'work',
  member: 'work',
  lead: 'work',
  implementer: 'work',
  synthesizer: 'work',
  debater: 'review',
  verifier: 'review',
  reviewer: 'review',
  'final-reviewer': 'review',
  're-reviewer': 'review',
  judge: 'review',
  selector: 'review',
  fixer: 'fix',
  resolver: 'fix',
};

const SHORTEST_GAP_MS = 30_000;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200];
const MOST_TICKS = 6;

export function timelineOf(run: RunState, now: number): { axis: Axis; lanes: Lane[] } {
  const spans = [...callSpans(run), ...checkSpans(run), ...teammateSpans(run), ...queueSpans(run)];
  spans.sort((a, b) => a.start - b.start || (a.end ?? now) - (b.end ?? now));
  const gaps: Axis['gaps'] = [];
  let origin = spans[0]?.start ?? 0;
  let reached = origin;
  const shifted = spans.map((span) => {
    // A run that waited overnight for an answer would otherwise be two specks at the ends of an empty line.
    if (span.start - reached >= SHORTEST_GAP_MS) {
      gaps.push({ at: reached - origin, label: `Nothing ran for ${duration(span.start - reached)}` });
      origin += span.start - reached;
    }
    const end = span.end ?? (isLive(run) ? undefined : run.updatedAt);
    reached = Math.max(reached, end ?? now);
    return { ...span, start: span.start - origin, end: end && end - origin };
  });
  const length = Math.max(reached - origin, 1);
  const lanes = [...groupBy(shifted, ({ lane }) => lane)].map(([name, own]) => ({ name, bars: barsOf(own) }));
  return { axis: { length, ticks: ticksOf(length), gaps }, lanes };
}

function barsOf(spans: Span[]): Bar[] {
  const rowEnds: number[] = [];
  return spans.map(({ lane, facts, ...bar }) => {
    const free = rowEnds.findIndex((end) => end <= bar.start);
    const row = free < 0 ? rowEnds.length : free;
    rowEnds[row] = bar.end ?? Number.POSITIVE_INFINITY;
    const time = bar.end === undefined ? 'running' : duration(bar.end - bar.start);
    return { ...bar, row, description: [`${lane}: ${bar.label}`, time, ...facts].join(' · ') };
  });
}

function ticksOf(length: number): Axis['ticks'] {
  const step = 1000 * (TICK_SECONDS.find((seconds) => seconds * 1000 * MOST_TICKS > length) ?? 86_400);
  // A tick close to the end would have no room for its label.
  return Array.from({ length: Math.ceil((0.9 * length) / step) }, (_, index) => ({
    at: index * step,
    label: duration(index * step).replace(/ 0[sm]$/, ''),
  }));
}

function callSpans(run: RunState): Span[] {
  const names = new Map(run.members.map(({ id, name }) => [id, name]));
  return run.calls.map(({ subject, role, attempt, log, model, costUsd, failure, status, startedAt, endedAt }) => ({
    lane: names.get(subject) ?? (subject || (PHASES[role] === 'plan' ? 'Planning' : 'Run')),
    label: attempt && PHASES[role] === 'work' ? `Attempt ${attempt}` : authorName(role),
    facts: present(
      model,
      costUsd !== undefined && dollars(costUsd),
      status === 'interrupted' && status,
      failure && oneLine(failure.message),
    ),
    phase: PHASES[role],
    failed: status === 'failed',
    start: startedAt,
    end: endedAt,
    request: { type: 'showOutput', log },
  }));
}

function checkSpans(run: RunState): Span[] {
  return factsOf(run, 'work.checked').map(({ subject, of, result, at }) => ({
    lane: subject || 'Run',
    label: of === 'work' ? 'Verify' : 'Check',
    facts: [oneLine(result.command), checkMark(result).label],
    phase: 'check',
    failed: !result.green,
    start: result.remembered ? at : at - result.ms,
    end: at,
  }));
}

/** Teammates work inside their lead's call, and have none of their own. */
function teammateSpans(run: RunState): Span[] {
  if (run.spec.skill.formation !== 'legion') return [];
  return run.members.flatMap(({ id, name: lane, status, startedAt: start, endedAt: end }): Span | [] => {
    if (start === undefined) return [];
    const request = { type: 'showOutput', log: id } as const;
    return { lane, label: 'Teammate', facts: [], phase: 'work', failed: status === 'failed', start, end, request };
  });
}

function queueSpans(run: RunState): Span[] {
  const changes = groupBy(factsOf(run, 'queue.changed'), (fact) => fact.run);
  return run.queue.map(({ task, title, run: id, status, costUsd }) => ({
    lane: task,
    label: oneLine(title),
    facts: [dollars(costUsd)],
    phase: 'work',
    failed: status === 'blocked',
    start: changes.get(id)?.[0]?.at ?? run.startedAt,
    end: changes.get(id)?.find((fact) => fact.status !== 'running')?.at,
    request: { type: 'openRun', id },
  }));
}
