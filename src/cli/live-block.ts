import type { RunState } from '../core/journal/state';
import { elapsed, progressOf, type Worker } from '../core/reports/run-view';
import { spendOf } from '../core/reports/spend';
import { count, oneLine } from '../core/wording';
import type { PaintAgent } from './log-lines';
import type { Paint } from './paint';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

interface Screen {
  columns: number;
  rows: number;
  paint: Paint;
  paintAgent: PaintAgent;
}

/** Returns the text under a followed run's log: a line for each working agent and running command, and one for the run. */
export function liveBlock(run: RunState, workers: Worker[], hint: string, screen: Screen): string {
  const { columns, rows, paint, paintAgent } = screen;
  const now = Date.now();
  const spinner = SPINNER[Math.floor(now / 100) % SPINNER.length];
  const shown = workers.slice(0, Math.max(0, Math.floor(rows / 2) - 2));
  const nameWidth = Math.max(0, ...shown.map(({ name }) => oneLine(name, 32).length));
  const lines = shown.map(({ name, time, doing, silence }) => {
    const label = `${spinner} ${oneLine(name, 32).padEnd(nameWidth)}`;
    const detail = oneLine(silence ? `(${silence}) ${doing}` : doing, Math.max(1, columns - nameWidth - 13));
    return `${paintAgent(name, label)} ${paint('dim', time.padStart(7))}  ${detail}`;
  });
  const agents = workers.filter(({ log }) => log !== undefined).length;
  const progress = progressOf(run);
  const totals = [
    run.reason ?? (agents > 0 && `${count(agents, 'agent')} working`),
    progress && `${progress} done`,
    elapsed(run, now),
    spendOf(run),
    hint,
  ];
  return ['', ...lines, paint('dim', oneLine(totals.filter(Boolean).join(' · '), columns - 1))].join('\n');
}
