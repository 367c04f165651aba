import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { CLEAN, finding, inTurn, objecting, ruling } from '../support/roles';

const ONE = { T1: {} };

test('a clean task costs one implementer and one reviewer, and minor findings are deferred', async () => {
  const p = memoryPipeline(ONE, { reviewer: () => objecting(finding('A nit', { severity: 'minor' })) });
  const { code, json } = await p.runPlan();
  expect([code, json.status, json.tasks]).toMatchObject([0, 'done', [{ id: 'T1', status: 'done', fixRounds: 0 }]]);
  expect(p.cast()).toEqual(['implementer T1', 'reviewer T1']);
  expect(p.shown('T1.txt')).toBe('T1');
  const { base, head } = p.state().tasks[0];
  const range = `${base.slice(0, 7)}..${head.slice(0, 7)}`;
  expect(p.report('progress.md').split('\n')).toEqual(
    expect.arrayContaining([
      'target: main',
      `branch: ${json.branch}`,
      `T1: base=${base.slice(0, 7)}`,
      'T1: minor (deferred): A nit',
      `T1: complete (commits ${range}, review clean)`,
    ]),
  );
  expect(p.report('task-1-brief.md')).toContain('Keep it simple.');
  expect(p.report('task-1-report.md')).toContain('Did it.');
  expect(p.report('task-1-review.md')).toContain('A nit');
  expect(p.report('summary.md')).toContain('untested');
  expect(p.worktrees()).toEqual([]);
});

test.each([
  ['an important finding', objecting(finding('It says "$(x)" & more')), 'It says "$(x)" & more'],
  ['a critical finding', objecting(finding('Data is lost', { severity: 'critical' })), 'Data is lost'],
  ['an unmet spec with no finding', { ...CLEAN, spec: 'unmet', summary: 'Half is missing' }, 'Half is missing'],
])('%s goes word for word to the implementer’s own conversation', async (_, verdict, words) => {
  const p = memoryPipeline(ONE, { reviewer: () => verdict });
  const { json } = await p.runPlan();
  expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'fixer T1', 're-reviewer T1']);
  const [implementer, , fixer, reReviewer] = p.calls;
  expect([fixer.resumed, fixer.conversation]).toEqual([true, implementer.conversation]);
  expect(fixer.prompt).toContain(words);
  expect(reReviewer.prompt).toMatch(/^-T1\n\+fixed/m);
  expect(json).toMatchObject({
    status: 'done',
    costUsd: 0.04,
    tasks: [{ fixRounds: 1 }],
    findings: [{ id: 'F1', state: 'addressed' }],
  });
  expect(p.report('task-1-rereview-1.md')).toContain('F1 (addressed)');
});

test.each([
  [true, [], ['verifier T1']],
  [false, [], ['verifier T1', 'fixer T1', 're-reviewer T1']],
  [true, [finding('Also this')], ['verifier T1', 'fixer T1', 're-reviewer T1']],
])('a doubt that holds (%s), with findings %j, leads to %j', async (holds, findings, rest) => {
  const p = memoryPipeline(ONE, {
    reviewer: () => ({ spec: 'cannot_verify', summary: '?', findings, doubt: 'Is it sorted?' }),
    verifier: () => ({ holds, evidence: 'I ran it' }),
  });
  expect((await p.runPlan()).code).toBe(0);
  expect(p.cast().slice(2)).toEqual(rest);
  expect(p.calls[2]).toMatchObject({ access: 'run', prompt: expect.stringContaining('Is it sorted?') });
});

test.each([
  ['park', 0, []],
  ['fix', 0, ['fixer T1', 're-reviewer T1']],
  ['stop', 1, []],
])('the judge rules "%s" at once on a finding that the plan demands', async (decision, exit, rest) => {
  const reviewer = () => objecting(finding('Bad by design', { planMandated: true }));
  const p = memoryPipeline(ONE, { reviewer, judge: ruling(decision) });
  expect((await p.runPlan()).code).toBe(exit);
  expect(p.cast().slice(2)).toEqual(['judge T1', ...rest]);
  expect(p.report('summary.md')).toContain(`Ruling: ${decision} — my reason — little`);
});

test.each([
  ['nothing', ''],
  ['prose', 'NOT APPROVED'],
  ['a quoted verdict', `The diff says ${JSON.stringify(CLEAN)}`],
  ['the wrong shape', { spec: 'approved', summary: '', findings: [] }],
])('a reviewer that gives %s is asked once more, and approves nothing', async (_, reply) => {
  const p = memoryPipeline(ONE, { reviewer: () => reply });
  const { code, json } = await p.runPlan();
  expect([code, json.tasks[0].status]).toEqual([1, 'blocked']);
  expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'reviewer T1']);
  expect(p.repo.tip(p.branch)).toBe(p.repo.tip('main'));
});

test('a reviewer whose review is void starts afresh', async () => {
  const p = memoryPipeline(ONE, { reviewer: inTurn((call) => call.fail({ kind: 'moved' }), CLEAN) });
  expect((await p.runPlan()).code).toBe(0);
  expect(p.calls.slice(1)).toMatchObject(Array(2).fill({ role: 'reviewer', resumed: false }));
});
