import { describe, expect, test } from 'vitest';
import { asInterrupted } from '../../src/core/journal/fold';
import { readPlan } from '../../src/core/plans/reader';
import { reportText } from '../../src/core/workflows/stages/report-texts';
import { changesBetween } from '../../src/extension/panel/changes';
import { type PanelInputs, panelModel } from '../../src/extension/panel/panel-view';
import { requestIn } from '../../src/extension/panel/requests';
import { withChanges } from '../../src/webview/changes';
import { commit, madeUpRun, planText } from './made-up-run';

type Run = ReturnType<typeof madeUpRun>;

const modelOf = (run: Run, more: Partial<PanelInputs> = {}) =>
  panelModel(run.state, { now: run.now(), activity: {}, unsent: 0, ...more });

function finishedPipeline() {
  const run = madeUpRun('pipeline');
  run.call('planner', '', 10, 0.5);
  run.plan('plan.approved', planText(['', 'T1']));
  run.record({ kind: 'task.started', subject: 'T1', base: commit(0) });
  run.call('implementer', 'T1', 20, 1);
  run.record({ kind: 'work.committed', subject: 'T1', round: 0, base: commit(0), head: commit(1) });
  run.check('T1', 0, { flaky: true });
  run.record({
    kind: 'work.reviewed',
    subject: 'T1',
    round: 0,
    base: commit(0),
    head: commit(1),
    spec: 'unmet',
    summary: 'No.',
  });
  run.raise({ severity: 'minor', problem: 'A name' }, true);
  run.raise({ problem: 'Slow' });
  run.raise({ severity: 'critical', problem: 'Loses rows', file: 'part1.js', line: 4 });
  run.call('fixer', 'T1', 5, 0.25);
  run.record({ kind: 'work.committed', subject: 'T1', round: 1, base: commit(1), head: commit(2) });
  run.check('T1', 1, { commit: commit(2) });
  run.record(
    { kind: 'finding.settled', subject: 'T1', id: 'F3', state: 'addressed', round: 1, evidence: 'Kept now' },
    {
      kind: 'round.ended',
      subject: 'T1',
      round: 1,
      of: 5,
      addressed: 1,
      open: ['F2'],
      base: commit(1),
      head: commit(2),
    },
    { kind: 'finding.settled', subject: 'T1', id: 'F2', state: 'parked' },
    { kind: 'ruling.made', ruling: { subject: 'T1', finding: 'F2', what: 'parked', why: 'Small input', by: 'person' } },
    { kind: 'task.done', subject: 'T1' },
    { kind: 'branch.moved', head: commit(2) },
    { kind: 'task.blocked', subject: 'T2', reason: 'No database' },
  );
  run.add({ type: 'run.ended', status: 'failed', reason: 'T2 is blocked' });
  return run;
}

describe('a finished run', () => {
  test('says what was done, what was doubted and what it cost', () => {
    expect(modelOf(finishedPipeline()).figures.map(({ value, note }) => `${value} | ${note}`)).toEqual([
      '1 of 2 tasks | Last check passed · 1 fix round',
      '4 points | 1 blocked · 1 parked · 1 deferred · 1 other · 1 finding fixed',
      '$1.75 | 20.1k tokens · 3 agent calls',
    ]);
  });

  test('lists its doubts with the gravest first, and none that was fixed', () => {
    expect(modelOf(finishedPipeline()).doubts.map(({ name, facts }) => [name, ...facts].join(' | '))).toEqual([
      'T2 | Blocked',
      'T1 | Flaky',
      'T1 F2 | Important | Dismissed',
      'T1 F1 | Minor | Deferred',
    ]);
  });

  test("counts an implementer's own concerns among them", () => {
    const run = finishedPipeline();
    const report = reportText({
      status: 'DONE_WITH_CONCERNS',
      summary: 'Done.',
      concerns: ['Slow\non disks', 'No test'],
    });
    run.record({ kind: 'task.done', subject: 'T1', report });
    const concerns = modelOf(run).doubts.filter(({ mark }) => mark.label === 'Concern');
    expect(concerns.map(({ text }) => text)).toEqual(['Slow on disks', 'No test']);
  });

  test('shows each round with its check, its verdict and what became of its findings', () => {
    const rounds = modelOf(finishedPipeline()).work[0]?.rounds.map(({ title, steps, findings }) => [
      title,
      ...steps.map(({ mark }) => mark.label),
      ...findings.map(({ id, severity, state }) => `${id} ${severity.label} ${state.label}`),
    ]);
    expect(rounds).toEqual([
      [
        'First version',
        'Passed on a second try',
        'Reviewer: does not do what was asked',
        'F3 Critical Addressed in round 1',
        'F2 Important Dismissed',
        'F1 Minor Deferred',
      ],
      ['Fix round 1', 'Passed'],
    ]);
  });

  test('has costs by role and by task that add up to the same total', () => {
    const tables = modelOf(finishedPipeline()).costs.map(({ rows, total }) =>
      [...rows, total].map(({ name, cost }) => `${name} ${cost}`),
    );
    expect(tables).toEqual([
      ['Implementer $1.00', 'Planner $0.50', 'Fixer $0.25', 'Total $1.75'],
      ['T1 $1.25', 'The run as a whole $0.50', 'Total $1.75'],
    ]);
  });

  test('never passes off an unreported cost as nothing, or untested work as tested', () => {
    const run = madeUpRun('unit', { estimatedCost: true });
    run.state.settings.check = undefined;
    run.call('agent', '', 1);
    run.record({ kind: 'branch.moved', head: commit(1) });
    const { figures, costs, doubts } = modelOf(run);
    expect(figures[2]).toMatchObject({ label: 'Estimated cost', value: 'Cost not reported' });
    expect(costs[0]?.total.cost).toBe('Not reported');
    expect(doubts[0]?.text).toContain('the result is untested');
  });
});

