import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ASKING, makeProject } from '../support/project';
import { inTurn } from '../support/roles';
import { expectInOrder, flagOf, hang, RUN, writing } from './formation';

const SKILL = `
role: { identity: IDENTITY, priority: PRIORITY }
behavior: BEHAVIOR
collaboration: { workflow: [{ step: STEP, action: ACTION }] }
output: { primary: PRIMARY, secondary: SECONDARY }
model: small
`;

describe('the prompt', () => {
  test('of a unit has the rules, then Role, Behavior, Task, Workflow and Expected Output', async () => {
    const files = { '.formation/unit/do.yaml': `${SKILL}colour: red\n` };
    const p = await makeProject({ files, agent: () => 'Done.' });
    const task = 'Say "$(x)" & `y`\n%PATH% 日本語';
    const { code, text } = await p.muster('--task', task, '--constraints', 'CONSTRAINTS');
    expect([code, p.cast(), p.calls[0].model]).toEqual([0, ['agent'], 'small']);
    expect(text).toMatch(/do\.yaml:7.*colour/);
    expectInOrder(p.calls[0].prompt, [
      ...['Ask no questions', 'describe what blocks you', 'Do not commit', 'structured result'],
      ...['## Role', 'IDENTITY', 'PRIORITY', '## Behavior', 'BEHAVIOR', '## Task', task, 'CONSTRAINTS'],
      ...['## Workflow', 'STEP: ACTION', '## Expected Output', 'PRIMARY', 'SECONDARY'],
    ]);
  });

  test('of a solo adds its principles and perspectives', async () => {
    const more = `analysis_principles: [{ name: NAME, description: WHY }]
perspectives: [{ name: VIEW, lens: LENS, trigger: TRIGGER }]`;
    const p = await makeProject({ files: { '.formation/solo/mine.yaml': SKILL + more }, agent: () => 'Done.' });
    await p.muster(...RUN, '--formation', 'solo', '--skill', 'mine', '--model', 'large');
    expectInOrder(p.calls[0].prompt, ['BEHAVIOR', 'NAME: WHY', 'VIEW: LENS', 'TRIGGER', '## Task']);
    expect(p.calls[0].model).toBe('large');
  });

  test('of a reader holds both diffs, and it works in the checkout with no shell and no edits', async () => {
    const p = await makeProject({
      agent: async (call) => `${await call.write('a.txt', 'a')} ${(await call.shell('touch b.txt')).allowed}`,
    });
    p.git('switch', '--quiet', '-c', 'feature');
    p.commit({ 'feature.txt': 'COMMITTED\n' });
    p.write({ 'README.md': 'UNCOMMITTED\n' });
    const { code, json } = await p.muster(...RUN, '--formation', 'solo');
    expect([code, json.skill, json.branch, p.calls[0].cwd]).toEqual([0, 'analyze', null, p.root]);
    expectInOrder(p.calls[0].prompt, ['+COMMITTED', '+UNCOMMITTED']);
    expect(flagOf(p.calls[0], '--tools')).toBe('Read,Grep,Glob');
    expect([p.report('report.md'), p.git('status', '--porcelain')]).toEqual(['false false\n', ' M README.md']);
  });

  test('is never sent from a broken skill, which gives its file, line and cause', async () => {
    const p = await makeProject({ files: { '.formation/unit/do.yaml': 'role: x\nreadonly: perhaps\n' }, agent: {} });
    const { code, stderr } = await p.muster('run', '--task', 'x');
    expect([code, p.calls, existsSync(join(p.project.gitDir, 'muster', 'runs'))]).toEqual([2, [], false]);
    expect(stderr).toMatch(/do\.yaml:2.*readonly/);
  });
});

