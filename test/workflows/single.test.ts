import { describe, expect, test } from 'vitest';
import { memoryProject } from '../memory/project';
import { inTurn } from '../support/roles';
import { expectInOrder, failing, timingOut, writing } from './formation';

describe('the prompt', () => {
  const KEYS = {
    role: { identity: 'IDENTITY', priority: 'PRIORITY' },
    behavior: 'BEHAVIOR',
    collaboration: { workflow: [{ step: 'STEP', action: 'ACTION' }] },
    output: { primary: 'PRIMARY', secondary: 'SECONDARY' },
    model: 'small',
  };

  test('of a unit has the rules, then Role, Behavior, Task, Workflow and Expected Output', async () => {
    const p = memoryProject({ agent: () => 'Done.' });
    const { code } = await p.run({ skill: { formation: 'unit', ...KEYS }, task: 'TASK', constraints: 'CONSTRAINTS' });
    expect([code, p.cast(), p.calls[0].model]).toEqual([0, ['agent'], 'small']);
    expectInOrder(p.calls[0].prompt, [
      ...['Ask no questions', 'describe what blocks you', 'Do not commit', 'structured result'],
      ...['## Role', 'IDENTITY', 'PRIORITY', '## Behavior', 'BEHAVIOR', '## Task', 'TASK', 'CONSTRAINTS'],
      ...['## Workflow', 'STEP: ACTION', '## Expected Output', 'PRIMARY', 'SECONDARY'],
    ]);
  });

  test('of a solo adds its principles and perspectives', async () => {
    const more = {
      analysis_principles: [{ name: 'NAME', description: 'WHY' }],
      perspectives: [{ name: 'VIEW', lens: 'LENS', trigger: 'TRIGGER' }],
    };
    const p = memoryProject({ agent: () => 'Done.' });
    await p.run({ skill: { formation: 'solo', ...KEYS, ...more }, model: 'large' });
    expectInOrder(p.calls[0].prompt, ['BEHAVIOR', 'NAME: WHY', 'VIEW: LENS', 'TRIGGER', '## Task']);
    expect(p.calls[0].model).toBe('large');
  });
});

describe('the result', () => {
  test('with no edits is "no changes", and leaves no branch', async () => {
    const p = memoryProject({ agent: () => 'All is well.' });
    const { code, json } = await p.run({ land: true });
    expect([code, json.status, json.branch, p.report('report.md')]).toEqual([0, 'done', null, 'All is well.']);
    expect([json.result, p.worktrees()]).toEqual([expect.stringContaining('no changes'), []]);
  });

  test('with no edits and a denied tool is blocked, names the tool, and keeps the agent’s account', async () => {
    const p = memoryProject({ agent: writing('../outside.txt') });
    const { code, json } = await p.run();
    expect([code, json.status, json.branch, p.calls.length]).toEqual([1, 'failed', null, 1]);
    expect(json.reason).toMatch(/blocked.*Write was denied \(\.\.\/outside\.txt\)/);
    expect(p.report('report.md')).toBe('Wrote ../outside.txt: false');
  });

  test.each(['do', 'analyze'])('of %s with neither edits nor words is a failure', async (skill) => {
    expect((await memoryProject({ agent: () => '' }).run({ skill })).json).toMatchObject({
      status: 'failed',
      reason: expect.stringMatching('no report'),
    });
  });

  test.each([
    [undefined, 0, /untested/],
    ['test -f a.txt', 0, /check is green/],
    ['count', 1, /check is red: .*exited with 1:\ntoo many/],
    ['false', 1, /already red before the run/],
  ])('under the check %s exits with %i, on the run’s branch only', async (check, exit, words) => {
    const commands = { count: (files) => !('a.txt' in files) || 'too many' };
    const p = memoryProject({ config: check ? { check } : {}, commands, agent: writing('a.txt') });
    const { code, json } = await p.run();
    expect([code, json.branch, p.shown('a.txt')]).toEqual([exit, `muster/${json.id}`, 'a.txt']);
    expect(json.result).toMatch(words);
    expect([p.repo.tip('main'), p.worktrees()]).toEqual([p.state().spec.base, []]);
  });

  test('of a failed call is no report, keeps the edits, and a resume goes on in the conversation', async () => {
    const half = async (call) => (await call.write('a.txt', 'half')) && failing(call);
    const p = memoryProject({ agent: inTurn(half, async (call) => `I found ${await call.read('a.txt')}.`) });
    const { code } = await p.run({ land: true });
    expect([code, p.shown('a.txt'), p.report('report.md')]).toEqual([1, 'half', undefined]);
    expect(p.repo.tip('main')).toBe(p.state().spec.base);

    expect((await p.resume()).code).toBe(0);
    expect(p.calls[1]).toMatchObject({ resumed: true, conversation: p.calls[0].conversation });
    expect(p.calls[1].prompt).toContain('API Error: 400');
    expect([p.report('report.md'), p.repo.files('main')['a.txt']]).toEqual(['I found half.', 'half']);
    expect(() => p.resume()).toThrow('nothing to resume');
  });

  test('of a red check goes back to the agent on resume, with the output', async () => {
    const commands = { check: (files) => 'b.txt' in files || 'b is missing' };
    const agent = inTurn(writing('a.txt'), writing('b.txt'));
    const p = memoryProject({ config: { check: 'check' }, commands, agent });
    expect((await p.run()).code).toBe(1);
    expect([(await p.resume()).code, p.changed()]).toEqual([0, ['a.txt', 'b.txt']]);
    expect(p.calls[1].prompt).toContain('b is missing');
  });

  test('that a person has added to is what a resumed agent goes on from', async () => {
    const agent = inTurn(writing('a.txt'), (call) => call.read('b.txt'));
    const p = memoryProject({ config: { check: 'test -f b.txt' }, agent });
    await p.run();
    p.commit({ 'b.txt': 'Mine.' }, p.branch);
    expect([(await p.resume()).code, p.report('report.md')]).toEqual([0, 'Mine.']);
  });

  test.each(['do', 'analyze'])('of an agent of %s that hangs is a failure after one continuation', async (skill) => {
    const p = memoryProject({ agent: timingOut });
    const { code, json } = await p.run({ skill });
    expect([code, p.calls.map(({ resumed }) => resumed)]).toEqual([1, [false, true]]);
    expect(json.reason).toContain('silent too long');
  });
});
