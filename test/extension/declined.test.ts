import { expect, test } from 'vitest';
import { exitCodeOf } from '../../src/cli/exit-codes';
import { runSummary } from '../../src/cli/run-summary';
import type { EventBody, Question } from '../../src/core/journal/events';
import { footerOf } from '../../src/core/reports/log-lines';
import { statusJson } from '../../src/core/reports/status-json';
import { summaryOf } from '../../src/core/reports/summary';
import { blockedReason } from '../../src/core/runner/backlog-status';
import { Announcer } from '../../src/extension/announcements';
import { headerOf, noticesOf } from '../../src/extension/panel/header-view';
import { runRows } from '../../src/extension/views/run-rows';
import { taskRows } from '../../src/extension/views/task-rows';
import { approved, created, drawn, facts, finished, listed, PROJECT, runOf, START } from './journals';

const answered = (job: number, kind: Question['kind'], choice: string): EventBody[] => [
  { type: 'question.asked', question: { id: 'Q1', key: `${job}/ask`, kind, subject: '', text: '?', choices: [] } },
  { type: 'question.closed', id: 'Q1', answer: { choice } },
];
const failed = (message: string): EventBody[] => [
  { type: 'job.ended', job: 0, outcome: { ok: false, message } },
  { type: 'run.ended', status: 'failed', reason: message },
];
const tagged = (style: string, text: string) => `<${style}>${text}`;

test('a rejected plan is shown as a choice everywhere, and scripts still read "failed"', () => {
  const run = runOf(created('pipeline'), ...answered(0, 'plan', 'cancel'), ...failed('Nothing was built'));
  expect(runSummary(PROJECT, run, tagged)[0]).toMatch(/<dim>rejected$/);
  expect(footerOf(run, { status: 'failed', reason: run.reason })).toMatch(/^=== rejected,/);
  expect(summaryOf(run)).toContain(' is rejected.');
  expect(runRows([listed(run)], START)).toMatchObject([
    { description: expect.stringMatching(/^rejected/), icon: { id: 'stop-circle' } },
  ]);
  expect(headerOf(run, START).mark).toMatchObject({ tone: 'muted', label: 'Rejected' });
  expect(new Announcer(START).news(run)).toMatchObject([{ level: 'info' }]);
  expect([statusJson(PROJECT, run).status, exitCodeOf(run)]).toEqual(['failed', 1]);
});

test('Do Not Land is no error', () => {
  const landing: EventBody = { type: 'job.added', job: { kind: 'land', form: 'merge' } };
  const declined = [landing, ...answered(1, 'conflict', 'cancel'), ...finished('Not landed.', 1, false)];
  const run = runOf(created('unit'), ...finished('Done.'), ...declined);
  expect(new Announcer(START).news(run)).toMatchObject([{ level: 'info' }]);
  expect(noticesOf(run, 0, undefined)).toMatchObject([{ mark: { tone: 'muted' } }]);
});

test.each([
  ['its plan was approved', answered(0, 'plan', 'approve')],
  [
    'the replan of a blocked task was rejected',
    [
      approved(['Encode', '']),
      facts({ kind: 'task.blocked', subject: 'T1', reason: 'Red' }),
      ...answered(0, 'plan', 'cancel'),
    ],
  ],
])('a run has still failed if %s', (_, events) => {
  const run = runOf(created('pipeline'), ...events, ...failed('0 of 1 task done'));
  expect(runSummary(PROJECT, run, tagged)[0]).toMatch(/<red>failed$/);
});

test("the output channel's last line names no flag, and the summary names the editor's buttons first", () => {
  const ending = { status: 'failed', reason: 'Not landed.', cause: { kind: 'conflict', target: 'main' } } as const;
  expect(footerOf(runOf(created('unit')), ending)).toBe('=== failed, $0.00: Not landed. ===');
  const paused = runOf(created('unit'), { type: 'run.ended', status: 'paused', pause: 'budget' });
  expect(summaryOf(paused)).toMatch(/Runs view\. In a terminal:\s+- `muster resume \S+ --budget-usd/);
});

test("a backlog task that a conflict has blocked names the editor's command", () => {
  const cause = { kind: 'conflict', target: 'main' } as const;
  const assignment = { title: 'Tidy', text: '', backlogId: 'TASK_1' };
  const run = runOf(created('unit', { assignment }), { type: 'run.ended', status: 'failed', cause });
  const task = { id: 'TASK_1', title: 'Tidy', status: 'blocked', reason: blockedReason(run.id, 'Not landed.', cause) };
  const folder = { backlog: { tasks: [task] } } as unknown as Parameters<typeof taskRows>[0];
  expect(drawn(taskRows(folder, new Set(), [run])).join()).toContain('(Not landed. Choose Land again');
});
