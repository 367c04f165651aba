import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { ASKING, makeProject } from '../support/project';
import { byTask, DONE, inTurn, promptOf, writing } from '../support/roles';

const TRUST = { permissions: 'trust' };
const shell = (command: string) => async (call) => (await call.shell(command)) && DONE;

test.each(['sandbox', 'trust'])(
  'with %s, neither a pipe nor the checkout’s path hides a failure',
  async (permissions) => {
    const p = await pipelineProject(
      { T1: { writable: 'code', verify: 'cd ~/../repo && sh test.sh 2>&1 | head -1' } },
      { implementer: writing({ code: 'broken\n' }), fixer: writing({ code: 'good again\n' }) },
      { files: { code: 'good\n', 'test.sh': 'seq 40000 && grep good code\n' }, config: { permissions } },
    );
    expect((await p.runPlan()).json.tasks[0]).toMatchObject({ status: 'done', fixRounds: 1 });
  },
);

test('a check or a set-up command that fails behind a pipe is red', async () => {
  const config = { ...TRUST, check: 'test ! -f a | tail', worktrees: { setup: 'test -f ~/online | tail' } };
  const p = await makeProject({ config, agent: async (call) => (await call.write('a', 'a')) && 'Done.' });
  expect((await p.muster('run', '--task', 'x', '--json')).json.reason).toContain('The set-up command');
  p.write({ '../home/online': '' });
  expect((await p.muster('resume', '--json')).json.reason).toContain('The check is red');
});

test('a verify that does not exist costs no fix round, unless the task is to create it', async () => {
  const p = await pipelineProject(
    {
      T1: { verify: 'no-such-tool | tail' },
      T2: { verify: 'sh other.sh' },
      T3: { verify: 'sh own.sh', writable: 'T3.txt, own.sh' },
    },
    { fixer: byTask({ T2: writing({ 'other.sh': 'true\n' }), T3: writing({ 'own.sh': 'true\n' }) }) },
    { config: TRUST },
  );
  p.env.PATH += `:${p.dir}/bin`;
  const { json, text } = await p.runPlan();
  expect(json.tasks).toMatchObject([
    { status: 'blocked', fixRounds: 0, reason: expect.stringContaining('no-such-tool does not exist. Install it') },
    { status: 'blocked', fixRounds: 0, reason: expect.stringContaining('other.sh does not exist') },
    { status: 'done', fixRounds: 1 },
  ]);
  expect(text + p.report('summary.md')).toContain(`muster scope ${json.id} T2 other.sh`);

  p.write({ '../bin/no-such-tool': '#!/bin/sh\n' }, 0o755);
  await p.muster('scope', json.id, 'T2', 'other.sh');
  expect((await p.muster('resume', '--json')).json.status).toBe('done');
  expect(p.cast().filter((call) => call.endsWith('T1'))).toEqual(['implementer T1', 'reviewer T1']);
});

test('a key on the line after an empty value of a copied .env is not committed', async () => {
  const token = 'dummy-token-0123456789';
  const p = await pipelineProject(
    { T1: {} },
    { implementer: writing({ 'T1.txt': token }) },
    { config: { ...TRUST, worktrees: { copy: ['.env'] } } },
  );
  p.write({ '.env': `DEBUG=\nAPI_TOKEN=${token}\n` });
  expect([(await p.runPlan()).code, promptOf(p, 'fixer')]).toEqual([0, expect.stringContaining('value of a key')]);
  expect(p.git('log', '--all', '--patch')).not.toContain(token);
});

