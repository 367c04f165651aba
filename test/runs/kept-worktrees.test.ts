import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textOf } from '../../src/core/files';
import { pipelineProject } from '../support/pipeline';
import { makeProject } from '../support/project';

const INSTALL = 'echo >> ~/setups && mkdir -p node_modules/lib && cp package-lock.json node_modules/lib/index.js';
const FILES = { '.gitignore': 'node_modules\n.env\n*.log\ndist\n', 'package-lock.json': 'one\n' };

/** Each run's agent does the next of `turns`, and then writes a file. */
async function project(turns, worktrees = {}) {
  const p = await makeProject({
    files: FILES,
    config: { permissions: 'trust', proof: false, worktrees: { setup: INSTALL, ...worktrees } },
    agent: async (call) => {
      await turns[p.calls.length - 1]?.(call);
      await call.write(`run-${p.calls.length}.txt`, 'work\n');
      return 'Done.';
    },
  });
  return {
    ...p,
    run: async () => expect((await p.muster('run', '--task', 'Work')).code).toBe(0),
    setups: () => (textOf(join(p.env.HOME, 'setups')) ?? '').length,
    kept: async () => (await p.muster('worktrees', '--json')).json.worktrees,
  };
}

test('the next run needs no set-up, and finds nothing of the last run in its worktree', async () => {
  let seen: object;
  const leaveTraces = ({ cwd }) => {
    for (const path of ['notes.log', 'node_modules/lib/added.js', '.env']) writeFileSync(join(cwd, path), 'left');
  };
  const look = ({ cwd }) => {
    const [top, lib] = ['.', 'node_modules/lib'].map((path) => readdirSync(join(cwd, path)));
    seen = { top, lib, env: readFileSync(join(cwd, '.env'), 'utf8') };
  };
  const p = await project([leaveTraces, look], { copy: ['.env'] });
  p.write({ '.env': 'PORT=1\n' });
  await p.run();
  const [{ path }] = await p.kept();
  expect(existsSync(join(path, '.env'))).toBe(false);
  const { id, head } = p.state();
  expect((await p.muster('discard', id, '--yes')).code).toBe(0);
  expect(p.git('rev-list', '--all', '--reflog')).not.toContain(head);

  await p.run();
  expect([p.setups(), p.calls[1].cwd]).toEqual([1, path]);
  expect(seen).toEqual({
    top: ['.env', '.formation', '.git', '.gitignore', 'README.md', 'node_modules', 'package-lock.json'],
    lib: ['index.js'],
    env: 'PORT=1\n',
  });
  expect((await p.muster('worktrees', '--clear')).stdout).toMatch(/^Removed 1 worktree of/);
  expect([p.worktrees(), p.git('worktree', 'list').split('\n').length]).toEqual([[], 1]);
});

test.each([
  ['changed an installed file', ({ cwd }) => writeFileSync(join(cwd, 'node_modules/lib/index.js'), 'two\n'), {}],
  ['removed an installed file', ({ cwd }) => rmSync(join(cwd, 'node_modules/lib/index.js')), {}],
  ['may keep nothing', undefined, { keepGb: 0 }],
  ['would pass the cap', undefined, { keepGb: 1e-8 }],
])('no worktree is kept from a run that %s', async (_, turn, worktrees) => {
  const p = await project([turn], worktrees);
  await p.run();
  expect([await p.kept(), p.worktrees()]).toEqual([[], []]);
});

test.each([
  ['a lockfile', INSTALL, { 'package-lock.json': 'two\n' }, 'node_modules/lib/index.js'],
  ['what the set-up builds from', `${INSTALL} && cp README.md dist`, { 'README.md': 'two\n' }, 'dist'],
])('a kept worktree is set up again after a change to %s', async (_, setup, change, made) => {
  const seen: string[] = [];
  const p = await project([undefined, ({ cwd }) => seen.push(readFileSync(join(cwd, made), 'utf8'))], { setup });
  await p.run();
  p.commit(change);
  await p.run();
  expect([p.setups(), seen, p.calls[1].cwd]).toEqual([2, ['two\n'], p.calls[0].cwd]);
});

test('edits in a worktree that an earlier run made outlive a crash, and the discard of that run', async () => {
  const crash = async (call) => {
    await call.write('half.txt', 'half\n');
    await p.kill();
  };
  const p = await project([undefined, crash]);
  await p.run();
  const first = p.state().id;
  await p.muster('run', '--task', 'Work');
  expect(p.calls[1].cwd).toBe(p.calls[0].cwd);
  expect([(await p.muster('discard', first, '--yes')).code, await p.kept()]).toEqual([0, []]);
  expect([(await p.muster('resume')).code, p.shown('half.txt')]).toEqual([0, 'half']);
});

test('a base that is red in a kept worktree is tried in a new one', async () => {
  const setup = 'mkdir -p node_modules && cp README.md node_modules/generated';
  const config = { permissions: 'trust', proof: false, check: 'cmp README.md node_modules/generated' };
  const p = await pipelineProject({ T1: {} }, {}, { files: FILES, config: { ...config, worktrees: { setup } } });
  expect((await p.runPlan()).code).toBe(0);
  p.commit({ 'README.md': 'Another.\n' });
  const { code, stderr } = await p.runPlan();
  expect([code, stderr]).toEqual([0, expect.stringContaining('is tried in a new one')]);
});
