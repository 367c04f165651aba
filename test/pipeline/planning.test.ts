import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startRun } from '../../src/core/control/start';
import { openQuestions } from '../../src/core/journal/state';
import { pipelineProject } from '../support/pipeline';
import { until } from '../support/project';
import { CLEAN, DONE, finding, findingsIn, GOOD_ROLES, inTurn, objecting, planOf } from '../support/roles';

const ONE = { T1: {} };
const CYCLE = { T1: { depends: 'T2' }, T2: { depends: 'T1' } };
const statuses = (json) => json.tasks.map(({ id, status }) => `${id} ${status}`);

describe('planning', () => {
  test('up to five questions go to explorers at once, and their answers to the planner’s conversation', async () => {
    const questions = [...'abcdefg'].map((letter) => `Where is ${letter}?`);
    const p = await pipelineProject(ONE, {
      planner: inTurn({ questions }, { plan: planOf(ONE) }),
      explorer: async (call) => (await until(() => p.calls.length >= 6)) && GOOD_ROLES.explorer(call),
    });
    expect((await p.runGoal('--yes')).code).toBe(0);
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
    const p = await pipelineProject(ONE, { planner: inTurn({ plan: planOf(CYCLE) }, { plan: planOf(ONE) }) });
    expect((await p.runGoal('--yes')).code).toBe(0);
    expect(p.cast().slice(0, 3)).toEqual(['planner', 'planner', 'plan-reviewer']);
    expect(p.calls[1].prompt).toMatch(/Line \d+: .*T1/);
  });

  test('a plan that cannot run after two corrections fails the run', async () => {
    const p = await pipelineProject(CYCLE);
    expect((await p.runGoal('--yes')).code).toBe(1);
    expect(p.cast()).toEqual(Array(3).fill('planner'));
  });

  test('the plan reviewer’s objections go back twice, and are then shown to the person', async () => {
    const p = await pipelineProject(ONE, { 'plan-reviewer': () => ({ problems: ['T1 is too large'] }) });
    const { code, json } = await p.runGoal();
    expect(p.cast()).toEqual(Array(3).fill(['planner', 'plan-reviewer']).flat());
    expect([code, json.questions[0].detail]).toEqual([3, expect.stringContaining('T1 is too large')]);
  });

  test('a plan is not paid for again when only its reviewer failed', async () => {
    const p = await pipelineProject(ONE, { 'plan-reviewer': inTurn('', '', { problems: [] }) });
    expect((await p.runGoal('--yes')).code).toBe(1);
    expect((await p.muster('resume')).code).toBe(0);
    expect(p.cast().filter((call) => call === 'planner')).toHaveLength(1);
  });

  test('what a planner writes past 20 tasks is left out as a ruling', async () => {
    const tasks = Object.fromEntries(
      Array.from({ length: 22 }, (_, index) => [`T${index + 1}`, index === 0 ? { depends: 'T22' } : {}]),
    );
    const p = await pipelineProject(tasks);
    expect((await p.runGoal()).code).toBe(3);
    expect(p.state().plan.plan.tasks).toHaveLength(20);
    expect(p.report('summary.md')).toContain('left for another run: T1 (Make T1), T22 (Make T22)');
  });

  test('a plan of the user’s that cannot run is refused at its lines, before any agent is paid', async () => {
    const p = await pipelineProject({ T1: { depends: 'T9' }, T2: { writable: '../up' } });
    const { code, text } = await p.runPlan();
    expect([code, p.calls]).toEqual([2, []]);
    expect(text).toMatch(/plan\.md:10: .*T9.*plan\.md:15: .*\.\.\/up/s);
  });
});

