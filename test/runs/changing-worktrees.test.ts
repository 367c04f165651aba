import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isBusy } from '../../src/core/git/failure';
import { Git, gitFailure } from '../../src/core/git/git';
import { fetchPushed } from '../../src/core/github/push';
import { makeProject, until } from '../support/project';
import { finished } from './finished-run';

// Git writes and removes its record of a worktree file by file. These are the states that another git then dies on.
const HALF_MADE = {
  'with an empty commondir': { commondir: '' },
  'with no commit yet': { commondir: '../..\n', HEAD: `${'0'.repeat(40)}\n` },
};

/** Leaves a record half made until a git command has died on it, and gives the result of `action`. */
async function whileHalfMade(p, files, action) {
  const trace = join(p.dir, 'trace');
  p.git('config', '--global', 'trace2.normalTarget', trace);
  for (const [name, text] of Object.entries({ gitdir: join(p.dir, 'other', '.git'), ...files }))
    p.write({ [`.git/worktrees/other/${name}`]: text });
  const died = () => existsSync(trace) && / error .*worktrees\/other/.test(readFileSync(trace, 'utf8'));
  const mended = until(died, 'git to die').then(() =>
    rmSync(join(p.root, '.git/worktrees/other'), { recursive: true }),
  );
  return (await Promise.all([action(), mended]))[0];
}

test('a landing waits for a worktree that another program is adding', async () => {
  const p = await finished();
  const { code, text } = await whileHalfMade(p, HALF_MADE['with an empty commondir'], () => p.muster('land'));
  expect([code, text, p.git('ls-files', 'new.txt')]).toEqual([0, expect.stringContaining('Landed on main'), 'new.txt']);
});

test('so does the first worktree of a run', async () => {
  const p = await makeProject({ agent: async (call) => `Wrote: ${await call.write('new.txt', 'new\n')}` });
  const run = () => p.muster('run', '--task', 'Add it', '--json');
  const { json } = await whileHalfMade(p, HALF_MADE['with an empty commondir'], run);
  expect([json.status, p.calls.length, p.shown('new.txt')]).toEqual(['done', 1, 'new']);
});

test.each(Object.entries(HALF_MADE))('a fetch waits for a worktree %s', async (_, files) => {
  const [p, remote] = [await makeProject(), await makeProject({ files: { 'theirs.txt': 'theirs\n' } })];
  p.git('remote', 'add', 'origin', remote.root);
  const fetch = () => fetchPushed(new Git(p.root, p.env), 'origin', 'main', 'refs/fetched');
  expect(await whileHalfMade(p, files, fetch)).toBe(remote.git('rev-parse', 'main'));
});

// Git 2.39 said each of these while other processes added, removed and pruned worktrees.
test.each([
  'failed to read .git/worktrees/wa/commondir: No such file or directory',
  'failed to read .git/worktrees/wa/commondir: Success',
  'bad object worktrees/wa/HEAD',
  "Invalid path '/r/.git/worktrees/wa': No such file or directory",
  "Invalid path '/r/.git/worktrees': No such file or directory",
  "could not create directory of '.git/worktrees/wa': No such file or directory",
  "could not open '.git/worktrees/wa/locked' for writing: No such file or directory",
])('"%s" is waited out, and has its own way on if it lasts', (words) => {
  const result = { exitCode: 128, stdout: '', stderr: `fatal: ${words}\n` };
  expect([isBusy(result.stderr), gitFailure(['fetch'], result, 'Check the remote.').message]).toEqual([
    true,
    expect.stringContaining('delete its half-made record'),
  ]);
});

test.each([
  'bad object refs/heads/worktrees/HEAD',
  "could not create directory of '.git/worktrees/wa': Permission denied",
  "could not open '.git/worktrees/wa/locked' for writing: No space left on device",
  "Invalid path '/data/worktrees/run/m1-1': No such file or directory",
])('"%s" is not waited out', (words) => {
  expect(isBusy(`fatal: ${words}\n`)).toBe(false);
});
