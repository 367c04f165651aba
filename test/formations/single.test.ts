import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ASKING, makeProject } from '../support/project';
import { inTurn } from '../support/roles';
import { expectInOrder, writing } from '../workflows/formation';
import { flagOf, hang, RUN } from './formation';

describe('the prompt', () => {
  test('of a unit has the task as it was typed, and the work goes on the run’s branch only', async () => {
    const files = { '.formation/unit/do.yaml': 'role: x\nmodel: small\ncolour: red\n' };
    const p = await makeProject({ files, config: { check: 'test -f a.txt' }, agent: writing('a.txt') });
    const task = 'Say "$(x)" & `y`\n%PATH% 日本語';
    const { code, text } = await p.muster('--task', task, '--constraints', 'CONSTRAINTS');
    expect([code, p.cast(), p.calls[0].model, p.shown('a.txt')]).toEqual([0, ['agent'], 'small', 'a.txt']);
    expect(text).toMatch(/do\.yaml:3.*colour/);
    expect(text).toContain('check is green');
    expectInOrder(p.calls[0].prompt, ['## Task', task, 'CONSTRAINTS']);
    expect([p.git('log', '--format=%s', 'main'), p.git('status', '--porcelain'), p.worktrees()]).toEqual([
      'Start',
      '',
      [],
    ]);
  });

  test('of a reader holds both diffs, and it works in the checkout with no shell and no edits', async () => {
    const p = await makeProject({
      agent: async (call) => `${await call.write('a.txt', 'a')} ${(await call.shell('touch b.txt')).allowed}`,
    });
    p.git('switch', '--quiet', '-c', 'feature');
    p.commit({ 'feature.txt': 'COMMITTED\n' });
    p.write({ 'README.md': 'UNCOMMITTED\n' });
    const { code, json } = await p.muster(...RUN, '--formation', 'solo', '--model', 'large');
    expect([code, json.skill, json.branch, p.calls[0].cwd]).toEqual([0, 'analyze', null, p.root]);
    expectInOrder(p.calls[0].prompt, ['+COMMITTED', '+UNCOMMITTED']);
    expect([flagOf(p.calls[0], '--tools'), p.calls[0].model]).toEqual(['Read,Grep,Glob', 'large']);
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
  test('with no edits is blocked by a denied tool, and without one is "no changes" and leaves no branch', async () => {
    const denied = async (call) => (await call.shell('npm install')) && 'I need npm.';
    const p = await makeProject({ agent: inTurn(denied, 'All is well.'), config: ASKING });
    const { code, json } = await p.muster(...RUN, '--land');
    expect([code, json.status, json.branch, p.calls.length]).toEqual([1, 'failed', null, 1]);
    expect(json.reason).toMatch(/blocked.*Bash was denied \(npm install\)/);
    expect(p.report('report.md')).toBe('I need npm.\n');

    const resumed = await p.muster('resume', '--json');
    expect([resumed.code, resumed.json.result]).toEqual([0, expect.stringContaining('no changes')]);
    expect([p.git('for-each-ref', '--format=%(refname)'), p.worktrees()]).toEqual(['refs/heads/main', []]);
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

  test('of a red check stays on the branch, and a resumed agent gets its output and a person’s commit', async () => {
    const check = 'test ! -f a.txt -o -f b.txt || { echo too many; exit 4; }';
    const p = await makeProject({ config: { check }, agent: inTurn(writing('a.txt'), (call) => call.read('b.txt')) });
    const { code, json } = await p.muster(...RUN);
    expect([code, json.branch, p.shown('a.txt')]).toEqual([1, `muster/${json.id}`, 'a.txt']);
    expect(json.result).toMatch(/check is red: .*exited with 4:\ntoo many/);
    expect([p.git('log', '--format=%s', 'main'), p.git('status', '--porcelain'), p.worktrees()]).toEqual([
      'Start',
      '',
      [],
    ]);
    p.git('switch', '--quiet', json.branch);
    p.commit({ 'b.txt': 'Mine.' });
    p.git('switch', '--quiet', 'main');
    expect([(await p.muster('resume')).code, p.report('report.md')]).toEqual([0, 'Mine.\n']);
    expect(p.calls[1].prompt).toContain('4:\ntoo many');
  });

  test('of an agent that hangs comes from its continuation, which is told the limit', async () => {
    const p = await makeProject({ agent: inTurn(hang, 'Done.') });
    const { code } = await p.muster(...RUN, '--idle-minutes', '0.05');
    expect([code, p.calls.map(({ resumed }) => resumed)]).toEqual([0, [false, true]]);
    expect(p.calls[1].prompt).toContain('idleMinutes');
  });

  test('of a commit that a hook rejects is mended by the agent', async () => {
    const p = await makeProject({ agent: inTurn(writing('a.txt'), writing('b.txt')) });
    p.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest -f b.txt || { echo lint says no; exit 1; }\n' }, 0o755);
    expect([(await p.muster(...RUN)).code, p.shown('a.txt')]).toEqual([0, 'a.txt']);
    expect(p.calls[1].prompt).toContain('lint says no');
  });
});
