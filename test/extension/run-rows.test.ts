import { expect, test } from 'vitest';
import { asInterrupted } from '../../src/core/journal/fold';
import { runRows } from '../../src/extension/views/run-rows';
import { statusOf } from '../../src/extension/views/status-text';
import {
  approved,
  created,
  drawn,
  ended,
  facts,
  finished,
  listed,
  PROJECT,
  permission,
  runOf,
  START,
  started,
} from './journals';

const member = (id: string, status: 'pending' | 'running' | 'done' | 'failed', reason?: string) =>
  facts({ kind: 'member.changed', id, name: id, status, reason });

const squad = () =>
  runOf(
    created('squad'),
    ...[member('api', 'running'), started('member', 'api', 'api')],
    ...[member('docs', 'running'), started('member', 'docs', 'docs')],
    ...[ended(1, 0.25, 'It timed out.'), member('docs', 'failed', 'It timed out.'), member('tests', 'pending')],
  );

test('a member shows its time, its cost, what it is doing and how long it has been silent', () => {
  const activity = { api: { doing: 'Read src/a.ts', at: START + 20_000 } };
  expect(drawn(runRows([listed(squad(), activity)], START + 62_000))).toEqual([
    'Mend the parser (council · 1m · $0.25)',
    '  api (silent for 42s · 1m 0s · Read src/a.ts)',
    '  docs (failed · 1s · $0.25 · It timed out.)',
    '  tests (pending)',
  ]);
});

test("a live run's own row does not change from one second to the next", () => {
  const at = (seconds: number) => JSON.stringify(runRows([listed(squad())], START + seconds * 1000));
  expect([at(11), at(62)]).toEqual([at(10), at(61)]);
});

test('nothing spins or takes a message in a run whose runner died', () => {
  const [row] = runRows([listed(asInterrupted(squad()))], START);
  expect(row?.can).toContain('resume');
  const api = row?.children?.().find(({ label }) => label === 'api');
  expect(api?.state).toBe('interrupted');
  expect(api?.can).not.toContain('steer');
});

test("a task's steps and checks come in order, and a later task says what it waits for", () => {
  const result = {
    command: 'npm test',
    commit: 'c1',
    green: false,
    flaky: false,
    timedOut: false,
    exitCode: 1,
    output: '',
    ms: 3000,
  };
  const run = runOf(
    created('pipeline'),
    ...[started('planner', 'Planner'), ended(0, 0.5), approved(['Encode', '-'], ['Export', 'T1'])],
    ...[
      facts({ kind: 'task.started', subject: 'T1', base: 'b0' }),
      started('implementer', 'T1 implementer', 'T1'),
      ended(1, 1),
    ],
    facts({ kind: 'work.checked', subject: 'T1', round: 0, of: 'work', result }),
    started('fixer', 'T1 fixer', 'T1'),
  );
  expect(drawn(runRows([listed(run)], run.updatedAt + 2000)).slice(1, -1)).toEqual([
    '  Plan (1s · $0.50)',
    '  T1: Encode (6s · $1.00)',
    '    Implementer (1s · $1.00)',
    '    Verify (failed · 3s · npm test)',
    '    Fixer (2s)',
    '  T2: Export (after T1)',
  ]);
});

test('the steps of a later job are not listed as the final review', () => {
  const step = (role, key: string) => ({ ...started(role, role), key });
  const labels = (...events) => drawn(runRows([listed(runOf(created('pipeline'), ...events))], START)).join('\n');
  const reviewed = [step('final-reviewer', '0/final'), ended(0, 1)];
  const edits = { type: 'job.added', job: { kind: 'edits', subject: '' } };
  expect(labels(...reviewed)).toContain('  Final review (');
  expect(labels(...reviewed, edits, step('reviewer', '1/review'))).toContain('  Whole run (');
});

test.each([
  ['T1 re-reviewer', 'Re-reviewer'],
  ['T1 plan-reviewer', 'Plan reviewer'],
  ['change re-reviewer', 'Change re-reviewer'],
])('the agent "%s" is listed as "%s"', (name, label) => {
  const run = runOf(created('pipeline'), approved(['Encode', '-']), started('reviewer', name, 'T1'));
  expect(drawn(runRows([listed(run)], run.updatedAt))).toContain(`    ${label} (0s)`);
});

test('a legion shows its lead and then each teammate, who has a log but cannot be stopped alone', () => {
  const run = runOf(created('legion'), started('lead', 'Lead'), member('designer', 'running'));
  const rows = runRows([listed(run)], run.updatedAt)[0]?.children?.();
  expect(rows?.map(({ label, target, can }) => [label, target?.log, can?.includes('steer')])).toEqual([
    ['Lead', 'lead', true],
    ['designer', 'designer', false],
  ]);
  expect(statusOf([run]).item?.text).toBe('2 agents · $0.00');
});

test("a scheduler holds its tasks' runs and shows its next start, and their cost is counted once", () => {
  const child = runOf(
    created('unit', { parent: '20260101-000000-0001' }, '20260101-000001-0002'),
    started('agent', 'do'),
    ended(0, 2),
  );
  const scheduler = runOf(
    created('legacy'),
    facts({ kind: 'queue.changed', task: 'TASK_1', title: 'Tidy', run: child.id, status: 'awaiting-landing' }),
    facts({ kind: 'queue.spent', run: child.id, costUsd: 2, tokens: child.tokens }),
    { type: 'run.held', hold: { kind: 'schedule', until: START + 600_000 } },
  );
  const rows = runRows([listed(child), listed(scheduler)], child.updatedAt);
  expect(rows).toHaveLength(1);
  expect(rows[0]?.description).toMatch(/^next at \d+:\d\d/);
  expect(drawn(rows)[1]).toBe('  TASK_1: Tidy (awaiting landing · 2s · $2.00)');
  expect(statusOf([child, scheduler]).item?.text).toBe('Working · $2.00');
});

test('a thousand runs make a short list, in which an old run that waits for the person is not folded away', () => {
  const first = created('unit');
  const done = Array.from({ length: 999 }, (_, at) =>
    listed(runOf({ ...first, id: `run-${at}` }, ...finished('Done.'))),
  );
  const rows = runRows([...done, listed(runOf({ ...first, id: 'old' }, permission('Q1', 'ls')))], START);
  expect(rows).toHaveLength(109);
  expect(rows.map(({ id }) => id)).toContain('old');
  expect(rows.at(-1)?.children?.()).toHaveLength(100);
});

test('a damaged journal has a row, and hides no other run', () => {
  const damaged = { id: 'x', ref: { project: PROJECT, id: 'x' }, activity: {}, damage: 'line 3' };
  expect(drawn(runRows([damaged, listed(runOf(created('unit')))], START))).toEqual([
    'x (its journal cannot be read)',
    'Mend the parser (do · $0.00)',
  ]);
});

test('the badge counts questions and pauses, and the status bar is gone when nothing goes on', () => {
  const asking = runOf(created('unit', { estimatedCost: true }), permission('Q1', 'ls'), permission('Q2', 'pwd'));
  const paused = runOf(created('unit'), { type: 'run.ended', status: 'paused', pause: 'budget' });
  expect(statusOf([asking, paused])).toMatchObject({ waiting: 3, item: { text: '3 waiting · ~$0.00' } });
  expect(statusOf([runOf(created('unit'), ...finished('Done.'))])).toEqual({ waiting: 0 });
});
