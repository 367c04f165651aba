import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { DONE, GOOD_ROLES, planOf } from '../support/roles';

test('a plan in prose goes to the planner as the design, and its tasks run', async () => {
  const p = await pipelineProject({ T1: {} });
  p.write({ 'design.md': '# Cache the tides\n\nKeep each answer for an hour.\n' });
  const checked = await p.muster('plan', 'check', 'design.md');
  expect([checked.code, checked.text]).toEqual([0, expect.stringContaining('the planner gets it as the design')]);
  const { code, json } = await p.muster('run', '--plan', 'design.md', '--yes', '--json');
  expect([code, json.tasks]).toMatchObject([0, [{ id: 'T1', status: 'done' }]]);
  expect(p.calls[0].prompt).toMatch(/You turn a goal into a plan.*Carry out this design.*for an hour/s);
});

test('the tasks of a checklist are told where its design is', async () => {
  const p = await pipelineProject({});
  p.write({ 'specs/tides/tasks.md': '- [ ] 1. Add T1.txt\n', 'specs/tides/design.md': 'Small.\n' });
  const { code } = await p.muster('run', '--plan', 'specs/tides/tasks.md', '--dirty', 'include', '--yes');
  expect([code, p.calls[0].prompt]).toEqual([0, expect.stringContaining('design are in specs/tides/design.md.')]);
});

test('a plan that has landed and gained a task runs only what the branch lacks, and says so', async () => {
  const implementer = async (call) => {
    await call.write(`${call.subject}.txt`, `${p.calls.length}\n`);
    return DONE;
  };
  const p = await pipelineProject({ T1: {}, T2: {} }, { implementer });
  const before = p.git('rev-parse', 'HEAD');
  const dryRun = () => p.muster('run', '--plan', 'plan.md', '--dry-run');
  const leftOut = async () => /landed (?:it|them): (.*?)\. /.exec((await dryRun()).text)?.[1];
  await p.runPlan();
  expect(await leftOut()).toBeUndefined();
  expect((await p.muster('land', '--squash')).code).toBe(0);
  expect(await p.runPlan()).toMatchObject({
    code: 2,
    text: expect.stringContaining('Every task of plan.md has landed'),
  });

  const grown = planOf({ T1: {}, T2: {}, T3: { depends: 'T2' } });
  p.write({ 'plan.md': grown });
  const paid = p.calls.length;
  const { code, json, text } = await p.runPlan();
  expect([code, json.tasks, p.read('plan.md')]).toMatchObject([0, [{ id: 'T3', status: 'done' }], grown]);
  expect(text).toContain('has landed them: T1, T2. That leaves 1 task: T3.');
  expect(p.calls.slice(paid).filter(({ subject }) => subject && subject !== 'T3')).toEqual([]);
  expect(p.report('plan.md')).toContain('### [x] T2');

  p.write({ 'plan.md': planOf({ T1: {}, T2: { accept: 'T2.txt says more' } }) });
  expect(await leftOut()).toBe('T1');
  p.git('checkout', '-q', '-b', 'older', before);
  expect(await leftOut()).toBeUndefined();
  p.git('checkout', '-q', 'main');
  p.git('reset', '-q', '--hard', before);
  expect(await dryRun()).toMatchObject({ code: 0, text: expect.not.stringContaining('has landed') });
});

test('of a run that landed in part, the tasks that were blocked or finished later run again', async () => {
  let stuck = true;
  const implementer = (call) =>
    stuck && call.subject === 'T2' ? { status: 'BLOCKED', summary: 'No idea.' } : GOOD_ROLES.implementer(call);
  const p = await pipelineProject({ T1: {}, T2: { depends: 'T1' } }, { implementer });
  expect((await p.runPlan()).code).toBe(1);
  expect((await p.muster('land')).code).toBe(0);
  const dryRun = async () => (await p.muster('run', '--plan', 'plan.md', '--dry-run')).text;
  expect(await dryRun()).toContain('has landed it: T1. That leaves 1 task: T2.');
  stuck = false;
  expect((await p.muster('resume')).code).toBe(0);
  expect(await dryRun()).toContain('has landed it: T1. That leaves 1 task: T2.');
});
