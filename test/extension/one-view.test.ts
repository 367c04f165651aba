import { describe, expect, test } from 'vitest';
import { liveBlock } from '../../src/cli/live-block';
import { runSummary } from '../../src/cli/run-summary';
import type { Cause, EventBody, Fact, RunSpec } from '../../src/core/journal/events';
import { applyEvent, asInterrupted } from '../../src/core/journal/fold';
import { ledgerOf } from '../../src/core/reports/ledger';
import { pullRequestText } from '../../src/core/reports/pull-request-text';
import { elapsed, withAdvice, workersOf, workingAgents } from '../../src/core/reports/run-view';
import { statusJson } from '../../src/core/reports/status-json';
import { summaryOf } from '../../src/core/reports/summary';
import { Announcer } from '../../src/extension/announcements';
import { panelModel } from '../../src/extension/panel/panel-view';
import { runRows } from '../../src/extension/views/run-rows';
import { approved, created, ended, facts, finished, goOn, listed, PROJECT, runOf, START, started } from './journals';

const DAY = 86_400_000;
const unpainted = (_style, text) => text;
const screen = { columns: 200, rows: 40, paint: unpainted, paintAgent: unpainted };

const terminal = (run) => runSummary(PROJECT, run, unpainted).join('\n');
const block = (run, agents = []) => liveBlock(run, agents, '', screen);
const panel = (run, now = run.updatedAt, activity = {}) => panelModel(run, { now, activity, unsent: 0 });
const row = (run, now = run.updatedAt, activity = {}) => runRows([listed(run, activity)], now)[0];
const buttons = (run) => panel(run).header.actions.map(({ request }) => request.type);

const worked = (spec: Partial<RunSpec> = {}) =>
  runOf(created('unit', spec), started('agent', 'do'), ended(0, 1), facts({ kind: 'branch.moved', head: 'h' }));
const done = (spec = {}) => goOn(worked(spec), ...finished('Done.'));
const landing: EventBody[] = [{ type: 'run.started' }, { type: 'job.added', job: { kind: 'land', form: 'merge' } }];
const member = (id, status): Fact => ({ kind: 'member.changed', id, name: id, status });
const queued = (run, status, more = {}): Fact => ({
  kind: 'queue.changed',
  task: 'TASK_1',
  title: 'Tidy',
  run,
  status,
  ...more,
});

describe('every surface gives the same time at work', () => {
  const later = (run, event) => {
    applyEvent(run, { ...event, at: run.updatedAt + DAY });
    return run;
  };
  const expectTime = (run, seconds) => {
    const now = run.updatedAt + DAY;
    expect(terminal(run)).toMatch(new RegExp(`Spent +\\S+ in ${seconds}s$`, 'm'));
    expect(summaryOf(run)).toContain(`over ${seconds}s.`);
    expect(row(run, now).description).toContain(` ${seconds}s`);
    expect(panel(run, now).header.facts).toContain(`${seconds}s`);
    expect(statusJson(PROJECT, run).workedMs).toBe(seconds * 1000);
  };

  test('after a landing a day later, even one that needed a resolver', () => {
    const run = later(done(), landing[0]);
    goOn(run, landing[1], { ...started('resolver', 'resolver'), key: '1/repair' } as EventBody);
    expect(elapsed(run, run.updatedAt)).toBe('4s');
    goOn(run, ended(1, 0), facts({ kind: 'work.merged', subject: '', before: 'h', after: 'i' }));
    expectTime(goOn(run, facts({ kind: 'run.landed', form: 'merge', head: 'h' }), ...finished('Landed.', 1)), 4);
  });

  test('after a stop, and after a resume a day later', () => {
    const run = runOf(created('squad'), facts(member('a', 'running')), started('member', 'a', 'a'));
    expectTime(goOn(run, { type: 'run.ended', status: 'stopped' }), 3);
    expect(statusJson(PROJECT, run).members).toMatchObject([{ status: 'interrupted' }]);
    later(run, { type: 'run.started' });
    expect(elapsed(run, run.updatedAt + 2000)).toBe('5s');
    expectTime(
      goOn(run, started('member', 'a', 'a'), ended(1, 0), facts(member('a', 'done')), ...finished('Done.')),
      7,
    );
  });

  test('after a crash, whether the run is then resumed or stopped', () => {
    expectTime(goOn(later(worked(), { type: 'run.started' }), ...finished('Done.')), 4);
    expectTime(later(worked(), { type: 'run.ended', status: 'stopped', afterCrash: true }), 3);
  });

  test('after a day of waiting for an answer', () => {
    const question = { id: 'Q1', key: '0/plan', kind: 'plan' as const, subject: '', text: 'Approve?', choices: [] };
    const run = later(goOn(worked(), { type: 'question.asked', question }), { type: 'question.closed', id: 'Q1' });
    expectTime(goOn(run, ...finished('Done.')), 5);
  });
});

