import { expect, test } from 'vitest';
import { entryFor } from '../../src/core/control/continue';
import { canFix } from '../../src/core/journal/review';
import { type MemoryOptions, memoryProject, type Request } from '../memory/project';
import { CLEAN, DONE, finding, GOOD_ROLES, inTurn, objecting, promptOf, ruling, writing } from '../support/roles';

const BUG = finding('It is off by one', { file: 'sum.txt', line: 1, fix: 'Count from 0' });
const NOTE = finding('The name is vague', { severity: 'minor' });
const RIGHT = { check: 'grep right sum.txt' };

/** The last commit of main, which writes `sum`, is the change. */
function reviewing(roles: object, options: MemoryOptions = {}, sum = 'off\n') {
  const agent = { ...GOOD_ROLES, fixer: writing({ 'sum.txt': 'right again\n' }), ...roles };
  const p = memoryProject({ files: { 'sum.txt': 'right\n' }, agent, ...options });
  const base = p.repo.tip('main');
  p.commit({ 'sum.txt': sum });
  const review = (fix: boolean, request?: Request) =>
    p.run({ skill: 'ship', spec: { review: { base, fix } }, ...request });
  return { ...p, review };
}

test('a clean change is done after one reviewer, and gets no branch', async () => {
  const p = reviewing({ reviewer: () => objecting(NOTE) }, { config: RIGHT }, 'right now\n');
  const { code, json } = await p.review(true);
  expect({ code, cast: p.cast() }).toEqual({ code: 0, cast: ['reviewer'] });
  expect(json).toMatchObject({ status: 'done', branch: null, result: '1 finding (1 minor); the check is green' });
  expect(promptOf(p, 'reviewer')).toMatch(/a person has asked you about.*`grep right sum.txt` passed.*\+right now/s);
});

test('a finding is reported and left open, whatever the reviewer says of a plan, and exits 1', async () => {
  const p = reviewing({ reviewer: () => objecting({ ...BUG, planMandated: true }) });
  const { code, json } = await p.review(false);
  expect({ code, cast: p.cast() }).toEqual({ code: 1, cast: ['reviewer'] });
  expect(json).toMatchObject({ status: 'done', branch: null, findings: [{ ...BUG, id: 'F1', state: 'open' }] });
  expect(json.result).toBe('1 finding (1 to fix); untested, since no check is set');
  expect(json.review).toEqual({
    base: p.state().spec.review.base,
    head: p.repo.tip('main'),
    summary: 'Fine.',
    check: null,
  });
});

test('a red change is reviewed all the same, and its reviewer is not told that it passed', async () => {
  const p = reviewing({}, { config: RIGHT });
  const { code, json } = await p.review(false);
  expect({ code, result: json.result }).toEqual({ code: 1, result: 'No findings; the check is red' });
  expect(json.review.check).toMatchObject({ command: RIGHT.check, green: false });
  expect(promptOf(p, 'reviewer')).toContain('The tests are red.');
  expect(promptOf(p, 'reviewer')).not.toMatch(/passed|already red/);
});

test('a fix settles the findings and the red check on the run’s branch, and lands on the reviewed one', async () => {
  const p = reviewing({ reviewer: () => objecting(BUG, NOTE) }, { config: RIGHT });
  const { code, json } = await p.review(true);
  expect({ code, cast: p.cast() }).toEqual({ code: 0, cast: ['reviewer', 'fixer', 're-reviewer'] });
  expect(json.result).toBe('2 findings (1 fixed, 1 minor); the check is green');
  expect(promptOf(p, 'fixer')).toMatch(/Tests Are Red.*F1 \(important\) at sum.txt:1/s);
  expect([p.shown('sum.txt'), p.repo.files('main')['sum.txt']]).toEqual(['right again', 'off\n']);
  expect(await p.land()).toMatchObject({ ok: true });
  expect(p.repo.files('main')['sum.txt']).toBe('right again\n');
});

test('no fixer is held to a check that was red before the change', async () => {
  const p = reviewing({ reviewer: () => objecting(BUG) }, { config: { check: 'false' } });
  const { code, json } = await p.review(true);
  expect({ code, cast: p.cast() }).toEqual({ code: 1, cast: ['reviewer', 'fixer', 're-reviewer'] });
  expect(json.result).toBe('1 finding (1 fixed); the check is red, as it was before the change');
  expect(promptOf(p, 'reviewer')).toContain('The check was already red before this change.');
});

test('fixes that are asked for later, and tried again, pay for no second review', async () => {
  const fixer = inTurn(DONE, DONE, DONE, DONE, DONE, writing({ 'sum.txt': 'right\n' }));
  const p = reviewing({ reviewer: () => objecting(BUG), fixer, judge: ruling('stop') });
  await p.review(false);
  expect(canFix(p.state())).toBe(true);
  p.record([], { kind: 'work', fix: true });
  const stopped = await p.resume();
  expect(stopped.json).toMatchObject({ status: 'failed', reason: expect.stringContaining('the judge stopped it') });
  expect((await p.resume()).code).toBe(0);
  expect(p.cast().filter((role) => role === 'reviewer')).toHaveLength(1);
  expect([p.shown('sum.txt'), canFix(p.state())]).toEqual(['right', false]);
});

test('a request on a review goes to the fixer, since there is no planner', async () => {
  const p = reviewing({});
  await p.review(false);
  const { entry } = entryFor(p.state(), { text: 'Also mend the sum' });
  p.record(entry.facts, entry.job);
  expect((await p.resume()).code).toBe(0);
  expect([p.cast(), p.shown('sum.txt')]).toEqual([['reviewer', 'fixer', 're-reviewer'], 'right again']);
  expect(promptOf(p, 'fixer')).not.toContain('planner');
});

test('a reviewer that gives no answer fails the run, and a resume asks again', async () => {
  const p = reviewing({ reviewer: inTurn('Hm.', 'Hm.', CLEAN) });
  const { code, json } = await p.review(false);
  expect({ code, status: json.status }).toEqual({ code: 1, status: 'failed' });
  expect(json.reason).toMatch(/^The change was not reviewed/);
  expect((await p.resume()).code).toBe(0);
});

test('killed before each line of its journal, a review with fixes ends the same', async () => {
  const start = () => reviewing({ reviewer: () => objecting(BUG) }, { config: RIGHT });
  const endOf = (p) => ({
    status: p.state().status,
    sum: p.shown('sum.txt'),
    findings: p.state().findings.map(({ id, state }) => `${id} ${state}`),
    paid: p.calls.flatMap(({ role, finished }) => (finished ? [role] : [])),
    worktrees: p.worktrees(),
  });
  const whole = start();
  await whole.review(true);
  expect(endOf(whole)).toMatchObject({ status: 'done', findings: ['F1 addressed'], worktrees: [] });
  for (let killAt = 1; killAt < whole.lines.length; killAt++) {
    const p = start();
    await p.review(true, { killAt });
    await p.resume();
    expect(endOf(p), `killed at line ${killAt}`).toEqual(endOf(whole));
  }
});
