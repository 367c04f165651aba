import type { LiveActivity } from '../core/journal/runs';
import type { RunState } from '../core/journal/state';
import { spendOf } from '../core/reports/spend';
import { count, duration, oneLine } from '../core/wording';
import type { PaintAgent } from './log-lines';
import type { Paint } from './paint';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const QUIET_MS = 30_000;

export interface Worker {
  name: string;
  time: string;
  doing: string;
}

/** The agents that are at work in a run, a legion's teammates among them. */
export function workersOf(run: RunState, activity: LiveActivity, now: number): Worker[] {
  const calls = run.calls.filter(({ status }) => status === 'running');
  const teammates = run.spec.skill.formation === 'legion' && calls.length > 0 ? run.members : [];
  const working = teammates
    .filter(({ status }) => status === 'running')
    .map((member) => ({ ...member, log: member.id }));
  return [...calls, ...working].map(({ name, log, startedAt = now }) => {
    const { doing = 'starting', at = startedAt } = activity[log] ?? {};
    const quiet = now - at >= QUIET_MS ? `(silent for ${duration(now - at)}) ` : '';
    return { name: oneLine(name, 32), time: duration(now - startedAt), doing: oneLine(quiet + doing) };
  });
}

interface Canvas {
  columns: number;
  rows: number;
  paint: Paint;
  paintAgent: PaintAgent;
}

/** What stands under the log while a run is followed: a line per working agent, and one for the run. */
export function liveBlock(run: RunState, workers: Worker[], hint: string, canvas: Canvas): string {
  const { columns, rows, paint, paintAgent } = canvas;
  const now = Date.now();
  const spinner = SPINNER[Math.floor(now / 100) % SPINNER.length];
  const shown = workers.slice(0, Math.max(0, Math.floor(rows / 2) - 2));
  const nameWidth = Math.max(0, ...shown.map(({ name }) => name.length));
  const lines = shown.map(({ name, time, doing }) => {
    const detail = oneLine(doing, Math.max(1, columns - nameWidth - 13));
    return `${paintAgent(name, `${spinner} ${name.padEnd(nameWidth)}`)} ${paint('dim', time.padStart(7))}  ${detail}`;
  });
  const totals = [
    run.reason ?? `${count(workers.length, 'agent')} working`,
    tally(run),
    duration(now - run.startedAt),
    spendOf(run),
    hint,
  ];
  return ['', ...lines, paint('dim', oneLine(totals.filter(Boolean).join(' · '), columns - 1))].join('\n');
}

function tally({ tasks, members, queue }: RunState): string {
  const finished = ({ status }: { status: string }): boolean => status === 'done' || status === 'awaiting-landing';
  if (queue.length > 0) return `${count(queue.filter(finished).length, 'task')} done`;
  const parts = [...tasks.filter(({ status }) => status !== 'superseded'), ...members];
  if (parts.length === 0) return '';
  return `${parts.filter(finished).length} of ${count(parts.length, tasks.length > 0 ? 'task' : 'member')} done`;
}