test('a fixer gets the failure of a long output first, and may read all of it, redacted', async () => {
  const passing = "seq -f 'ok %g - a case that passes' 4000";
  const script = `${passing}; grep -q fixed T1.txt && exit; echo "not ok - with $SERVICE_TOKEN"; ${passing}; exit 1\n`;
  let read: object;
  const fixer = async (call) => {
    read = await call.shell(`cat ${/All of it is in (\S+)\. /.exec(call.prompt)[1]} | sed -n 4001,4002p`);
    return writing({ 'T1.txt': 'fixed' })(call);
  };
  const p = await pipelineProject(
    { T1: { verify: 'sh test.sh' } },
    { fixer },
    { files: { 'test.sh': script }, config: ASKING, env: { SERVICE_TOKEN: 'dummy-token-0123456789' } },
  );
  expect((await p.runPlan()).code).toBe(0);
  expect(promptOf(p, 'fixer')).toMatch(/exited with 1:\n(.*\n){3}4001: not ok - with \[redacted\]/);
  expect(read).toMatchObject({ allowed: true, output: expect.stringMatching(/^not ok - with \[redacted\]\nok 1 /) });
});

test('a test sees no ignored file or empty folder of the agent’s, but what was set up or installed', async () => {
  const kept = 'test -f gen/set-up -a -f node_modules/a';
  const p = await pipelineProject(
    {
      T1: {
        verify: `${kept} && { test -f T1.txt || test -f gen/data -o -d empty -o -f first-try || ! touch first-try; }`,
        writable: '**',
      },
    },
    { implementer: shell('mkdir empty node_modules; touch code gen/data node_modules/a') },
    {
      files: { '.gitignore': 'gen/*\n!gen/keep\nnode_modules\nfirst-try\n', 'gen/keep': '' },
      config: { ...TRUST, worktrees: { setup: 'touch gen/set-up' } },
    },
  );
  expect((await p.runPlan()).json.tasks[0]).toMatchObject({ status: 'done', fixRounds: 1 });
  expect(promptOf(p, 'fixer')).toContain('empty folders: empty/, gen/data\n');
});

test('an edit that git was told to overlook is committed', async () => {
  const hide = 'git update-index --assume-unchanged a; git update-index --skip-worktree b; echo new | tee a b c';
  const p = await pipelineProject(
    { T1: { writable: '**', verify: 'grep new a' } },
    { implementer: shell(hide) },
    { files: { a: 'old', b: 'old' }, config: TRUST },
  );
  expect([(await p.runPlan()).code, p.shown('a'), p.shown('b')]).toEqual([0, 'new', 'new']);
});

test.each(['assume-unchanged', 'skip-worktree'])(
  'what a test writes into a file that it marks %s reaches no later test or commit',
  async (mark) => {
    const verify = `grep old a && git update-index --${mark} a && echo left > a`;
    const p = await pipelineProject(
      { T1: { writable: '**', verify }, T2: { writable: '**', verify } },
      {},
      { files: { a: 'old' }, config: TRUST },
    );
    const { json } = await p.runPlan();
    const passed = { status: 'done', fixRounds: 0 };
    expect([json.tasks, p.shown('a')]).toMatchObject([[passed, passed], 'old']);
  },
);

test('a file or a commit added in a submodule is refused, but not what set-up and tests leave there', async () => {
  const commit = "printf 'cd lib; git add new; git -c user.name=t -c user.email=t@example.invalid commit -m x' | sh";
  const p = await pipelineProject(
    { T1: { writable: '**', verify: 'test -f lib/built -a ! -f lib/left && touch lib/left' } },
    {
      implementer: shell('touch T1.txt lib/new; mkdir lib/__pycache__; touch lib/__pycache__/a'),
      fixer: inTurn(shell(commit), shell('echo git -C lib checkout HEAD~ | sh'), () => DONE),
    },
    { config: { ...TRUST, check: 'test ! -f lib/left', worktrees: { setup: 'touch lib/built' } } },
  );
  p.git('clone', '--quiet', '.', '../lib');
  p.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', join(p.dir, 'lib'), 'lib');
  p.commit({});
  expect((await p.runPlan()).json.tasks[0]).toMatchObject({ status: 'done', fixRounds: 2 });
  expect(p.calls[1].prompt).toContain('in a submodule. Move or remove: lib/new\n');
  expect(p.calls[2].prompt).toContain('submodule lib were changed');
  expect(existsSync(join(p.root, 'lib', 'built'))).toBe(false);
});
