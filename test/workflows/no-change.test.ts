import { describe, expect, test } from 'vitest';
import { claimsNoChange } from '../../src/core/prompts/no-change';
import { memoryScheduler } from '../memory/backlog';
import { memoryPipeline, memoryProject } from '../memory/project';
import { byTask, CLEAN, DONE, finding, GOOD_ROLES, inTurn, promptOf } from '../support/roles';
import { byMember, memorySquad, ownFile, SCOPED, writing } from './formation';

const CLAIM = { status: 'DONE_WITHOUT_CHANGE', summary: 'The suite passes: 12 tests.' };
const SHOWN = '## No change needed\n\nREADME.md:1 already says so.';
const SORRY = 'Sorry, I could not reach the service';
const UNMET = { spec: 'unmet', summary: 'It is not there.', findings: [finding('The flag is missing')] };
const GREEN = { verify: 'true' };
const CHECKED = { config: { check: 'true' } };
const TASK = { backlogId: 'TASK_1' };
const open = (p) => p.state().findings.filter(({ state }) => state === 'open');

describe('a pipeline task that changes nothing', () => {
  test('is done when its test is green and a reviewer agrees, and its dependants go on', async () => {
    const tasks = { T1: {}, T2: { ...GREEN, depends: 'T1' }, T3: { depends: 'T2' } };
    const p = memoryPipeline(tasks, { implementer: byTask({ T2: () => CLAIM }) }, CHECKED);
    const { code, json } = await p.runPlan();
    expect([code, json.result]).toEqual([0, '3 of 3 tasks done (T2 needed no change); the check is green']);
    const [implementer, reviewer, ...others] = p.calls.filter(({ subject }) => subject === 'T2');
    expect([reviewer.role, others, p.changed()]).toEqual(['reviewer', [], ['T1.txt', 'T3.txt']]);
    expect(implementer.prompt).toContain('- DONE_WITHOUT_CHANGE: ');
    expect(reviewer.prompt).toMatch(/You judge a claim that a task needs no change.*12 tests.*`true` passed/s);
    expect(reviewer.prompt).not.toContain('The Diff');
    expect([p.report('progress.md'), p.report('summary.md')]).toEqual([
      expect.stringContaining('complete (no change needed)'),
      expect.stringContaining('2 of 2 tasks proven'),
    ]);
  });

  test('is not done on a green test and a bare DONE, and is told how to show it', async () => {
    const p = memoryPipeline({ T1: GREEN }, { implementer: () => DONE }, CHECKED);
    expect((await p.runPlan()).json.tasks[0].status).toBe('blocked');
    expect(p.cast()).toEqual(['implementer T1', 'implementer T1']);
    expect(p.calls[1].prompt).toMatch(/Second Attempt.*reply DONE_WITHOUT_CHANGE with the evidence/s);
  });

  test.each([
    ['agrees', CLEAN, 'done'],
    ['disagrees', UNMET, 'blocked'],
  ])('and names no file is judged on a bare DONE, by a reviewer who %s', async (_, verdict, status) => {
    const plan = '# Tasks\n\n- [ ] T001 Write the notes in T001.txt\n- [ ] T002 Verify that the whole suite passes\n';
    const roles = {
      implementer: byTask({ T002: () => DONE }),
      reviewer: inTurn(CLEAN, verdict),
    };
    const p = memoryProject({ ...CHECKED, agent: { ...GOOD_ROLES, ...roles, fixer: () => DONE } });
    const { json } = await p.run({ skill: 'ship', plan, yes: true });
    expect(json.tasks.map((task) => task.status)).toEqual(['done', status]);
    expect(p.cast().slice(2, 4)).toEqual(['implementer T002', 'reviewer T002']);
  });

  test('goes to a fixer when its test is red', async () => {
    const p = memoryPipeline({ T1: {} }, { implementer: () => CLAIM });
    expect((await p.runPlan()).code).toBe(0);
    expect([p.cast(), p.changed()]).toEqual([['implementer T1', 'fixer T1', 'reviewer T1'], ['T1.txt']]);
  });

  test('goes to a fixer when the reviewer disagrees, and the fix gets a full review', async () => {
    const p = memoryPipeline({ T1: GREEN }, { implementer: () => CLAIM, reviewer: inTurn(UNMET, CLEAN) });
    expect((await p.runPlan()).json.result).toMatch(/^1 of 1 task done;/);
    expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'fixer T1', 'reviewer T1']);
    expect([promptOf(p, 'reviewer'), p.changed(), open(p)]).toEqual([
      expect.stringContaining('The Diff'),
      ['T1.txt'],
      [],
    ]);
  });

  test.each([false, true])(
    'is blocked if the fixer changes nothing either (planMandated: %s)',
    async (planMandated) => {
      const reviewer = inTurn({ ...UNMET, findings: [finding('The flag is missing', { planMandated })] }, CLEAN);
      const implementer = inTurn(CLAIM, GOOD_ROLES.implementer);
      const p = memoryPipeline({ T1: GREEN }, { implementer, reviewer, fixer: () => DONE });
      expect((await p.runPlan()).json.tasks[0].reason).toMatch(/a change is needed: The flag is missing/);
      expect((await p.resume()).code).toBe(0);
      expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'fixer T1', 'implementer T1', 'reviewer T1']);
      expect(open(p)).toEqual([]);
    },
  );

  test('shows the reviewer what its writer was refused', async () => {
    const p = memoryPipeline({ T1: GREEN }, { implementer: async (call) => !(await call.write('other', '')) && CLAIM });
    await p.runPlan();
    expect(promptOf(p, 'reviewer')).toMatch(/Muster refused these tool calls:\n- Write: .*other/);
  });
});

