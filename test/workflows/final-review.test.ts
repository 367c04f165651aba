import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import {
  addressing,
  CLEAN,
  DONE,
  finding,
  findingsIn,
  GOOD_ROLES,
  inTurn,
  objecting,
  promptOf,
  writing,
} from '../support/roles';

const TWO = { T1: {}, T2: {} };
const TWO_FINDINGS = objecting(finding('Wrong', { file: 'T1.txt' }), finding('Stale', { file: 'README.md' }));
const unfixed = () => ({ verdicts: [], findings: [] });

test('reads the whole branch with what was deferred, and its fix is tested, re-reviewed and merged', async () => {
  const p = memoryPipeline(TWO, {
    reviewer: ({ subject }) => (subject === 'T2' ? objecting(finding('A nit', { severity: 'minor' })) : CLEAN),
    'final-reviewer': () => objecting(finding('They do not fit')),
  });
  expect((await p.runGoal({ yes: true })).code).toBe(0);
  expect(p.cast().slice(-3)).toEqual(['final-reviewer', 'fixer', 're-reviewer']);
  expect(p.calls.at(-3).prompt).toMatch(/Make it so.*A nit.*\+T1.*\+T2/s);
  expect(p.shown('T1.txt')).toMatch('fixed');
});

test.each([
  ['park', 0],
  ['stop', 1],
])('gives what one fix leaves open to the judge, who may %s it', async (decision, exit) => {
  const p = memoryPipeline(TWO, {
    'final-reviewer': () => objecting(finding('They do not fit')),
    're-reviewer': unfixed,
    judge: () => ({ rulings: [{ id: 'F1', decision, why: 'because' }] }),
  });
  expect((await p.runPlan()).code).toBe(exit);
  expect(p.cast().slice(-4)).toEqual(['final-reviewer', 'fixer', 're-reviewer', 'judge']);
});

test('merges the fix that passed, and keeps the other finding open, so a resume does not pass without it', async () => {
  const p = memoryPipeline(TWO, {
    'final-reviewer': () => objecting(finding('They do not fit'), finding('Nor do these')),
    're-reviewer': inTurn({ verdicts: [{ id: 'F1', addressed: true }], findings: [] }, GOOD_ROLES['re-reviewer']),
    judge: () => ({ rulings: [{ id: 'F2', decision: 'stop', why: 'because' }] }),
  });
  expect((await p.runPlan()).json).toMatchObject({
    status: 'failed',
    findings: [{ state: 'addressed' }, { state: 'open' }],
  });
  expect([(await p.resume()).code, p.cast().slice(-3)]).toEqual([0, ['judge', 'fixer', 're-reviewer']]);
  expect(findingsIn(p.calls.at(-2).prompt)).toEqual(['F2']);
});

test('is never taken as passed when there is no verdict, and resume asks again', async () => {
  const p = memoryPipeline(TWO, { 'final-reviewer': inTurn('', '', CLEAN) });
  expect((await p.runPlan({ land: true })).json).toMatchObject({ status: 'failed', landed: null });
  expect((await p.resume()).json).toMatchObject({ status: 'done', landed: { form: 'merge' } });
});

test('a finding’s file is in its fixer’s scope, though no task had it', async () => {
  const p = memoryPipeline(TWO, {
    'final-reviewer': () => TWO_FINDINGS,
    fixer: writing({ 'T1.txt': 'right\n', 'README.md': 'Fresh.\n' }),
  });
  expect((await p.runPlan()).json).toMatchObject({
    status: 'done',
    grants: [{ subject: '', path: 'README.md', why: 'F2 is in it' }],
  });
  expect([p.shown('T1.txt'), p.shown('README.md')]).toEqual(['right', 'Fresh.']);
  expect(p.cast().slice(-3)).toEqual(['final-reviewer', 'fixer', 're-reviewer']);
});

/** The final review has two findings. The first is fixed, and no fixer settles the second. */
async function halfFixed(laterFixer, laterVerdict = addressing('F1', 'F2')) {
  const p = memoryPipeline(
    TWO,
    {
      'final-reviewer': () => TWO_FINDINGS,
      fixer: inTurn(writing({ 'T1.txt': 'right\n' }), DONE, laterFixer),
      're-reviewer': inTurn(addressing('F1'), laterVerdict),
      judge: () => ({ rulings: [{ id: 'F2', decision: 'fix', why: 'It is small.' }] }),
    },
    { config: { check: 'test -f README.md' } },
  );
  expect((await p.runPlan()).json).toMatchObject({
    status: 'failed',
    findings: [{ state: 'addressed' }, { state: 'open' }],
  });
  expect(p.shown('T1.txt')).toBe('right');
  return { p, paid: p.calls.length };
}

test('a fix that passed is merged though another failed, and a resume pays only for what is open', async () => {
  const { p, paid } = await halfFixed(writing({ 'README.md': 'Fresh.\n' }));
  expect((await p.resume()).json.status).toBe('done');
  expect(p.cast().slice(paid)).toEqual(['fixer', 're-reviewer']);
  expect(findingsIn(promptOf(p, 'fixer'))).toEqual(['F2']);
});

test.each(['', 'T2'])('requested changes to "%s" that settle the rest make the run done', async (subject) => {
  const { p, paid } = await halfFixed(writing({ 'README.md': 'Fresh.\n' }), addressing('F1', 'F2', 'F3'));
  const comment = finding('Say it is fresh', {
    subject,
    commit: p.state().head,
    file: 'README.md',
    round: 0,
    by: 'person',
  });
  p.record([{ kind: 'finding.raised', finding: comment }], { kind: 'changes' });
  const { json } = await p.resume();
  expect([json.status, p.shown('README.md')]).toEqual(['done', 'Fresh.']);
  const fixers = p.calls.slice(paid).filter(({ role }) => role === 'fixer');
  expect(fixers).toMatchObject([{ prompt: expect.stringContaining('Say it is fresh') }]);
  expect(json.result).toContain('the findings of the final review are settled');
});