describe('every surface gives the same account', () => {
  const report = 'Done.\n## Concerns\n\n- The cache is never emptied';
  const planned = () => runOf(created('pipeline'), approved(['Encode', '-'], ['Export', 'T1']));

  test('of what an implementer doubted', () => {
    const run = goOn(planned(), facts({ kind: 'task.done', subject: 'T1', report }), ...finished('Done.'));
    const texts = [terminal(run), summaryOf(run), pullRequestText(run), panel(run).doubts[0].text];
    for (const text of texts) expect(text).toContain('The cache is never emptied');
    expect(statusJson(PROJECT, run).concerns).toEqual([{ subject: 'T1', text: 'The cache is never emptied' }]);
  });

  test('in which a replan is no doubt', () => {
    const remark = (text, routine?) => facts({ kind: 'remark.made', subject: '', text, routine });
    const run = goOn(planned(), remark('replan round 1/3', true), remark('timeout'));
    expect(panel(run).doubts.map(({ text }) => text)).toEqual(['Timeout']);
    expect(statusJson(PROJECT, run).notes).toEqual([{ subject: '', text: 'timeout' }]);
    expect([summaryOf(run), ledgerOf(run, '')].map((text) => text.includes('replan round'))).toEqual([false, true]);
  });

  test('with Retry on a blocked task', () => {
    const run = goOn(planned(), facts({ kind: 'task.blocked', subject: 'T1', reason: 'No database' }));
    const retries = panel(run).work.map(({ actions }) => actions.find(({ label }) => label === 'Retry')?.request);
    expect(retries).toEqual([{ type: 'retry', subject: 'T1' }, undefined]);
  });

  test('of the commands that approving an edited plan allows', () => {
    const question = { id: 'Q1', kind: 'plan' as const, subject: '', text: 'Approve?', choices: [] };
    const run = goOn(planned(), { type: 'question.asked', question });
    run.settings.check = 'make test';
    const edited = { ...run.plan, problems: [], asked: false };
    const { notices } = panelModel(run, { now: START, activity: {}, unsent: 0, edited });
    expect(notices[0].detail).toBe('It will run these commands:\n  true\n  make test');
    const tripled = { ...run, settings: { ...run.settings, attempts: 3 } };
    expect(panelModel(tripled, { now: START, activity: {}, unsent: 0, edited }).notices[0].detail).toMatch(
      /make test\n\n.*several attempts.*\n.*3 implementers in place of one/,
    );
    expect(terminal(run)).toContain('T2: Export (writes anywhere; after T1)');
  });

  test('of the command that the run is waiting for', () => {
    const run = runOf(created('pipeline'));
    const activity = { 'command 0': { doing: 'Running make test', at: START, command: true as const } };
    expect(block(run, workersOf(run, activity, START + 3000))).toMatch(/Muster +3s +Running make test\n(?!0 agents)/);
    expect(panel(run, START + 3000, activity).working).toMatchObject([{ doing: 'Running make test', time: '3s' }]);
  });
});

