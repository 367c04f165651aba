import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TRUSTING } from '../formations/formation';
import { NO_SANDBOX } from '../sandbox/support';
import { pipelineProject } from '../support/pipeline';
import { promptOf } from '../support/roles';
import { finished, LINES } from './finished-run';

const put = (dir: string, path: string, text: string) => writeFileSync(join(dir, path), text);
const got = (dir: string, path: string) => readFileSync(join(dir, path), 'utf8');

test('edits in an opened result, committed or not, are tested, reviewed and merged, and its set-up is not', async () => {
  const worktrees = { setup: 'echo made > made.txt', copy: ['.env'] };
  const p = await finished({
    config: { ...TRUSTING, worktrees, check: 'test -f made.txt' },
    before: (project) => project.write({ '.env': 'API_KEY=a-long-secret-value-0123\n' }),
  });
  const { path } = (await p.muster('open', '--json')).json;
  expect([got(path, 'new.txt'), got(path, 'made.txt'), existsSync(join(path, '.env'))]).toEqual([
    'new\n',
    'made\n',
    true,
  ]);
  expect(await p.muster('open', '--take')).toMatchObject({ code: 2, stderr: expect.stringContaining('has no edits') });

  put(path, 'new.txt', 'committed by hand\n');
  p.git('-C', path, 'commit', '--quiet', '-am', 'My own commit');
  put(path, 'loose.txt', 'a-long-secret-value-0123\n');
  expect((await p.muster('open', '--take')).stderr).toMatch(/loose.txt holds the value of a key.*still in/s);
  put(path, 'loose.txt', 'not committed\n');
  const taken = await p.muster('open', '--take', '-m', 'Add a loose end', '--json');

  expect(taken).toMatchObject({ code: 0, json: { status: 'done' } });
  expect(p.cast()).toEqual(['agent', 'reviewer']);
  expect(promptOf(p, 'reviewer')).toMatch(
    /edited it by hand.*`test -f made.txt` passed.*\+not committed.*\+committed by hand/s,
  );
  expect(p.git('log', '--format=%s', '-2', p.branch)).toBe('Add a loose end\nMy own commit');
  expect(p.git('diff', '--name-only', 'main', p.branch)).toBe('lines.txt\nloose.txt\nnew.txt');
  expect(await p.muster('open')).toMatchObject({ code: 0, stdout: `${path}\n` });

  await p.muster('land');
  expect((await p.muster('discard', p.id, '--json')).json).toEqual({ id: p.id, discarded: true });
  expect([existsSync(path), p.git('for-each-ref', '--format=%(refname)')]).toEqual([false, 'refs/heads/main']);
});

test('edits outlast a second open, a run that moves on, a landing and a discard', async () => {
  const p = await finished();
  const open = async () => (await p.muster('open', '--json')).json;
  const moveOn = (files: Record<string, string>) => {
    p.git('switch', '--quiet', p.branch);
    p.commit(files);
    p.git('switch', '--quiet', 'main');
  };
  const { path } = await open();
  moveOn({ 'later.txt': 'later\n' });
  expect(await open()).toMatchObject({ path, edited: false, behind: false });
  expect(got(path, 'later.txt')).toBe('later\n');

  put(path, 'lines.txt', LINES.replace('one', 'ONE').replace('ten', 'TEN'));
  moveOn({ 'latest.txt': 'latest\n' });
  expect(await open()).toMatchObject({ path, edited: true, behind: true });
  expect((await p.muster('open', '--take')).code).toBe(0);
  expect([p.shown('lines.txt'), p.shown('latest.txt')]).toEqual([expect.stringContaining('TEN'), 'latest']);

  // A commit outlasts its folder, since it is on a branch.
  put(path, 'new.txt', 'committed\n');
  p.git('-C', path, 'commit', '--quiet', '-am', 'Mine');
  rmSync(path, { recursive: true });
  expect(await open()).toMatchObject({ path, edited: true });
  put(path, 'loose.txt', 'loose\n');
  expect((await p.muster('land')).stderr).toContain(`Your edits in ${path} have not been taken`);
  expect(p.read('new.txt')).toBe('new\n');
  expect((await p.muster('discard', p.id, '--yes', '--json')).json.kept).toEqual([path]);
  expect([p.git('-C', path, 'show', 'HEAD:new.txt'), p.git('-C', path, 'status', '--porcelain')]).toEqual([
    'committed',
    '?? loose.txt',
  ]);
});

test('edits finish a task whose commit was rejected, even outside its scope, and the next task follows', async () => {
  const p = await pipelineProject({ T1: {}, T2: { depends: 'T1' } }, {}, { config: TRUSTING });
  p.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest ! -f T1.txt || test -f notes.txt\n' }, 0o755);
  expect((await p.runPlan()).json.tasks.map(({ status }) => status)).toEqual(['blocked', 'pending']);
  const before = p.calls.length;
  expect((await p.muster('open', '--task', 'T2')).stderr).toContain('T2 has not started');
  expect((await p.muster('open', '--task', 'T9')).stderr).toContain('It has: T1, T2.');

  const { path } = (await p.muster('open', '--task', 't1', '--json')).json;
  expect(got(path, 'T1.txt')).toMatch(/^fixed/);
  put(path, 'notes.txt', 'by hand\n');
  const { code, json } = await p.muster('open', '--take', '--json');

  expect({ code, grants: json.grants }).toMatchObject({ code: 0, grants: [{ path: 'notes.txt', by: 'person' }] });
  expect(p.cast().slice(before)).toEqual(['reviewer T1', 'implementer T2', 'reviewer T2', 'final-reviewer']);
  expect([p.shown('notes.txt'), p.worktrees()]).toEqual(['by hand', [path]]);
});

test.skipIf(NO_SANDBOX)(
  'a set-up is confined, and one that fails still gives the worktree, and what it left is no edit',
  async () => {
    const setup = 'case $PWD in *result) touch half.txt ~/outside; echo "no registry"; false;; esac';
    const p = await finished({ config: { worktrees: { setup } } });
    const { code, json } = await p.muster('open', '--json');
    expect({ code, error: json.setupError }).toEqual({ code: 1, error: expect.stringContaining('no registry') });
    expect([join(json.path, 'half.txt'), join(p.env.HOME, 'outside')].map(existsSync)).toEqual([true, false]);
    expect((await p.muster('open', '--take')).stderr).toContain('has no edits');
  },
);
