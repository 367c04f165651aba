import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { CLEAN, DONE, finding, inTurn, objecting, promptOf, writing } from '../support/roles';

const config = { proof: false };

/** A finished run, and a commit that a person has made by hand on its result. */
async function edited(files: Record<string, string | undefined>, roles = {}) {
  const p = memoryPipeline({ T1: {} }, roles, { config });
  await p.runPlan();
  const base = p.repo.tip(p.branch);
  const tree = JSON.parse(JSON.stringify({ ...p.repo.files(base), ...files }));
  const job = { kind: 'edits', subject: '', range: { base, head: p.repo.commit([base], tree, 'By hand') } };
  const take = () => {
    p.record([], job);
    return p.resume();
  };
  return { ...p, take, since: () => p.cast().slice(2), outcome: () => p.state().jobs.at(-1).outcome.message };
}

test('a finding in a person’s edits is fixed on top of them, and the same edits are not paid for twice', async () => {
  const roles = { reviewer: inTurn(CLEAN, objecting(finding('A typo'))), fixer: writing({ 'mine.txt': 'the\n' }) };
  const p = await edited({ 'mine.txt': 'teh\n', 'more.txt': 'more\n' }, roles);
  expect((await p.take()).code).toBe(0);
  expect(p.outcome()).toBe('Your edits are tested, reviewed and merged, with an agent’s fixes on top');
  expect(promptOf(p, 'fixer')).toContain('is not to be undone');
  await p.take();
  expect(p.since()).toEqual(['reviewer', 'fixer', 're-reviewer']);
  expect([p.shown('mine.txt'), p.shown('more.txt')]).toEqual(['the', 'more']);
});

test('edits that stay red do not reach the branch, and fail the run until they are mended', async () => {
  let fixer = () => DONE;
  const p = await edited({ 'T1.txt': undefined, 'mine.txt': 'mine\n' }, { fixer: (call) => fixer(call) });
  const { code, json } = await p.take();
  expect([code, json.reason]).toEqual([1, expect.stringMatching(/^Your edits were not merged: still red.*are kept/)]);
  expect([p.changed(), p.since().includes('reviewer')]).toEqual([['T1.txt'], false]);

  fixer = writing({ 'T1.txt': 'back\n' });
  expect((await p.resume()).code).toBe(0);
  expect(p.changed()).toEqual(['T1.txt', 'mine.txt']);
});

test('edits that conflict with a run that has moved on go to a resolver', async () => {
  const p = await edited({ 'T1.txt': 'mine\n' }, { resolver: writing({ 'T1.txt': 'both\n' }) });
  p.commit({ 'T1.txt': 'newer\n' }, p.branch);
  expect((await p.take()).code).toBe(0);
  expect([p.since(), p.shown('T1.txt')]).toEqual([['reviewer', 'resolver', 'reviewer'], 'both']);
});