describe('every surface offers the same next step', () => {
  const offersLanding = (run) => [
    terminal(run).includes('muster land'),
    summaryOf(run).includes('muster land'),
    row(run).can.includes('land'),
    buttons(run).includes('land'),
  ];

  test.each([
    ['a run that is done', done(), true],
    ['a run that was stopped', goOn(worked(), { type: 'run.ended', status: 'stopped' }), true],
    ["a scheduler's task", done({ parent: '20260101-000000-0000' }), false],
    ['a live run', worked(), false],
    ['a run that has landed', goOn(done(), facts({ kind: 'run.landed', form: 'merge', head: 'h' })), false],
  ])('whether to land %s', (_name, run, offered) => {
    expect(offersLanding(run)).toEqual(Array(4).fill(offered));
  });

  test('a higher budget, after the budget paused the run', () => {
    const run = goOn(worked(), { type: 'run.ended', status: 'paused', pause: 'budget' });
    for (const text of [terminal(run), summaryOf(run)]) expect(text).toContain(`resume ${run.id} --budget-usd X`);
    expect(buttons(run)).toContain('resume');
    expect(JSON.stringify([panel(run), row(run).children(), new Announcer(START).news(run)])).not.toContain('--budget');
  });

  test('a new plan, after a task was blocked', () => {
    const blocked = facts({ kind: 'task.blocked', subject: 'T1', reason: 'No database' });
    const run = runOf(created('pipeline'), approved(['Encode', '-']), blocked, { type: 'run.ended', status: 'failed' });
    for (const text of [terminal(run), summaryOf(run)]) expect(text).toContain(`resume ${run.id} --replan`);
    expect(row(run).can).toContain('replan');
  });

  test('resuming a run that was stopped while it asked a question', () => {
    const question = { id: 'Q1', key: '0/plan', kind: 'plan' as const, subject: '', text: 'Approve?', choices: [] };
    const run = runOf(created('pipeline'), { type: 'question.asked', question });
    goOn(run, { type: 'run.ended', status: 'stopped' });
    expect([row(run).can.includes('resume'), buttons(run).includes('resume')]).toEqual([true, true]);
  });

  test('a revert only once no work is unfinished, as control demands', () => {
    const run = runOf(created('pipeline'), approved(['Encode', '-']));
    goOn(run, facts({ kind: 'task.started', subject: 'T1', base: 'b0' }));
    goOn(run, facts({ kind: 'work.committed', subject: 'T1', round: 0, base: 'b0', head: 'h' }));
    goOn(run, facts({ kind: 'task.done', subject: 'T1' }), { type: 'run.ended', status: 'stopped' });
    const task = () =>
      row(run)
        .children()
        .find(({ label }) => label === 'T1: Encode');
    expect(task().can).not.toContain('revert');
    goOn(run, { type: 'run.started' }, ...finished('Done.'));
    expect(task().can).toContain('revert');
  });
});

describe('no surface says that work has landed', () => {
  test('when it is only in a pull request', () => {
    const run = goOn(done(), facts({ kind: 'run.landed', form: 'pr', head: 'h', url: 'https://example.com/1' }));
    for (const text of [terminal(run), summaryOf(run), row(run).description, panel(run).header.facts.join()]) {
      expect(text).toMatch(/pull request/i);
      expect(text).not.toMatch(/landed/i);
    }
  });

  test('when it has changed since', () => {
    const run = goOn(done(), facts({ kind: 'run.landed', form: 'merge', head: 'earlier' }));
    for (const text of [terminal(run), summaryOf(run), row(run).description, panel(run).header.facts.join()]) {
      expect(text).not.toMatch(/landed/i);
    }
  });
});

