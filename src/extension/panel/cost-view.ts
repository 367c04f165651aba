import type { Call, RunState } from '../../core/journal/state';
import { amountOf, modelOf, sumOf } from '../../core/reports/costs';
import { shortNumber } from '../../core/reports/spend';
import { oneLine } from '../../core/wording';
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
  const models = [...groupBy(run.calls, modelOf)].map(([name, spenders]) => ({ name: oneLine(name), spenders }));
  const split = queued.length > 0 || subjects.length > 1;
  return [
    ...(roles.length > 0 ? [tableOf('Role', roles)] : []),
    ...(split ? [tableOf(names.size > 0 ? 'Member' : 'Task', [...subjects, ...queued])] : []),
    ...(models.length > 1 ? [tableOf('Model', models)] : []),
  ];
}

function tableOf(title: string, groups: Group[]): CostTable {
  const most = Math.max(...groups.map(({ spenders }) => costOf(spenders)));
  const rows = groups.toSorted((a, b) => costOf(b.spenders) - costOf(a.spenders)).map((group) => rowOf(group, most));
  return { title, rows, total: rowOf({ name: 'Total', spenders: groups.flatMap(({ spenders }) => spenders) }, 0) };
}

function costOf(spenders: Spender[]): number {
  return sumOf(spenders).costUsd;
}

function rowOf({ name, note, spenders }: Group, most: number): CostRow {
  const spend = sumOf(spenders);
  const { input, cacheWrite, output, cacheRead } = spend.tokens;
  return {
    name,
    note,
    // A scheduler's tasks make their calls in runs of their own.
    calls: spend.calls === spenders.length ? String(spend.calls) : '–',
    input: shortNumber(input + cacheWrite),
    output: shortNumber(output),
    cached: shortNumber(cacheRead),
    cost: amountOf(spend),
    share: most > 0 ? Math.round((spend.costUsd / most) * 100) / 100 : 0,
  };
}
