import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { readBacklog } from '../../src/core/backlog/reader';
import { listSkills } from '../../src/core/skills/catalog';
import { type Folder, withLastGood } from '../../src/extension/folder-contents';
import { mayBePlan } from '../../src/extension/plan-files';
import { skillRows } from '../../src/extension/views/skill-rows';
import { taskRows } from '../../src/extension/views/task-rows';
import { drawn } from './journals';

let folder: Folder;
beforeEach(() => {
  folder = { name: 'repo', root: mkdtempSync(join(tmpdir(), 'muster-rows-')), skills: [], settingsProblems: [] };
});
afterEach(() => rmSync(folder.root, { recursive: true }));

function save(path: string, text: string) {
  mkdirSync(dirname(join(folder.root, path)), { recursive: true });
  writeFileSync(join(folder.root, path), text);
}

const saveTask = (status: string, id: string, rest: string) =>
  save(`.collaboration/tasks/${status}/${id}_ann.yaml`, `id: ${id}\n${rest}\n`);

function tasks(...unlanded: string[]) {
  folder.backlog = withLastGood(readBacklog(folder.root), folder.backlog);
  return drawn(taskRows(folder, new Set(unlanded)));
}

test('tasks come in the order in which they would be taken, with the next marked and what each waits for', () => {
  saveTask('backlog', 'TASK_1', 'title: Ship\npriority: P0\ndependencies: [TASK_10]');
  saveTask('backlog', 'TASK_10', 'title: Test');
  saveTask('backlog', 'TASK_9', 'title: Build');
  saveTask('active', 'TASK_2', 'title: Plan');
  expect(tasks('TASK_2')).toEqual([
    'Active (1)',
    '  TASK_2: Plan (awaiting landing · P2)',
    'Backlog (3)',
    '  TASK_9: Build (next · P2)',
    '  TASK_10: Test (P2)',
    '  TASK_1: Ship (waits for TASK_10 · P0)',
    'Blocked (0)',
    'Done (0)',
  ]);
});

test('a task whose file breaks keeps its row until it is mended, and one that never read is listed as a problem', () => {
  saveTask('backlog', 'TASK_1', 'title: Ship');
  tasks();
  saveTask('backlog', 'TASK_1', 'title: Ship: it');
  saveTask('backlog', 'TASK_2', 'title: Test: it');
  tasks();
  expect(tasks().filter((line) => line.startsWith(' '))).toEqual([
    expect.stringMatching(/^ {2}TASK_2_ann\.yaml \(line 2: /),
    expect.stringMatching(/^ {2}TASK_1: Ship \(line 2: /),
  ]);
  saveTask('backlog', 'TASK_1', 'title: Ship it');
  expect(tasks()).toContain('  TASK_1: Ship it (next · P2)');
});

test('a broken skill stays listed with its error, and cannot be launched', () => {
  save('.formation/squad/audit.yaml', 'description: fine\nmembers: [');
  const squads = skillRows(listSkills(folder.root, 'skills'), folder).find(({ id }) => id === 'squad');
  const [council, audit] = squads?.children?.() ?? [];
  expect(council?.can).toEqual(['skill', 'launch', 'copy']);
  expect(audit?.description).toMatch(/^line 2: /);
  expect(audit?.can).not.toContain('launch');
});

test.each([
  ['notes.md', '### T1: Encode\r\n- verify: npm test\r\n', true],
  ['plan.md', '### T1: Encode\n', true],
  ['tasks.md', '- [ ] T001 Create src/a.ts\n', true],
  ['2026-01-01-export.md', '### Task 1: Encode\n\n**Files:**\n', true],
  ['tasks.md', '- [ ] 2. Parse dates\n', true],
  ['TODO.md', '* [ ] Parse dates\n', true],
  ['README.md', '## Task 1: Install\nRun the installer.\n- [ ] Tidy up\n', false],
])('%s is told apart as a plan or not', (file, text, isPlan) => {
  expect(mayBePlan(file, text)).toBe(isPlan);
});
