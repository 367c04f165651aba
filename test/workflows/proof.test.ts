import { expect, test } from 'vitest';
import { pullRequestText } from '../../src/core/reports/pull-request-text';
import { summaryOf } from '../../src/core/reports/summary';
import { memoryPipeline, memoryProject } from '../memory/project';
import { byTask, CLEAN, finding, inTurn, objecting, promptOf, writing } from '../support/roles';

/** Each test file holds `true`, or words that some source must have. */
const suite = (files) => {
  const texts = (folder: string) => Object.keys(files).flatMap((path) => (path.startsWith(folder) ? files[path] : []));
  const sources = texts('src/').join(' ');
  const lacking = texts('test/').flatMap((text) => text.split(' ').filter((word) => !`true ${sources}`.includes(word)));
  return lacking.length === 0 || `not ok: ${lacking}`;
};
const TASK = { verify: 'suite', writable: 'src/, test/, package.json' };
const BITING = { 'src/a.js': 'apple', 'test/a.js': 'apple' };
const TOOTHLESS = { 'src/a.js': 'apple', 'test/a.js': 'true' };

const oneTask = (written, roles = {}, options = {}) =>
  memoryPipeline({ T1: TASK }, { implementer: writing(written), ...roles }, { commands: { suite }, ...options });
const proofs = ({ json }) => json.tasks.map(({ proof }) => proof);
const comment = (p, subject: string) => {
  const raised = {
    subject,
    severity: 'important',
    problem: 'Change it',
    commit: p.state().head,
    round: 0,
    by: 'person',
  };
  p.record([{ kind: 'finding.raised', finding: raised }], { kind: 'changes' });
  return p.resume();
};

test('a test that fails without the change proves its task, at no call and with no red in the run', async () => {
  const p = oneTask(BITING);
  const ended = await p.runPlan();
  expect([ended.code, proofs(ended), p.cast()]).toEqual([0, ['red-to-green'], ['implementer T1', 'reviewer T1']]);
  expect(promptOf(p, 'reviewer')).not.toContain('Without the Change');
  expect(p.report('progress.md')).toContain('T1: proven: the command fails without the change');
  expect(p.report('progress.md')).not.toMatch(/\bred\b/);
  expect(p.report('summary.md')).toContain('1 of 1 task proven.');
});

test('a test that holds only `true` is merged, and the reviewer, the person and a pull request are told', async () => {
  const p = oneTask(TOOTHLESS);
  expect((await p.runPlan()).json).toMatchObject({ status: 'done', tasks: [{ proof: 'always-green' }] });
  expect(promptOf(p, 'reviewer')).toContain(
    '`suite` also passes without the change of T1, on the base, with only these files applied: test/a.js.',
  );
  for (const textOf of [summaryOf, pullRequestText]) {
    expect(textOf(p.state())).toContain('0 of 1 task proven; always green: T1.');
  }
});

test('with no command the proof is none, and a task with no verify is proven by the check', async () => {
  const plan = '# Plan\n\n## Phase 1: Core\n\n- [ ] T001 Add an apple in src/a.js and test/a.js\n';
  const run = (config) => oneTask(BITING, {}, { config }).runPlan({ plan });
  expect(proofs(await run({}))).toEqual(['none']);
  expect(proofs(await run({ check: 'suite' }))).toEqual(['red-to-green']);
});

test('with proof: false nothing more is run, and nothing is claimed', async () => {
  const seen = [];
  const commands = { suite: (files) => seen.push(files['src/a.js']) > 0 };
  const p = oneTask(TOOTHLESS, {}, { config: { proof: false }, commands });
  expect(proofs(await p.runPlan())).toEqual([null]);
  expect(new Set(seen)).toEqual(new Set(['apple']));
  expect(promptOf(p, 'reviewer') + p.report('summary.md')).not.toMatch(/Without the Change|Proof/);
});

test('a blocked task and a reverted one have no proof', async () => {
  const blocked = oneTask(BITING, { reviewer: () => 'No verdict.' });
  expect((await blocked.runPlan()).json.tasks).toMatchObject([{ status: 'blocked', proof: null }]);
  const p = oneTask(BITING);
  await p.runPlan();
  await p.revert('T1');
  expect(p.report('summary.md')).not.toContain('proven');
});

test('on a red base, mending the code is proven, and weakening the test is not', async () => {
  const files = { 'test/a.js': 'apple' };
  expect((await oneTask({ 'src/a.js': 'apple' }, {}, { files }).runPlan()).json.tasks).toMatchObject([
    { proof: 'red-to-green', proofNote: 'no test file was changed' },
  ]);
  expect(proofs(await oneTask(TOOTHLESS, {}, { files }).runPlan())).toEqual(['always-green']);
});

test('a task that changed only tests is always green', async () => {
  const { json } = await oneTask({ 'test/a.js': 'apple' }, {}, { files: { 'src/a.js': 'apple' } }).runPlan();
  expect(json.tasks).toMatchObject([{ proof: 'always-green', proofNote: 'no file but tests was changed' }]);
});

test('a test that only needs a new dependency proves nothing', async () => {
  const commands = { suite: (files) => 'package.json' in files || 'Cannot find module' };
  const ended = await oneTask({ ...TOOTHLESS, 'package.json': '{}' }, {}, { commands }).runPlan();
  expect(proofs(ended)).toEqual(['always-green']);
});