describe('approval', () => {
  test('with no one to ask the run pauses and shows the commands, and resume --yes goes on', async () => {
    const p = await pipelineProject(ONE, {}, { config: { check: 'echo all' } });
    const { code, json } = await p.runGoal();
    expect([code, json.status]).toEqual([3, 'paused']);
    expect(json.questions[0].detail).toMatch(/test -f T1\.txt.*echo all/s);
    const resumed = await p.muster('resume', '--yes', '--json');
    expect([resumed.code, resumed.json.questions]).toEqual([0, []]);
    expect(p.cast()).toEqual(['planner', 'plan-reviewer', 'implementer T1', 'reviewer T1']);
  });

  test('a plan that is made anew leaves no old question open', async () => {
    const p = await pipelineProject(ONE);
    await p.runGoal();
    expect((await p.muster('resume', '--replan', '--json')).json.questions.map(({ id }) => id)).toEqual(['Q2']);
  });

  test('an answer that was given beats resume --yes', async () => {
    const p = await pipelineProject(ONE);
    await p.muster('answer', (await p.runGoal()).json.id, 'Q1', 'cancel');
    expect([(await p.muster('resume', '--yes')).code, p.cast()]).toEqual([1, ['planner', 'plan-reviewer']]);
  });

  test('an edited plan is checked again, and is what runs', async () => {
    const p = await pipelineProject(ONE);
    const { file } = (await p.runGoal()).json.questions[0];
    writeFileSync(file, planOf(CYCLE));
    const refused = await p.muster('resume', '--yes', '--json');
    expect([refused.code, refused.json.questions[0].detail]).toEqual([3, expect.stringMatching(/Line \d+/)]);
    writeFileSync(file, `\uFEFF${planOf({ T7: {} }).replaceAll('\n', '\r\n')}`);
    expect(statuses((await p.muster('resume', '--yes', '--json')).json)).toEqual(['T7 done']);
  });

  test('a person who is there sends the plan back with words, and then rejects it', async () => {
    const p = await pipelineProject(ONE);
    const id = await startRun(
      p.project,
      { skill: 'ship', task: 'Make it so' },
      { ...p.host, person: { choose: async () => 'skip' } },
    );
    await until(() => p.state().status === 'waiting');
    await p.muster('answer', id, 'Q1', 'send-back', 'Use two tasks');
    await until(() => openQuestions(p.state())[0]?.id === 'Q2');
    await p.muster('answer', id, 'Q2', 'cancel');
    expect(await p.ended()).toMatchObject({ status: 'failed', reason: expect.stringContaining('rejected') });
    expect(p.cast()).toEqual(['planner', 'plan-reviewer', 'planner', 'plan-reviewer']);
    expect(p.calls[2].prompt).toContain('Use two tasks');
  });
});

describe('a base that is already red', () => {
  const red = { config: { check: 'echo old failure; test -f "$HOME/mended"' } };

  test('pauses the run before any work, and is checked again on resume', async () => {
    const p = await pipelineProject(ONE, {}, red);
    const { code, json } = await p.runPlan();
    expect([code, json.reason, p.calls]).toEqual([3, expect.stringContaining('already red'), []]);
    p.write({ '../home/mended': '' });
    expect((await p.muster('resume', '--json')).json).toMatchObject({ status: 'done', questions: [] });
  });

  test('costs no fix round when the person goes on', async () => {
    const p = await pipelineProject(ONE, {}, red);
    await p.muster('answer', (await p.runPlan()).json.id, 'Q1', 'continue');
    const { json } = await p.muster('resume', '--json');
    expect([json.status, json.result]).toEqual(['done', expect.stringContaining('red before the run')]);
    expect(p.cast()).toEqual(['implementer T1', 'reviewer T1']);
  });

  test('is judged by a corrected check only with --reload-settings', async () => {
    const p = await pipelineProject(ONE, {}, red);
    await p.runPlan();
    p.write({ '.formation/config.yaml': 'check: "true"\n' });
    expect((await p.muster('resume')).code).toBe(3);
    expect((await p.muster('resume', '--reload-settings', '--json')).json).toMatchObject({
      status: 'done',
      questions: [],
    });
  });

  test('is also found by a check that a resume has changed', async () => {
    const p = await pipelineProject({ T1: {}, T2: { depends: 'T1' } }, {}, { config: { check: 'true' } });
    await p.runPlan('--budget-usd', '0.02');
    p.write({ '.formation/config.yaml': 'check: "false"\n' });
    const { json } = await p.muster('resume', '--reload-settings', '--budget-usd', '1', '--json');
    expect([json.questions.map(({ kind }) => kind), p.calls.length]).toEqual([['red-base'], 2]);
  });
});

