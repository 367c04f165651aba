import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { addressing, DONE, finding, findingsIn, GOOD_ROLES, inTurn, objecting, ruling } from '../support/roles';

const ONE = { T1: {} };
const neverAddressed = addressing();
const stubborn = { reviewer: () => objecting(finding('Wrong')), 're-reviewer': neverAddressed };
const models = { agent: { models: { implementer: 'small', escalation: 'large' } } };

test('has five rounds, the last two in new conversations, and only then a judge', async () => {
  const p = memoryPipeline(ONE, { ...stubborn, judge: ruling('park') }, { config: models });
  const { code, json } = await p.runPlan();
  const fixers = p.calls.filter(({ role }) => role === 'fixer');
  expect(fixers.map(({ resumed, model }) => `${resumed} ${model}`)).toEqual([
    ...Array(3).fill('true small'),
    ...Array(2).fill('false large'),
  ]);
  expect(fixers[4].prompt).toMatch(/Make T1.*Round 4, on F1/s);
  expect(p.cast().indexOf('judge T1')).toBe(12);
  expect([code, json.tasks[0].fixRounds, json.findings[0].state]).toEqual([0, 5, 'parked']);
  expect(p.report('progress.md')).toMatch(
    /^T1: fix round 5\/5 \(0 addressed, 1 open — F1 Wrong; commits \w{7}\.\.\w{7}\)$/m,
  );
  expect(p.report('progress.md')).toContain('T1: parked — Wrong — Ruling: park — my reason — little');
});

test.each([
  ['stop', neverAddressed, 1],
  ['fix', inTurn(...Array(5).fill(neverAddressed), GOOD_ROLES['re-reviewer']), 0],
  ['fix', neverAddressed, 1],
])('after the judge’s "%s", work is merged only if nothing is open (%#)', async (decision, reReviewer, exit) => {
  const p = memoryPipeline(ONE, { ...stubborn, 're-reviewer': reReviewer, judge: ruling(decision) });
  expect((await p.runPlan()).code).toBe(exit);
  expect(p.cast().slice(12)).toEqual(['judge T1', ...(decision === 'fix' ? ['fixer T1', 're-reviewer T1'] : [])]);
  expect(p.repo.tip(p.branch) === p.repo.tip('main')).toBe(exit === 1);
});

test('tells the next fixer why the last fix did not pass', async () => {
  const rejecting = () => ({ verdicts: [{ id: 'F1', addressed: false, evidence: 'Zero still fails.' }], findings: [] });
  const p = memoryPipeline(ONE, { ...stubborn, 're-reviewer': inTurn(rejecting, GOOD_ROLES['re-reviewer']) });
  const { code, json } = await p.runPlan();
  const told = p.calls
    .filter(({ role }) => role === 'fixer')
    .map(({ prompt }) => /not addressed: (.*)/.exec(prompt)?.[1]);
  expect([code, told, json.findings[0].state]).toEqual([0, [undefined, 'Zero still fails.'], 'addressed']);
});

test('keeps a finding with no verdict open, ignores an unknown id, and defers observations', async () => {
  const p = memoryPipeline(ONE, {
    reviewer: () => objecting(finding('First'), finding('Second')),
    're-reviewer': inTurn(
      {
        verdicts: [
          { id: 'F1', addressed: true },
          { id: 'F9', addressed: true },
        ],
        findings: [],
        observations: ['Elsewhere'],
      },
      GOOD_ROLES['re-reviewer'],
    ),
  });
  const { json } = await p.runPlan();
  expect(p.calls.filter(({ role }) => role === 'fixer').map(({ prompt }) => findingsIn(prompt))).toEqual([
    ['F1', 'F2'],
    ['F2'],
  ]);
  expect(json.findings.map(({ id, state }) => `${id} ${state}`)).toEqual([
    'F1 addressed',
    'F2 addressed',
    'F3 deferred',
  ]);
});

test('ends although the re-reviewer finds something new each round', async () => {
  const p = memoryPipeline(ONE, {
    reviewer: () => objecting(finding('Wrong')),
    're-reviewer': (call) => ({ ...GOOD_ROLES['re-reviewer'](call), findings: [finding('And another thing')] }),
    judge: ruling('park'),
  });
  const { json } = await p.runPlan();
  expect(json.findings.map(({ state }) => state)).toEqual([...Array(5).fill('addressed'), 'parked']);
});

test('takes no agent’s word for the tests: red goes to a fixer, and the first review is a full one', async () => {
  const p = memoryPipeline(
    { T1: { verify: 'tests' } },
    { implementer: async (call) => (await call.write('T1.txt', 'no\n')) && { ...DONE, summary: 'All tests pass.' } },
    { commands: { tests: (files) => files['T1.txt']?.includes('fixed') || 'expected fixed' } },
  );
  expect((await p.runPlan()).json.tasks[0].fixRounds).toBe(1);
  expect(p.cast()).toEqual(['implementer T1', 'fixer T1', 'reviewer T1']);
  expect(p.calls[1].prompt).toContain('exited with 1:\nexpected fixed');
  const { history } = p.state();
  const { head } = history.find(({ kind }) => kind === 'work.committed');
  expect(history.find(({ kind }) => kind === 'work.checked').result).toMatchObject({ green: false, commit: head });
});

test('blocks a task that is still red after five rounds, with no reviewer and no judge', async () => {
  const p = memoryPipeline({ T1: { verify: 'false' } });
  const { code, json } = await p.runPlan();
  expect([code, json.tasks[0].status]).toEqual([1, 'blocked']);
  expect(p.cast()).toEqual(['implementer T1', ...Array(5).fill('fixer T1')]);
  expect(p.report('progress.md')).toMatch(/^T1: BLOCKED — still red/m);
});

test('spends a round on a hook that rejects the commit, with its output', async () => {
  const p = memoryPipeline(ONE, {}, { hook: ({ files }) => !files['T1.txt'].includes('fixed') && 'lint says no' });
  expect((await p.runPlan()).code).toBe(0);
  expect(p.cast()).toEqual(['implementer T1', 'fixer T1', 'reviewer T1']);
  expect(p.calls[1].prompt).toContain('lint says no');
});