test.each([
  ['finds no tests', () => ['No test files found, exiting with code 1']],
  ['manifest', () => ['error: failed to load manifest for workspace member `new`']],
  ['another reason', () => ['listen EADDRINUSE :::3000']],
  ['failed once and then passed', () => ['not ok', true]],
])('a red is no proof for this reason: %s', async (why, answers) => {
  const without = answers();
  const commands = { suite: (files) => 'src/a.js' in files || without.shift() };
  const { json } = await oneTask(TOOTHLESS, {}, { commands }).runPlan();
  expect(json).toMatchObject({ status: 'done', tasks: [{ proof: null, proofNote: expect.stringContaining(why) }] });
});

test.each([
  [BITING, 'true', 'always-green', 'Before this fix it failed there.'],
  [TOOTHLESS, 'apple', 'red-to-green', 'before this fix, and now fails there.'],
])(
  'a fix round that alters the test alters the proof, and the re-reviewer is told',
  async (first, text, proof, told) => {
    const p = oneTask(first, { reviewer: () => objecting(finding('Odd')), fixer: writing({ 'test/a.js': text }) });
    expect(proofs(await p.runPlan())).toEqual([proof]);
    expect(promptOf(p, 're-reviewer')).toContain(told);
  },
);

test('requested changes keep the proof, until one takes the bite out of the test', async () => {
  const fixes = [{ 'src/a.js': 'apple pie' }, { 'test/a.js': 'pie' }, { 'test/a.js': 'true' }];
  const p = oneTask(BITING, { fixer: inTurn(...fixes.map((files) => writing(files))) });
  await p.runPlan();
  expect(proofs(await comment(p, 'T1'))).toEqual(['red-to-green']);
  expect(proofs(await comment(p, 'T1'))).toEqual(['red-to-green']);
  expect(proofs(await comment(p, 'T1'))).toEqual(['always-green']);
  expect(promptOf(p, 're-reviewer')).toContain('Before this fix it failed there.');
});

test('a requested change that is not merged leaves the proof as it was', async () => {
  const p = oneTask(BITING, { fixer: writing({ 'test/a.js': 'true' }), 're-reviewer': () => 'No verdict.' });
  await p.runPlan();
  expect(proofs(await comment(p, 'T1'))).toEqual(['red-to-green']);
  expect(p.shown('test/a.js')).toBe('apple');
});

const twoTasks = (second, roles) =>
  memoryPipeline(
    { T1: TASK, T2: { ...TASK, depends: 'T1' } },
    { implementer: byTask({ T1: writing(BITING), T2: writing(second) }), ...roles },
    { commands: { suite }, config: { check: 'suite' } },
  );
const BANANA = { 'src/b.js': 'banana', 'test/b.js': 'banana' };

test("the final review's fix alters the proof of the task whose test it changes", async () => {
  const p = twoTasks(BANANA, {
    'final-reviewer': inTurn(objecting(finding('Odd')), CLEAN),
    fixer: writing({ 'test/b.js': 'true' }),
  });
  expect(proofs(await p.runPlan())).toEqual(['red-to-green', 'always-green']);
  expect(promptOf(p, 're-reviewer')).toContain('also passes without the change of T2');
});

test.each([
  ['a test that another task added', { 'src/b.js': 'banana', 'test/a.js': 'apple banana' }, 'other work has changed'],
  ["another task's code", BANANA, 'fails with the change too'],
])('a corrected task is not proven by %s', async (_, second, why) => {
  const p = twoTasks(second, { fixer: writing({ 'test/a.js': 'banana' }) });
  await p.runPlan();
  expect((await comment(p, 'T1')).json.tasks[0]).toMatchObject({
    proof: null,
    proofNote: expect.stringContaining(why),
  });
});

test('work that is repaired onto a newer base is proven on that base', async () => {
  // T2 is red once merged, and its repair leaves a test that T1 alone satisfies.
  const check = (files) => !('src/a.js' in files && files['test/b.js'] === 'banana');
  const p = memoryPipeline(
    { T1: { ...TASK, writable: 'src/a.js, test/a.js' }, T2: { ...TASK, writable: 'src/b.js, test/b.js' } },
    { implementer: byTask({ T1: writing(BITING), T2: writing(BANANA) }), fixer: writing({ 'test/b.js': 'apple' }) },
    { commands: { suite, check }, config: { check: 'check' } },
  );
  expect(proofs(await p.runPlan())).toEqual(['red-to-green', 'always-green']);
  expect(p.report('progress.md')).toMatch(/T2: proven.*T2: merge repair.*T2: always green/s);
});

test('a resume does not repeat a proof that was made', async () => {
  let runs = 0;
  const commands = { suite: (files) => ('src/a.js' in files || ++runs < 0) && suite(files) };
  const whole = oneTask(BITING, {}, { commands });
  await whole.runPlan();
  const p = oneTask(BITING, {}, { commands });
  await p.runPlan({ killAt: whole.lines.findIndex((line) => line.includes('"work.proved"')) });
  runs = 0;
  expect([proofs(await p.resume()), runs]).toEqual([['red-to-green'], 0]);
});

test.each([
  [BITING, 'red-to-green', 'Proven: the command fails'],
  [TOOTHLESS, 'always-green', 'Always green: the tests pass'],
])("a unit's work is proven by the check", async (files, proof, said) => {
  const p = memoryProject({ agent: writing(files, 'Did it.'), commands: { suite }, config: { check: 'suite' } });
  expect((await p.run()).json).toMatchObject({ status: 'done', proof });
  expect(p.report('summary.md')).toContain(said);
});