describe('replanning', () => {
  const stuck = { status: 'BLOCKED', summary: 'No such API' };
  const except =
    (...ids) =>
    (call) =>
      ids.includes(call.subject) ? stuck : GOOD_ROLES.implementer(call);
  const first = { T1: {}, T2: {}, T3: { depends: 'T2' } };

  test('keeps finished tasks, supersedes the rest, and gives a reused id a new one', async () => {
    const second = planOf({ T2: { depends: 'T1', writable: 'T4.txt', verify: 'test -f T4.txt' } });
    const p = await pipelineProject(first, {
      planner: inTurn({ plan: planOf(first) }, { plan: second }),
      implementer: except('T2'),
    });
    const { code, json } = await p.runGoal('--yes');
    expect([code, statuses(json)]).toEqual([0, ['T1 done', 'T2 superseded', 'T3 superseded', 'T4 done']]);
    expect(p.calls.findLast(({ role }) => role === 'planner').prompt).toContain('No such API');
    expect(p.report('progress.md')).toMatch(/^replan round 1\/3$/m);
  });

  test('has three rounds at most', async () => {
    const p = await pipelineProject(ONE, { implementer: () => stuck });
    expect(statuses((await p.runGoal('--yes')).json)).toEqual([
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
    const p = await pipelineProject(ONE, {
      planner: inTurn({ plan: planOf(ONE) }, { plan: planOf({ T2: keys }) }),
      implementer: async (call) => (call.subject === 'T1' ? stuck : (await call.write('T1.txt', 'x')) && DONE),
    });
    await p.muster('answer', (await p.runGoal()).json.id, 'Q1', 'approve');
    expect((await p.muster('resume')).code).toBe(exit);
  });

  test('leaves a plan of the user’s alone until resume --replan', async () => {
    const p = await pipelineProject(first, {
      planner: () => ({ plan: planOf({ T9: {} }) }),
      implementer: except('T2'),
    });
    expect((await p.runPlan()).code).toBe(1);
    expect(p.cast()).not.toContain('planner');
    expect(statuses((await p.muster('resume', '--replan', '--json')).json)).toEqual([
      'T1 done',
      'T2 superseded',
      'T3 superseded',
      'T9 done',
    ]);
  });
});

describe('the final review', () => {
  const TWO = { T1: {}, T2: {} };
  const unfixed = () => ({ verdicts: [], findings: [] });

  test('reads the whole branch with what was deferred, and its fix is tested, re-reviewed and merged', async () => {
    const p = await pipelineProject(TWO, {
      reviewer: ({ subject }) => (subject === 'T2' ? objecting(finding('A nit', { severity: 'minor' })) : CLEAN),
      'final-reviewer': () => objecting(finding('They do not fit')),
    });
    expect((await p.runGoal('--yes')).code).toBe(0);
    expect(p.cast().slice(-3)).toEqual(['final-reviewer', 'fixer', 're-reviewer']);
    expect(p.calls.at(-3).prompt).toMatch(/Make it so.*A nit.*\+T1.*\+T2/s);
    expect(p.shown('T1.txt')).toMatch('fixed');
  });

  test.each([
    ['park', 0],
    ['stop', 1],
  ])('gives what one fix leaves open to the judge, who may %s it', async (decision, exit) => {
    const p = await pipelineProject(TWO, {
      'final-reviewer': () => objecting(finding('They do not fit')),
      're-reviewer': unfixed,
      judge: () => ({ rulings: [{ id: 'F1', decision, why: 'because' }] }),
    });
    expect((await p.runPlan()).code).toBe(exit);
    expect(p.cast().slice(-4)).toEqual(['final-reviewer', 'fixer', 're-reviewer', 'judge']);
  });

  test('merges the fix that passed, and keeps the other finding open, so a resume does not pass without it', async () => {
    const p = await pipelineProject(TWO, {
      'final-reviewer': () => objecting(finding('They do not fit'), finding('Nor do these')),
      're-reviewer': inTurn({ verdicts: [{ id: 'F1', addressed: true }], findings: [] }, GOOD_ROLES['re-reviewer']),
      judge: () => ({ rulings: [{ id: 'F2', decision: 'stop', why: 'because' }] }),
    });
    expect((await p.runPlan()).json).toMatchObject({
      status: 'failed',
      findings: [{ state: 'addressed' }, { state: 'open' }],
    });
    expect([(await p.muster('resume')).code, p.cast().slice(-3)]).toEqual([0, ['judge', 'fixer', 're-reviewer']]);
    expect(findingsIn(p.calls.at(-2).prompt)).toEqual(['F2']);
  });

  test('is never taken as passed when there is no verdict, and resume asks again', async () => {
    const p = await pipelineProject(TWO, { 'final-reviewer': inTurn('', '', CLEAN) });
    expect((await p.runPlan('--land')).json).toMatchObject({ status: 'failed', landed: null });
    expect((await p.muster('resume', '--json')).json).toMatchObject({ status: 'done', landed: { form: 'merge' } });
  });
});
