import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { atOnce } from '../../src/core/backlog/steps';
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
