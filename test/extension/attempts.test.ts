import { expect, test } from 'vitest';
import type { EventBody, Fact } from '../../src/core/journal/events';
import { panelModel } from '../../src/extension/panel/panel-view';
import { newerThan, rangeName, rangeOf } from '../../src/extension/review/ranges';
import { runRows } from '../../src/extension/views/run-rows';
import { approved, created, drawn, ended, facts, finished, goOn, listed, runOf, started } from './journals';

const AGENTS = [{ agent: 'claude', model: 'haiku' }, { agent: 'codex' }, { agent: 'claude' }, { agent: 'claude' }];

/** Four attempts have begun, at a pipeline's task or at a unit's work. */
function begun(subject: string) {
  const attempts = AGENTS.map((agent, at) => ({ number: at + 1, ...agent }));
  const writers = attempts.map(({ number }) => ({
    ...started(subject ? 'implementer' : 'agent', `attempt ${number}`, subject, `attempt-${number}`),
    attempt: number,
  }));
  return runOf(
    created(subject ? 'pipeline' : 'unit'),
    ...(subject ? [approved(['Parse dates', '-'])] : []),
    facts({ kind: 'attempts.started', subject, base: 'b0', command: 'npm test', attempts }),
    ...writers,
  );
}

/** Attempt 2 outdoes attempt 1, attempt 3 is red, and attempt 4 repeats attempt 1. */
function decided(subject: string, ...more: EventBody[]) {
  const own = [
    { kind: 'attempt.ended', number: 1, result: 'green', head: 'a1' },
    { kind: 'attempt.ended', number: 2, result: 'green', head: 'a2' },
    { kind: 'attempt.ended', number: 3, result: 'red', head: 'a3', reason: 'SyntaxError' },
    { kind: 'attempt.ended', number: 4, result: 'green', head: 'a4' },
    { kind: 'attempt.repeated', number: 4, sameAs: 1 },
    { kind: 'attempts.crossed', code: 1, tests: 2, result: 'fail', output: '\u001b[31mno leap day\u001b[0m' },
    { kind: 'attempts.crossed', code: 2, tests: 1, result: 'pass' },
    { kind: 'attempt.chosen', number: 2, by: 'tests', why: 'It passes more.', base: 'b0', head: 'a2' },
  ].map((fact) => ({ ...fact, subject }) as Fact);
  return goOn(begun(subject), ...[0, 1, 2, 3].map((call) => ended(call, 0.25)), facts(...own), ...more);
}

const rowsUnder = (run, subject: string) => {
  const top = runRows([listed(run)], run.updatedAt)[0].children();
  return subject ? top.find(({ id }) => id.startsWith('task')).children() : top;
};
const attemptRows = (run, subject: string) => rowsUnder(run, subject).filter(({ id }) => id.startsWith('attempt'));
const tableOf = (run) => panelModel(run, { now: run.updatedAt, activity: {}, unsent: 0 }).work[0].attempts;

test.each(['T1', ''])('the tree has one row for each attempt at "%s", and a fixer has its own', (subject) => {
  const fixer = { ...started('fixer', `${subject} fixer`.trim(), subject), attempt: 2 };
  expect(drawn(rowsUnder(decided(subject, fixer), subject)).filter((line) => !line.startsWith('Reports'))).toEqual([
    'Attempt 1 (fails the tests of 2 · claude (haiku) · $0.25)',
    'Attempt 2 (chosen · passes all tests · codex · $0.25)',
    'Attempt 3 (red · claude · $0.25)',
    'Attempt 4 (same as attempt 1 · claude · $0.25)',
    'Fixer (0s)',
  ]);
});

test('an attempt at work can be steered by itself, and has nothing to compare yet', () => {
  const [, second] = attemptRows(begun('T1'), 'T1');
  expect(second.target.log).toBe('attempt-2');
  expect(second.can.filter(Boolean)).toEqual(['panel', 'output', 'tell', 'steer']);
});

test.each(['T1', ''])('the panel shows the grid of "%s", what a red printed, and why one won', (subject) => {
  const { choice, columns, lines } = tableOf(decided(subject));
  expect(choice).toEqual({ title: 'The tests chose attempt 2.', why: 'It passes more.' });
  expect(columns).toEqual(['Tests of 1', 'Tests of 2']);
  expect(lines.map(({ state, cells }) => [state, ...cells].map(({ mark }) => mark.label))).toEqual([
    ['Green', 'Passes', 'Fails'],
    ['Green', 'Passes', 'Passes'],
    ['Red'],
    ['Same as attempt 1'],
  ]);
  expect([lines[0].cells[1].output, lines[2].state.output]).toEqual(['no leap day', 'SyntaxError']);
});

test('another attempt can be chosen only between the end of the run and its landing', () => {
  const offered = (run) => ({
    tree: attemptRows(run, '').map(({ can }) => can.includes('choose')),
    panel: tableOf(run).lines.map(({ actions }) => actions.some(({ request }) => request.type === 'chooseAttempt')),
  });
  const both = (...each: boolean[]) => ({ tree: each, panel: each });
  const run = decided('');
  expect(offered(run)).toEqual(both(false, false, false, false));
  expect(offered(goOn(run, ...finished('Done.')))).toEqual(both(true, false, true, true));
  expect(offered({ ...run, landed: { form: 'merge', head: 'a2' } })).toEqual(both(false, false, false, false));
});

test('a diff shows an attempt against its base, or against another attempt', () => {
  const run = decided('T1');
  const ranges = [{ attempt: 3 }, { attempt: 3, against: 1 }].map((own) => rangeOf(run, { subject: 'T1', ...own }));
  expect(ranges.map((range) => `${rangeName(range)} is ${range.base}..${range.head}`)).toEqual([
    'T1, attempt 3 is b0..a3',
    'T1, attempt 1 ↔ 3 is a1..a3',
  ]);
  expect(rangeOf(run, { subject: 'T1', attempt: 5 })).toBeUndefined();
  goOn(run, facts({ kind: 'task.started', subject: 'T1', base: 'b0' }));
  goOn(run, facts({ kind: 'work.committed', subject: 'T1', round: 1, base: 'a2', head: 'a5' }));
  expect(newerThan(run, { subject: 'T1', base: 'b0', head: 'a2' })).toBeDefined();
  expect(ranges.map((range) => newerThan(run, range))).toEqual([undefined, undefined]);
});