describe('a plan that changes nothing', () => {
  test('is done, and has nothing to land', async () => {
    const p = memoryPipeline({ T1: GREEN, T2: GREEN }, { implementer: () => CLAIM }, CHECKED);
    const { code, json } = await p.runPlan({ land: true });
    expect([code, json.result]).toEqual([0, '2 of 2 tasks done (T1, T2 needed no change); the check is green']);
    expect([p.changed(), p.state().jobs.length, p.repo.tip('main')]).toEqual([[], 1, p.state().spec.base]);
  });

  test.each([[{ T1: GREEN }], [{ T1: { readonly: true } }]])('is read against its backlog task: %o', async (tasks) => {
    const roles = { implementer: () => CLAIM, 'final-reviewer': () => UNMET, fixer: () => DONE };
    const p = memoryPipeline(tasks, roles, CHECKED);
    const { code, json } = await p.runPlan({ ...TASK, task: 'Add the flag' });
    expect([code, json.reason]).toEqual([1, expect.stringContaining('a change is needed: The flag is missing')]);
    expect(promptOf(p, 'final-reviewer')).toMatch(/You judge a claim.*Add the flag.*T1: Status: DONE.*`true` passed/s);
    expect((await p.resume()).code).toBe(1);
    expect(p.cast()).not.toContain('judge');
  });
});