describe('every surface shows the same progress', () => {
  const reverted = facts(
    { kind: 'task.done', subject: 'T1' },
    { kind: 'task.done', subject: 'T2' },
    { kind: 'task.reverted', subject: 'T2', commit: 'c' },
  );

  test.each([
    ['1 of 2 tasks', runOf(created('pipeline'), approved(['Encode', '-'], ['Export', '-']), reverted)],
    ['1 of 2 teammates', runOf(created('legion'), facts(member('a', 'done'), member('b', 'running')))],
    ['1 of 1 task', runOf(created('legacy'), facts(queued('first', 'blocked'), queued('second', 'done')))],
  ])('%s', (progress, run) => {
    expect(block(run)).toContain(`${progress} done `);
    expect(panel(run).figures[0].value).toBe(progress);
  });

  test('a member whose runner died is interrupted', () => {
    const run = asInterrupted(runOf(created('squad'), facts(member('api', 'running'))));
    expect(terminal(run)).toMatch(/api +interrupted/);
    expect(summaryOf(run)).toContain('api (interrupted)');
    expect(panel(run).members[0].mark.label).toBe('Interrupted');
  });

  test('an agent is silent after the same time, even one that has printed nothing', () => {
    const run = runOf(created('unit'), started('agent', 'do'));
    const now = run.updatedAt + 20_000;
    const texts = [block(run, workingAgents(run, {}, now)), panel(run, now).working[0].time];
    for (const text of [...texts, row(run, now).children()[0].description]) expect(text).toContain('silent for 20s');
  });
});

describe('advice', () => {
  const scope: Cause = { kind: 'scope', subject: 'T1', paths: ['check.sh'] };
  const conflict: Cause = { kind: 'conflict', target: 'main' };
  const failed: EventBody = { type: 'run.ended', status: 'failed', reason: '1 blocked' };
  const blockedTask = (reason, cause?) =>
    runOf(
      created('pipeline'),
      approved(['Encode', '-']),
      facts({ kind: 'task.blocked', subject: 'T1', reason, cause }),
      failed,
    );
  const inEditor = (run) => [
    JSON.stringify(panel(run)),
    JSON.stringify([row(run), row(run).children()]),
    new Announcer(START).news(run)[0].text,
  ];

  test.each([
    ['a blocked task', blockedTask('It needs check.sh', scope), 'muster scope 20260101-000000-0001 T1 check.sh'],
    [
      "a scheduler's blocked task",
      runOf(created('legacy'), facts(queued('child', 'blocked', { reason: 'No.', cause: scope })), failed),
      'muster scope child T1 check.sh',
    ],
  ])('for %s is a command in the terminal and in files, and a button in the editor', (_name, run, command) => {
    const json = statusJson(PROJECT, run);
    const texts = [terminal(run), summaryOf(run), ledgerOf(run, '')];
    for (const text of [...texts, json.reason, json.tasks[0].reason]) expect(text).toContain(command);
    for (const text of inEditor(run)) {
      expect(text).toContain('choose More > Widen Scope… for T1 and enter: check.sh');
      expect(text).not.toContain('muster scope');
    }
    expect(pullRequestText(run)).not.toContain('muster scope');
  });

  test('for a landing that conflicts names Land in the editor', () => {
    const outcome = { ok: false, message: 'Not landed: it conflicts with main in a.js', cause: conflict };
    const run = goOn(done(), ...landing, { type: 'job.ended', job: 1, outcome }, { type: 'run.ended', status: 'done' });
    for (const text of [panel(run).notices[0].text, new Announcer(START).news(run)[0].text]) {
      expect(text).toContain('in a.js. Choose Land again to have an agent resolve it');
    }
  });

  test('for a remark is given in the ledger and the summary, and worded anew in the panel', () => {
    const run = goOn(done(), facts({ kind: 'remark.made', subject: 'TASK_1', text: 'Not landed', cause: conflict }));
    for (const text of [ledgerOf(run, ''), summaryOf(run)]) expect(text).toContain('Not landed. Land with --yes');
    expect(panel(run).doubts.at(-1).text).toContain('Not landed. Choose Land again');
  });

  test('in an old journal is part of the message, which is shown as it is', () => {
    const reason = 'It needs check.sh. To grant it: muster scope 0001 T1 check.sh';
    const run = blockedTask(reason);
    expect([statusJson(PROJECT, run).tasks[0].reason, panel(run).work[0].reason]).toEqual([reason, reason]);
  });

  test('is given once, and on a line of its own after several lines', () => {
    expect(withAdvice('Why', 'Do this.', undefined, 'Do this.')).toBe('Why. Do this.');
    expect(withAdvice('Why:\n  a', 'Do this.')).toBe('Why:\n  a\nDo this.');
    expect(withAdvice('Why', 'Do this.', 'Do that.')).toBe('Why\nDo this.\nDo that.');
  });
});
