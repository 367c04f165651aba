import { describe, expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { until } from '../support/project';
import { byTask, DONE, GOOD_ROLES, inTurn, planOf } from '../support/roles';

const ONE = { T1: {} };
const CYCLE = { T1: { depends: 'T2' }, T2: { depends: 'T1' } };
const statuses = (json) => json.tasks.map(({ id, status }) => `${id} ${status}`);

describe('planning', () => {
  test('up to five questions go to explorers at once, and their answers to the planner’s conversation', async () => {
    const questions = [...'abcdefg'].map((letter) => `Where is ${letter}?`);
    const p = memoryPipeline(ONE, {
      planner: inTurn({ questions }, { plan: planOf(ONE) }),
      explorer: async (call) => (await until(() => p.calls.length >= 6)) && GOOD_ROLES.explorer(call),
    });
    expect((await p.runGoal({ yes: true })).code).toBe(0);
    expect(p.cast()).toEqual([
      'planner',
      ...Array(5).fill('explorer'),
      'planner',
      'plan-reviewer',
      'implementer T1',
      'reviewer T1',
    ]);
    expect(p.calls[6]).toMatchObject({ resumed: true, prompt: expect.stringMatching(/Where is e\?.*README\.md:1/s) });
    expect(p.report('plan.md')).toBe(planOf(ONE));
  });

  test('what code finds goes back to the planner, and no plan reviewer is paid for it', async () => {
    const p = memoryPipeline(ONE, { planner: inTurn({ plan: planOf(CYCLE) }, { plan: planOf(ONE) }) });
    expect((await p.runGoal({ yes: true })).code).toBe(0);
    expect(p.cast().slice(0, 3)).toEqual(['planner', 'planner', 'plan-reviewer']);
    expect(p.calls[1].prompt).toMatch(/Line \d+: .*T1/);
  });

  test('a plan that cannot run after two corrections fails the run', async () => {
    const p = memoryPipeline(CYCLE);
    expect((await p.runGoal({ yes: true })).code).toBe(1);
    expect(p.cast()).toEqual(Array(3).fill('planner'));
  });

  test('the plan reviewer’s objections go back twice, and are then shown to the person', async () => {
    const p = memoryPipeline(ONE, { 'plan-reviewer': () => ({ problems: ['T1 is too large'] }) });
    const { code, json } = await p.runGoal();
    expect(p.cast()).toEqual(Array(3).fill(['planner', 'plan-reviewer']).flat());
    expect([code, json.questions[0].detail]).toEqual([3, expect.stringContaining('T1 is too large')]);
  });

  test('a plan is not paid for again when only its reviewer failed', async () => {
    const p = memoryPipeline(ONE, { 'plan-reviewer': inTurn('', '', { problems: [] }) });
    expect((await p.runGoal({ yes: true })).code).toBe(1);
    expect((await p.resume()).code).toBe(0);
    expect(p.cast().filter((call) => call === 'planner')).toHaveLength(1);
  });

  test('what a planner writes past 20 tasks is left out as a ruling', async () => {
    const tasks = Object.fromEntries(
      Array.from({ length: 22 }, (_, index) => [`T${index + 1}`, index === 0 ? { depends: 'T22' } : {}]),
    );
    const p = memoryPipeline(tasks);
    expect((await p.runGoal()).code).toBe(3);
    expect(p.state().plan.plan.tasks).toHaveLength(20);
    expect(p.report('summary.md')).toContain('left for another run: T1 (Make T1), T22 (Make T22)');
  });
});

describe('approval', () => {
  test('with no one to ask the run pauses and shows the commands, and resume --yes goes on', async () => {
    const p = memoryPipeline(ONE, {}, { config: { check: 'echo all' }, commands: { 'echo all': () => true } });
    const { code, json } = await p.runGoal();
    expect([code, json.status]).toEqual([3, 'paused']);
    expect(json.questions[0].detail).toMatch(/test -f T1\.txt.*echo all/s);
    const resumed = await p.resume({ yes: true });
    expect([resumed.code, resumed.json.questions]).toEqual([0, []]);
    expect(p.cast()).toEqual(['planner', 'plan-reviewer', 'implementer T1', 'reviewer T1']);
  });

  test('an answer that was given beats resume --yes', async () => {
    const p = memoryPipeline(ONE);
    await p.runGoal();
    p.answer('Q1', 'cancel');
    expect([(await p.resume({ yes: true })).code, p.cast()]).toEqual([1, ['planner', 'plan-reviewer']]);
  });

  test('an edited plan is checked again, and is what runs', async () => {
    const p = memoryPipeline(ONE);
    await p.runGoal();
    p.reports.set('plan.md', planOf(CYCLE));
    const refused = await p.resume({ yes: true });
    expect([refused.code, refused.json.questions[0].detail]).toEqual([3, expect.stringMatching(/Line \d+/)]);
    p.reports.set('plan.md', planOf({ T7: {} }));
    expect(statuses((await p.resume({ yes: true })).json)).toEqual(['T7 done']);
  });

  test('a person who is there sends the plan back with words, and then rejects it', async () => {
    const p = memoryPipeline(ONE);
    await p.runGoal({ person: inTurn({ choice: 'send-back', text: 'Use two tasks' }, 'cancel') });
    expect(p.state()).toMatchObject({ status: 'failed', reason: expect.stringContaining('rejected') });
    expect(p.cast()).toEqual(['planner', 'plan-reviewer', 'planner', 'plan-reviewer']);
    expect(p.calls[2].prompt).toContain('Use two tasks');
  });
});

describe('a base that is already red', () => {
  test('pauses the run before any work, and is checked again on resume', async () => {
    const p = memoryPipeline(ONE, {}, { config: { check: 'all' }, commands: { all: inTurn('old failure', true) } });
    const { code, json } = await p.runPlan();
    expect([code, json.reason, p.calls]).toEqual([3, expect.stringContaining('already red'), []]);
    expect((await p.resume()).json).toMatchObject({ status: 'done', questions: [] });
  });

  test('costs no fix round when the person goes on', async () => {
    const p = memoryPipeline(ONE, {}, { config: { check: 'false' } });
    await p.runPlan();
    p.answer('Q1', 'continue');
    const { json } = await p.resume();
    expect([json.status, json.result]).toEqual(['done', expect.stringContaining('red before the run')]);
    expect(p.cast()).toEqual(['implementer T1', 'reviewer T1']);
  });

  test('is also found by a check that a resume has changed', async () => {
    const p = memoryPipeline({ T1: {}, T2: { depends: 'T1' } }, {}, { config: { check: 'true' } });
    await p.runPlan({ limits: { budgetUsd: 0.02 } });
    const { json } = await p.resume({ settings: { check: 'false' }, limits: { budgetUsd: 1 } });
    expect([json.questions.map(({ kind }) => kind), p.calls.length]).toEqual([['red-base'], 2]);
  });
});

describe('replanning', () => {
  const stuck = { status: 'BLOCKED', summary: 'No such API' };
  const stuckInT2 = byTask({ T2: () => stuck });
  const first = { T1: {}, T2: {}, T3: { depends: 'T2' } };

  test('keeps finished tasks, supersedes the rest, and gives a reused id a new one', async () => {
    const second = planOf({ T2: { depends: 'T1', writable: 'T4.txt', verify: 'test -f T4.txt' } });
    const p = memoryPipeline(first, {
      planner: inTurn({ plan: planOf(first) }, { plan: second }),
      implementer: stuckInT2,
    });
    const { code, json } = await p.runGoal({ yes: true });
    expect([code, statuses(json)]).toEqual([0, ['T1 done', 'T2 superseded', 'T3 superseded', 'T4 done']]);
    expect(p.calls.findLast(({ role }) => role === 'planner').prompt).toContain('No such API');
    expect(p.report('progress.md')).toMatch(/^replan round 1\/3$/m);
  });

  test('has three rounds at most', async () => {
    const p = memoryPipeline(ONE, { implementer: () => stuck });
    expect(statuses((await p.runGoal({ yes: true })).json)).toEqual([
      'T1 superseded',
      'T2 superseded',
      'T3 superseded',
      'T4 blocked',
    ]);
  });

  test.each([
    ['the same command and scope', { writable: 'T1.txt', verify: 'test -f T1.txt' }, 0],
    ['a new command', { writable: 'T1.txt', verify: 'curl example.invalid' }, 3],
    ['a wider scope', { writable: '*.txt', verify: 'test -f T1.txt' }, 3],
  ])('with %s asks for approval only if it must', async (_, keys, exit) => {
    const p = memoryPipeline(ONE, {
      planner: inTurn({ plan: planOf(ONE) }, { plan: planOf({ T2: keys }) }),
      implementer: async (call) => (call.subject === 'T1' ? stuck : (await call.write('T1.txt', 'x')) && DONE),
    });
    await p.runGoal();
    p.answer('Q1', 'approve');
    expect((await p.resume()).code).toBe(exit);
  });

  test('leaves a plan of the user’s alone until resume --replan', async () => {
    const p = memoryPipeline(first, {
      planner: () => ({ plan: planOf({ T9: {} }) }),
      implementer: stuckInT2,
    });
    expect((await p.runPlan()).code).toBe(1);
    expect(p.cast()).not.toContain('planner');
    expect(statuses((await p.resume({ replan: true })).json)).toEqual([
      'T1 done',
      'T2 superseded',
      'T3 superseded',
      'T9 done',
    ]);
  });
});
