import type { Tokens } from '../../core/agents/driver';
import type { Call, RunState } from '../../core/journal/state';
import { shortNumber } from '../../core/reports/spend';
import { dollars, oneLine } from '../../core/wording';
import { groupBy } from '../lists';
import { authorName } from '../review/finding-words';
import type { CostRow, CostTable } from './model';

type Spender = Pick<Call, 'costUsd' | 'tokens'> & { status: string };

interface Group {
  name: string;
  note?: string;
  spenders: Spender[];
}

export function costsOf(run: RunState): CostTable[] {
  const notes = new Map(run.tasks.map(({ id, planned }) => [id, oneLine(planned.goal)]));
  const names = new Map(run.members.map(({ id, name }) => [id, name]));
  const subjects = [...groupBy(run.calls, ({ subject }) => subject)].map(([subject, spenders]) => ({
    name: names.get(subject) ?? (subject || 'The run as a whole'),
    note: notes.get(subject),
    spenders,
  }));
  const queued = run.queue.map((task) => ({ name: task.task, note: oneLine(task.title), spenders: [task] }));
  const roles = [...groupBy(run.calls, ({ role }) => role)].map(([role, spenders]) => ({
    name: authorName(role),
    note: [...new Set(spenders.flatMap(({ model }) => model ?? []))].join(', '),
    spenders,
  }));
  const split = queued.length > 0 || subjects.length > 1;
  return [
    ...(roles.length > 0 ? [tableOf('Role', roles)] : []),
    ...(split ? [tableOf(names.size > 0 ? 'Member' : 'Task', [...subjects, ...queued])] : []),
  ];
}

function tableOf(title: string, groups: Group[]): CostTable {
  const most = Math.max(...groups.map(({ spenders }) => costOf(spenders)));
  const rows = groups.toSorted((a, b) => costOf(b.spenders) - costOf(a.spenders)).map((group) => rowOf(group, most));
  return { title, rows, total: rowOf({ name: 'Total', spenders: groups.flatMap(({ spenders }) => spenders) }, 0) };
}

function costOf(spenders: Spender[]): number {
  return spenders.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0);
}

function rowOf({ name, note, spenders }: Group, most: number): CostRow {
  const tokens = (...kinds: (keyof Tokens)[]): string => {
    const sum = spenders.reduce((all, one) => kinds.reduce((own, kind) => own + (one.tokens?.[kind] ?? 0), all), 0);
    return shortNumber(sum);
  };
  const cost = costOf(spenders);
  const unpriced = spenders.some(({ status, costUsd }) => status === 'done' && costUsd === undefined);
  return {
    name,
    note,
    // A scheduler's tasks make their calls in runs of their own.
    calls: spenders.every((spender) => 'role' in spender) ? String(spenders.length) : '–',
    input: tokens('input', 'cacheWrite'),
    output: tokens('output'),
    cached: tokens('cacheRead'),
    cost: !unpriced ? dollars(cost) : cost > 0 ? `≥ ${dollars(cost)}` : 'Not reported',
    share: most > 0 ? Math.round((cost / most) * 100) / 100 : 0,
  };
}