test('a working agent shows what it does and how long it has been silent, until its runner dies', () => {
  const run = madeUpRun('pipeline');
  run.plan('plan.approved', planText(['']));
  run.record({ kind: 'task.started', subject: 'T1', base: commit(0) });
  run.start('implementer', 'T1');
  const activity = { 'T1 implementer': { doing: 'Read a.js', at: run.now() + 5000 } };
  run.wait(65);
  expect(modelOf(run, { activity }).working).toMatchObject([{ doing: 'Read a.js', time: '1m 5s · silent for 1m 0s' }]);
  const dead = modelOf({ ...run, state: asInterrupted(run.state) });
  expect([dead.working, dead.graph[0]?.mark.label, dead.header.actions[0]?.label]).toEqual([
    [],
    'Interrupted',
    'Resume',
  ]);
});

test('a plan that was edited is the one that is drawn and asked about', () => {
  const run = madeUpRun('pipeline');
  run.plan('plan.proposed', planText(['']));
  const choices = [
    { id: 'approve', label: 'Approve' },
    { id: 'send-back', label: 'Send Back', asks: 'Why?' },
  ];
  run.add({
    type: 'question.asked',
    question: { id: 'Q1', kind: 'plan', subject: '', text: 'Approve?', choices, file: 'plan.md' },
  });
  const edited = (text: string) => modelOf(run, { edited: { text, asked: false, ...readPlan(text, 'plan.md') } });
  const longer = edited(planText(['', 'T1']).replace('npm test', 'make all'));
  expect(longer.graph.map(({ id }) => id)).toEqual(['T1', 'T2']);
  expect(longer.notices[0]?.detail).toContain('make all');
  expect(longer.notices[0]?.actions.map(({ label }) => label)).toEqual(['Approve', 'Edit', 'Send Back…']);
  expect(edited(planText(['T9'])).notices[0]?.detail).toMatch(/^Line \d+: .*T9/);
});

test('the timeline leaves out a night of waiting, and gives overlapping calls a row each', () => {
  const run = madeUpRun('pipeline');
  const explorers = [run.start('explorer'), run.start('explorer')];
  run.wait(10);
  for (const call of explorers) run.end(call);
  run.wait(8 * 3600);
  run.call('implementer', 'T1', 20);
  const { axis, lanes } = modelOf(run);
  expect(axis).toMatchObject({ length: 30_000, gaps: [{ at: 10_000, label: 'Nothing ran for 8h 0m' }] });
  expect(
    lanes.map(({ name, bars }) => [name, ...bars.map(({ row, start, end }) => `${row}: ${start}-${end}`)]),
  ).toEqual([
    ['Planning', '0: 0-10000', '1: 0-10000'],
    ['T1', '0: 10000-30000'],
  ]);
});

test("a scheduler's queue leads to each task's run, and a blocked task is a doubt", () => {
  const run = madeUpRun('legacy');
  const id = '20260220-120001-beef';
  run.record({ kind: 'queue.changed', task: 'TASK_1', title: 'One', run: id, status: 'running' });
  run.wait(9);
  run.record({ kind: 'queue.changed', task: 'TASK_1', title: 'One', run: id, status: 'blocked', reason: 'Red' });
  const { queue, doubts, lanes, figures } = modelOf(run);
  expect(queue).toMatchObject([{ name: 'TASK_1', facts: ['Blocked'], request: { type: 'openRun', id } }]);
  expect([doubts[0]?.text, lanes[0]?.bars[0]?.end, figures[0]?.value]).toEqual(['Red', 9000, '0 of 1 task']);
});

describe('what is sent to the webview', () => {
  test('is only what changed, even in a plan of 200 tasks, and rebuilds the model', () => {
    const run = madeUpRun('pipeline');
    run.plan('plan.approved', planText(Array.from({ length: 200 }, (_, at) => (at > 4 ? `T${at - 4}` : ''))));
    for (let task = 1; task <= 150; task++) run.call('implementer', `T${task}`, 1, 0.1);
    const before = modelOf(run);
    expect(changesBetween(before, modelOf(run))).toEqual([]);

    run.record({ kind: 'task.started', subject: 'T151', base: commit(0) });
    run.start('implementer', 'T151');
    run.wait(1);
    const after = modelOf(run);
    const changes = changesBetween(before, after).filter(({ key }) => key !== 'costs');
    expect(JSON.stringify(changes).length).toBeLessThan(3000);
    const rebuilt = withChanges(before, JSON.parse(JSON.stringify(changesBetween(before, after))));
    expect(rebuilt).toEqual(after);
    expect(rebuilt.work[0]).toBe(before.work[0]);
    expect(withChanges(after, changesBetween(after, before))).toEqual(before);
  });

  test('does not change when the state that it was made from does', () => {
    const run = finishedPipeline();
    const model = modelOf(run);
    const copy = structuredClone(model);
    run.record(
      { kind: 'finding.settled', subject: 'T1', id: 'F1', state: 'addressed' },
      { kind: 'task.reopened', subject: 'T2' },
    );
    expect(model).toEqual(copy);
  });
});

test.each([
  null,
  'land',
  { type: 'workbench.action.quit' },
  { type: 'answer', question: 'Q1' },
  { type: 'review', round: -1 },
  { type: 'openRun', id: '../other' },
])('the message %j from the webview is ignored', (message) => {
  expect(requestIn(message)).toBeUndefined();
});

test('a request keeps only its own fields', () => {
  expect(requestIn({ type: 'edit', question: 'Q1', file: 'other.md' })).toEqual({ type: 'edit', question: 'Q1' });
});