test('an agent is a child of the runner, with the user’s environment less a parent’s markers', async () => {
  let runner: number | undefined;
  const p = await makeProject({
    files: { '.formation/unit/do.yaml': 'project_instructions: false' },
    env: { CLAUDECODE: '1', ELECTRON_RUN_AS_NODE: '1', HTTPS_PROXY: 'http://127.0.0.1:1', MINE: 'kept' },
    agent: () => {
      runner = p.runner()?.pid;
      return 'Done.';
    },
  });
  const { json } = await p.muster(...RUN);
  const [{ env, args, ppid, cwd }] = p.calls;
  expect(env).toMatchObject({ MUSTER_RUN: json.id, MUSTER_ROLE: 'agent', MUSTER_SUBJECT: '', MINE: 'kept' });
  expect(env).toMatchObject({ HTTPS_PROXY: p.env.HTTPS_PROXY, CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1' });
  expect([env.CLAUDECODE, env.ELECTRON_RUN_AS_NODE, ppid, args[0]]).toEqual([undefined, undefined, runner, '-p']);
  expect(args.join(' ')).not.toMatch(/dangerously|Tidy up/);
  expect(cwd.startsWith(p.env.MUSTER_HOME)).toBe(true);
});

describe('the result', () => {
  test('with no edits is "no changes", and leaves no branch', async () => {
    const p = await makeProject({ agent: () => 'All is well.' });
    const { code, json } = await p.muster(...RUN, '--land');
    expect([code, json.status, json.branch, p.report('report.md')]).toEqual([0, 'done', null, 'All is well.\n']);
    expect(json.result).toContain('no changes');
    expect([p.git('for-each-ref', '--format=%(refname)'), p.worktrees()]).toEqual(['refs/heads/main', []]);
  });

  test('with no edits and a denied tool is blocked, names the tool, and keeps the agent’s account', async () => {
    const p = await makeProject({
      agent: async (call) => (await call.shell('npm install')) && 'I need npm.',
      config: ASKING,
    });
    const { code, json } = await p.muster(...RUN);
    expect([code, json.status, json.branch, p.calls.length]).toEqual([1, 'failed', null, 1]);
    expect(json.reason).toMatch(/blocked.*Bash was denied \(npm install\)/);
    expect(p.report('report.md')).toBe('I need npm.\n');
  });

  test('with neither edits nor words is a failure', async () => {
    const p = await makeProject({ agent: () => '' });
    expect((await p.muster(...RUN)).json).toMatchObject({
      status: 'failed',
      reason: expect.stringMatching('no report'),
    });
  });

  test.each([
    [undefined, 0, /untested/],
    ['test -f a.txt', 0, /check is green/],
    ['test ! -f a.txt || { echo too many; exit 4; }', 1, /check is red: .*exited with 4:\ntoo many/],
    ['false', 1, /already red before the run/],
  ])('under the check %s exits with %i, on the run’s branch only', async (check, exit, words) => {
    const p = await makeProject({ config: check ? { check } : {}, agent: writing('a.txt') });
    const { code, json } = await p.muster(...RUN);
    expect([code, json.branch, p.shown('a.txt')]).toEqual([exit, `muster/${json.id}`, 'a.txt']);
    expect(json.result).toMatch(words);
    expect(p.git('log', '--format=%s', 'main')).toBe('Start');
    expect([p.git('status', '--porcelain'), p.worktrees()]).toEqual(['', []]);
  });

  test('of an API error is no report, keeps the edits, and a resume goes on in the conversation', async () => {
    const failing = async (call) => {
      await call.write('a.txt', 'half');
      call.fail({ error: 'invalid_request', status: 400, message: 'API Error: 400' });
    };
    const p = await makeProject({ agent: inTurn(failing, async (call) => `I found ${await call.read('a.txt')}.`) });
    const { code, json } = await p.muster(...RUN, '--land');
    expect([code, p.shown('a.txt'), existsSync(join(json.reports, 'report.md'))]).toEqual([1, 'half', false]);
    expect(existsSync(join(p.root, 'a.txt'))).toBe(false);

    expect((await p.muster('resume')).code).toBe(0);
    expect(p.calls[1]).toMatchObject({ resumed: true, conversation: p.calls[0].conversation });
    expect(p.calls[1].prompt).toContain('API Error: 400');
    expect([p.report('report.md'), p.read('a.txt')]).toEqual(['I found half.\n', 'half']);
    expect((await p.muster('resume')).code).toBe(2);
  });

  test('of a red check goes back to the agent on resume, with the output', async () => {
    const check = 'test -f b.txt || { echo b is missing; false; }';
    const p = await makeProject({ config: { check }, agent: inTurn(writing('a.txt'), writing('b.txt')) });
    expect((await p.muster(...RUN)).code).toBe(1);
    const { code, json } = await p.muster('resume', '--json');
    expect([code, p.git('diff', '--name-only', 'main', json.branch)]).toEqual([0, 'a.txt\nb.txt']);
    expect(p.calls[1].prompt).toContain('b is missing');
  });

  test('that a person has added to is what a resumed agent goes on from', async () => {
    const agent = inTurn(writing('a.txt'), (call) => call.read('b.txt'));
    const p = await makeProject({ config: { check: 'test -f b.txt' }, agent });
    p.git('switch', '--quiet', (await p.muster(...RUN)).json.branch);
    p.commit({ 'b.txt': 'Mine.' });
    p.git('switch', '--quiet', 'main');
    expect([(await p.muster('resume')).code, p.report('report.md')]).toEqual([0, 'Mine.\n']);
  });

  test('of an agent that hangs is a failure after one continuation', async () => {
    const p = await makeProject({ agent: hang });
    const { code, json } = await p.muster(...RUN, '--idle-minutes', '0.05');
    expect([code, p.calls.map(({ resumed }) => resumed)]).toEqual([1, [false, true]]);
    expect(json.reason).toContain('idleMinutes');
  });

  test('of a commit that a hook rejects is mended by the agent', async () => {
    const p = await makeProject({ agent: inTurn(writing('a.txt'), writing('b.txt')) });
    p.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest -f b.txt || { echo lint says no; exit 1; }\n' }, 0o755);
    expect([(await p.muster(...RUN)).code, p.shown('a.txt')]).toEqual([0, 'a.txt']);
    expect(p.calls[1].prompt).toContain('lint says no');
  });
});