describe('a unit on a backlog task that changes nothing', () => {
  const unit = (agent, reviewer = () => CLEAN, options = CHECKED) =>
    memoryProject({ agent: { agent, reviewer }, ...options });

  test('has not done it by saying sorry, and no reviewer is paid', async () => {
    const p = unit(() => SORRY);
    const { code, json } = await p.run(TASK);
    expect([code, json.reason, p.cast()]).toEqual([1, expect.stringMatching(/is not done.*Sorry/), ['agent']]);
    expect(p.calls[0].prompt).toContain('put the line "No change needed"');
  });

  test('has done it when it shows why, the check is green and a reviewer agrees', async () => {
    const p = unit(() => SHOWN);
    const { code, json } = await p.run(TASK);
    expect([code, json.result]).toEqual([0, 'No change is needed, and a reviewer agrees; the check is green']);
    expect(promptOf(p, 'reviewer')).toMatch(/You judge a claim.*Make it so.*README.md:1.*`true` passed/s);
  });

  test('may show it after a refused tool call, of which the reviewer is told', async () => {
    const p = unit(async (call) => !(await call.write('.git/config', '')) && SHOWN);
    expect((await p.run(TASK)).code).toBe(0);
    expect(promptOf(p, 'reviewer')).toContain('Muster refused these tool calls');
  });

  test('has not when the check is red', async () => {
    const p = unit(() => SHOWN, undefined, { config: { check: 'false' } });
    expect([(await p.run(TASK)).json.reason, p.cast()]).toEqual([expect.stringContaining('check is red'), ['agent']]);
  });

  test('has not when the reviewer disagrees, and a resume tells the agent why', async () => {
    const p = unit(inTurn(SHOWN, writing('flag.txt')), () => UNMET);
    expect((await p.run(TASK)).code).toBe(1);
    expect((await p.resume()).code).toBe(0);
    expect(promptOf(p, 'agent')).toContain('The flag is missing');
    expect([p.changed(), open(p)]).toEqual([['flag.txt'], []]);
  });

  test.each([
    ['a read-only skill', { ...TASK, skill: 'analyze' }],
    ['a task given in words', {}],
  ])('is not the rule for %s', async (_, request) => {
    const p = unit(() => 'Here is the answer.');
    expect([(await p.run(request)).code, p.cast()]).toEqual([0, ['agent']]);
    expect(p.calls[0].prompt).not.toContain('No change needed');
  });
});

describe('a team on a backlog task that changes nothing', () => {
  test('fails as a squad, and a resume gives the writers the task again', async () => {
    const member = byMember({ a: inTurn(SORRY, ownFile), b: () => SORRY });
    const p = memorySquad(SCOPED, { member }, CHECKED);
    expect((await p.launch(TASK)).json.reason).toContain('The task is not done');
    expect([(await p.resume()).code, p.changed()]).toEqual([0, ['a/new.txt']]);
  });

  test('is done as a squad when a reviewer agrees, unless a writer did not finish', async () => {
    const p = memorySquad(SCOPED, { member: () => SHOWN, reviewer: () => CLEAN }, CHECKED);
    expect((await p.launch(TASK)).json.result).toContain('a reviewer agrees');
    expect(p.last('member', 'a').prompt).toContain('put the line "No change needed"');
    const member = byMember({ a: () => SHOWN, b: (call) => call.fail({ message: 'API Error: 400' }) });
    expect((await memorySquad(SCOPED, { member }, CHECKED).launch(TASK)).json.reason).toContain('incomplete');
  });

  test('fails as a legion', async () => {
    const lead = () => {
      for (const { id, name } of p.state().members) p.record([{ kind: 'member.changed', id, name, status: 'running' }]);
      return SORRY;
    };
    const p = memoryProject({ agent: { lead } });
    expect((await p.run({ ...TASK, skill: 'forge' })).json.reason).toContain('The task is not done');
    expect(p.calls[0].prompt).toContain('put the line "No change needed"');
  });
});

test('a scheduler’s task that needs no change after unlanded work is done only once that lands', async () => {
  const p = memoryScheduler(3, { runs: { 1: () => ({}), 3: () => ({}) } });
  await p.run();
  expect(p.statuses()).toEqual(['done', 'awaiting-landing', 'awaiting-landing']);
  await p.land();
  expect(p.statuses()).toEqual(['done', 'done', 'done']);
});

test.each([
  ['No change needed', true],
  ['Outcome first.\r\n\r\n**No changes are needed.** See a.js:1', true],
  ['**Outcome:** no change needed: it is there', true],
  ['I cannot say "No change needed".', false],
  ['No change needed to the docs, but I could not write the code', false],
  [SORRY, false],
])('the report %j claims that no change is needed: %s', (report, claims) => {
  expect(claimsNoChange(report)).toBe(claims);
});
