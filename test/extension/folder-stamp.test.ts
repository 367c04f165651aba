import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { atOnce } from '../../src/core/backlog/steps';
import { requireProject } from '../../src/core/project';
import { stampOf } from '../../src/extension/folder-contents';

test.each([
  '.collaboration/tasks/backlog/TASK_1.yaml',
  '.taskmaster/tasks/tasks.json',
  'backlog/tasks/task-1.md',
  '.backlog/tasks/task-1.md',
  'backlog.config.yml',
  '.formation/config.yaml',
  '.formation/solo/audit.yaml',
])('polling sees %s being made, edited and removed', (path) => {
  const root = mkdtempSync(join(tmpdir(), 'muster-stamp-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const stamp = () => atOnce(stampOf({ name: '', root, skills: [], settingsProblems: [] }));
  const file = join(root, path);
  const stamps = [stamp()];
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, 'one');
  stamps.push(stamp());
  expect(stamp()).toBe(stamps[1]);
  // A file's times move in ticks.
  for (const { ctimeMs } = statSync(file); statSync(file).ctimeMs === ctimeMs; ) writeFileSync(file, 'two');
  stamps.push(stamp());
  rmSync(file);
  stamps.push(stamp());
  expect(stamps.filter((each, at) => each === stamps[at - 1])).toEqual([]);
});

test('polling sees a record of a taken task, and from then on a branch that moves', () => {
  const root = mkdtempSync(join(tmpdir(), 'muster-stamp-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (line: string) =>
    execFileSync('git', `-c user.name=ann -c user.email=ann@example.invalid ${line}`.split(' '), { cwd: root, env });
  for (const line of ['init -q', 'commit --allow-empty -m One', 'commit --allow-empty -m Two']) git(line);
  const project = requireProject(root);
  const stamp = () => atOnce(stampOf({ name: '', root, project, skills: [], settingsProblems: [] }));
  const stamps = [stamp()];
  mkdirSync(join(root, '.git/muster/tasks'), { recursive: true });
  stamps.push(stamp());
  git('status');
  expect(stamp()).toBe(stamps[1]);
  git('reset --hard HEAD~');
  expect(new Set([...stamps, stamp()]).size).toBe(3);
});
