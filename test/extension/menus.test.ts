import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import type { RunState } from '../../src/core/journal/state';
import { readyFor } from '../../src/extension/views/ready-for';
import type { Row } from '../../src/extension/views/row';
import { runRows } from '../../src/extension/views/run-rows';
import { approved, created, facts, finished, listed, permission, runOf, START, started } from './journals';

// Only a few commands are in front. Any other is listed where it applies, or under More, and keeps its id.

const { commands, menus } = JSON.parse(readFileSync('package.json', 'utf8')).contributes;

/** Evaluates a `when` clause in a trusted window. A key that is not given is unset. */
function holds(when: string, keys: Record<string, unknown>): boolean {
  const value = (key: string) => JSON.stringify({ isWorkspaceTrusted: true, true: true, ...keys }[key] ?? '');
  const script = when.replace(
    /([\w.]+)(?: =~ (\/.*?\/)(?=[ )]|$)| ([=!]=) ([\w.-]+))?/g,
    (_, key, pattern, is, word) =>
      pattern ? `${pattern}.test(${value(key)})` : is ? `${value(key)} ${is} '${word}'` : value(key),
  );
  return Boolean(runInNewContext(script));
}

function palette(runs: RunState[]): string[] {
  const keys = {
    'muster.runs': runs.length > 0 ? 'some' : 'none',
    'muster.tasks': 'none',
    'muster.live': runs.some(({ ending }) => !ending),
    'muster.can': readyFor(runs).join(' '),
  };
  return commands
    .filter(({ command }) => holds(menus.commandPalette.find((item) => item.command === command)?.when ?? 'true', keys))
    .map(({ title }) => title);
}

const working = () => runOf(created('pipeline'), approved(['Encode', '']), started('implementer', 'T1', 'T1'));
const asking = () => runOf(created('unit'), started('agent', 'do'), permission('Q1', 'ls'));
const built = [approved(['Encode', '']), facts({ kind: 'branch.moved', head: 'h1' })];
const done = () => runOf(created('pipeline'), ...built, facts({ kind: 'task.done', subject: 'T1' }), ...finished('Ok'));
const failed = () =>
  runOf(created('pipeline'), ...built, facts({ kind: 'task.blocked', subject: 'T1', reason: 'Red' }), {
    type: 'run.ended',
    status: 'failed',
  });

test('before there is a run, the palette has only ways to begin', () => {
  expect(palette([])).toEqual(expect.arrayContaining(['Launch…', 'Plan and Build', 'Run Demo', 'Check Set-up']));
  expect(palette([]).length, palette([]).join(', ')).toBeLessThanOrEqual(11);
});

test.each([
  ['working', working, 'Stop', 'Land'],
  ['asking', asking, 'Answer Question…', 'Resume'],
  ['done', done, 'Land', 'Stop'],
  ['done', done, 'Continue…', 'Resume'],
  ['failed', failed, 'Retry', 'Answer Question…'],
])('the palette adds what a run that is %s is ready for', (_, run, shown, hidden) => {
  expect(palette([run()])).toContain(shown);
  expect(palette([run()])).not.toContain(hidden);
});

test('a view has at most three buttons of its own', () => {
  for (const view of ['muster.skills', 'muster.tasks', 'muster.runs']) {
    const buttons = menus['view/title'].filter(({ when, group }) => when.includes(view) && /^navigation/.test(group));
    expect(buttons.length, view).toBeLessThanOrEqual(3);
  }
});

test('a row has at most three buttons, which leaves room for its text, and ten items in its menu', () => {
  const all = (rows: Row<unknown>[]): Row<unknown>[] => rows.flatMap((row) => [row, ...all(row.children?.() ?? [])]);
  const rows = [working, asking, done, failed].flatMap((run) => all(runRows([listed(run())], START)));
  const sizes = rows.map(({ can = [] }) => {
    const viewItem = can.filter(Boolean).join(' ');
    const items = menus['view/item/context'].filter(({ when }) => holds(when, { view: 'muster.runs', viewItem }));
    const buttons = items.filter(({ group }) => group.startsWith('inline')).length;
    return { viewItem, buttons, items: items.length - buttons };
  });
  expect(sizes.filter(({ buttons, items }) => buttons > 3 || items > 10)).toEqual([]);
  expect(sizes.some(({ buttons }) => buttons === 3)).toBe(true);
});
