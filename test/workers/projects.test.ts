import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DONE, GOOD_ROLES, writing } from '../support/roles';
import { startCluster, workerAt } from './cluster';

const TRUST = { permissions: 'trust' };

test('a scheduler plans and builds a task on a worker, which gets the whole output of a red test', async () => {
  let output: string;
  const fixer = async (call) => {
    output = readFileSync(/\/\S+\.log/.exec(call.prompt)[0], 'utf8');
    return writing({ 'T1.txt': 'right' })(call);
  };
  const verify = 'grep -q right T1.txt || { seq 20000; false; }';
  const { p, workers } = await startCluster([1], { T1: { verify } }, { fixer }, { config: TRUST });
  await p.muster('tasks', 'add', 'Make it so');
  p.commit({});
  const { code, text } = await p.muster('run', '--skill', 'overnight', '--land');
  expect([code, p.read('T1.txt')], text).toEqual([0, 'right']);
  expect(output).toContain('\n10000\n');
  expect(p.cast()).toContain('planner');
  expect(p.calls.filter(({ cwd }) => !workerAt(workers, cwd))).toEqual([]);
});

test('a shallow clone, uncommitted work and an attached file reach a worker, and the hooks run at home', async () => {
  const seen: string[] = [];
  const implementer = async (call) => {
    seen.push(await call.read('README.md'), await call.read(/\/\S+notes\.txt/.exec(call.prompt)[0]));
    return GOOD_ROLES.implementer(call);
  };
  const { p } = await startCluster([1], { T1: {} }, { implementer }, { config: TRUST });
  const first = p.git('rev-parse', 'HEAD');
  p.commit({ 'later.txt': 'x' });
  p.write({ '.git/shallow': `${p.git('rev-parse', 'HEAD')}\n`, 'README.md': 'Not committed.' });
  p.git('reflog', 'expire', '--expire=now', '--all');
  p.git('prune');
  expect(() => p.git('cat-file', '-e', first)).toThrow();
  p.write({ '.git/hooks/commit-msg': '#!/bin/sh\necho "Hooked: yes" >> "$1"\n' }, 0o755);
  writeFileSync(join(p.dir, 'notes.txt'), 'Attached.');

  const { code, json, text } = await p.runPlan('--dirty', 'include', '--attach', join(p.dir, 'notes.txt'));
  expect([code, seen], text).toEqual([0, ['Not committed.', 'Attached.']]);
  expect(p.git('log', '-1', '--format=%B', json.branch)).toContain('Hooked: yes');
});

test('deleted, executable and binary files come back as they are, and a reviewer that edits is void', async () => {
  const implementer = async (call) => {
    await call.shell("rm old.txt; printf 'a\\0b' > T1.txt; chmod +x T1.txt; ln -s T1.txt link");
    return DONE;
  };
  const reviewer = (call) => {
    if (p.calls.length === 2) writeFileSync(join(call.cwd, 'README.md'), 'Edited.');
    return GOOD_ROLES.reviewer(call);
  };
  const options = { config: TRUST, files: { 'old.txt': 'x' } };
  const { p } = await startCluster(
    [1],
    { T1: { writable: 'T1.txt, old.txt, link' } },
    { implementer, reviewer },
    options,
  );
  const { code, json, text } = await p.runPlan();
  expect(code, text).toBe(0);
  expect(p.git('diff', '--summary', 'main', json.branch)).toMatch(/100755 T1.txt\n.*120000 link\n delete .* old.txt$/);
  expect([p.shown('T1.txt'), p.cast()]).toEqual(['a\0b', ['implementer T1', 'reviewer T1', 'reviewer T1']]);
});

test('a resolver on a worker sees the conflict and both sides of the merge', async () => {
  let seen: string;
  const implementer = (call) => {
    p.commit({ 'T1.txt': 'theirs\n' });
    return GOOD_ROLES.implementer(call);
  };
  const resolver = async (call) => {
    seen = (await call.shell('cat T1.txt; git show HEAD:T1.txt MERGE_HEAD:T1.txt | sort')).output;
    return writing({ 'T1.txt': 'both\n' })(call);
  };
  const { p, workers } = await startCluster([1], { T1: {} }, { implementer, resolver }, { config: TRUST });
  const { code, text } = await p.runPlan('--land');
  expect([code, p.read('T1.txt')], text).toEqual([0, 'both\n']);
  expect(seen).toMatch(/^<<<<<<<.*>>>>>>>[^\n]*\n(T1\ntheirs|theirs\nT1)/s);
  expect(p.calls.filter(({ cwd }) => !workerAt(workers, cwd))).toEqual([]);
});

test('a single agent works on a worker, whose sandbox lets a set-up install hooks as husky does', async () => {
  const setup = 'git config core.hooksPath .hooks && mkdir -p .hooks && touch .hooks/installed';
  const config = { worktrees: { setup }, check: 'test -f .hooks/installed' };
  const options = { config, files: { '.gitignore': '.hooks\n' } };
  const { p, workers } = await startCluster([1], {}, { agent: writing({ 'new.txt': 'x' }) }, options);
  p.git('config', 'core.hooksPath', '.hooks');
  const { code, text } = await p.muster('run', 'Add it');
  expect([code, p.shown('new.txt'), workerAt(workers, p.calls[0].cwd)], text).toEqual([0, 'x', workers[0]]);
});
