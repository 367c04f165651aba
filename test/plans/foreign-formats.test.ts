import { describe, expect, it } from 'vitest';
import { errorsOf, read, SPEC_KIT_PLAN, SUPERPOWERS_PLAN } from './fixtures';

describe('spec-kit', () => {
  it('leaves out done tasks, orders the rest, and takes scopes from the paths', () => {
    const { plan, problems } = read(SPEC_KIT_PLAN);
    expect([plan.format, plan.title, problems]).toEqual(['spec-kit', 'Tide tables', []]);
    expect(plan.tasks.map(({ id, depends, scope }) => [id, depends, scope.writable])).toEqual([
      ['T002', [], ['src/tide.ts']],
      ['T003', [], ['src/port.ts']],
      ['T004', ['T002'], ['src/tide.ts']],
      ['T005', ['T002', 'T003', 'T004'], ['app/(site)/[port]/route.ts']],
      ['T006', ['T002', 'T003', 'T004', 'T005'], ['README.md']],
      ['T007', ['T005', 'T006'], []],
    ]);
    expect(plan.tasks[0]).toMatchObject({ accept: 'Add the Tide type in src/tide.ts', line: 8 });
    expect(plan.tasks[3]?.details).toContain('Print a table.');
    expect(plan.constraints).toContain('specs/001-tides');
  });

  it('keeps two wide phases in order with few links', () => {
    const phase = (from: number) =>
      `## Phase ${from}\n${Array.from({ length: 100 }, (_, at) => `- [ ] T${from + at} [P] Add a/${from + at}.ts\n`).join('')}`;
    const { tasks } = read(phase(100) + phase(200)).plan;
    expect(tasks[100]?.depends).toEqual(tasks.slice(0, 100).map(({ id }) => id));
    expect(tasks.slice(101).map(({ depends }) => depends)).toEqual(Array(99).fill(['T200']));
  });

  it('warns of an item among the tasks that has no id', () => {
    expect(read('- [ ] T1 a\n- [ ] b').problems).toMatchObject([{ line: 2, severity: 'warning' }]);
  });

  it('reads a range of dependencies, and refuses one that is missing', () => {
    const three = '- [ ] T1 [P] a\n- [ ] T2 [P] b\n- [ ] T3 [P] c\n';
    expect(read(`${three}- [ ] T4 [P] d (depends on T1-T3)`).plan.tasks[3]?.depends).toEqual(['T1', 'T2', 'T3']);
    expect(errorsOf(`${three}- [ ] T4 d (depends on T1, T9)`)).toEqual([expect.stringMatching(/^4: .*T9/)]);
  });
});

describe('superpowers', () => {
  it('reads files, order and the commands that are meant to pass', () => {
    const { plan, problems } = read(SUPERPOWERS_PLAN);
    expect([plan.format, problems]).toEqual(['superpowers', []]);
    expect(plan.constraints).toBe('**Goal:** Print tide tables.\n\n- No new packages.');
    expect(plan.tasks.map(({ id, depends, scope, verify }) => [id, depends, scope.writable, verify])).toEqual([
      [
        'T1',
        [],
        ['src/gauge.py', 'src/main.py', 'tests/test_gauge.py', 'src/units.py'],
        'pytest tests/test_gauge.py -v',
      ],
      ['T3', ['T1'], ['README.md'], undefined],
    ]);
    expect(plan.tasks[0]?.accept).toContain('Step 4: Run the tests');
  });

  it.each([
    ['Task A1: Read', 'Task B2.1 - Print', ['A1', 'B2.1']],
    ['Task A: Read', '**Task B: Print**', ['A', 'B']],
    ['Task 1: Read', '🚀 Task A1: Print', ['T1', 'A1']],
    ['任务 1：Read', '任务十二、Print', ['T1', 'T12']],
    ['タスク1: Read', 'Задача №2. Print', ['T1', 'T2']],
    ['Tâche 1 : Read', 'AUFGABE 2 — Print', ['T1', 'T2']],
    ['T001: Read', 'T002 [P]: Print', ['T001', 'T002']],
  ])('reads the headings %j and %j', (first, second, ids) => {
    const steps = '**Files:** `a.ts`\n\n**Dependencies:** none\n\n- [ ] Step 1\n';
    const { plan, problems } = read(`# Tasks: Tides\n## Task list\n### ${first}\n${steps}### ${second}\n${steps}`);
    expect([problems, plan.tasks.map(({ id, goal, depends }) => [id, goal, depends])]).toEqual([
      [],
      [
        [ids[0], 'Read', []],
        [ids[1], 'Print', [ids[0]]],
      ],
    ]);
  });

  it('takes a tick at either end of a heading as done', () => {
    const headings = ['✅ Task 1: A', 'Task 2: B ✅', 'Task 3: C ✅ DONE today', 'Task 4: Show ✅ in the list'];
    const { plan, problems } = read(headings.map((text) => `## ${text}\n`).join(''));
    expect([plan.tasks, problems]).toMatchObject([[{ id: 'T4' }], [{ line: 4, severity: 'warning' }]]);
  });

  it('reads past a fence in a step that holds unindented lines', () => {
    const step = '- [ ] Commit\n\n  ```sh\n  git commit -m "A\n\nWhy."\n  ```\n';
    const { plan, problems } = read(`### Task 1: A\n${step}### Task 2: B\n${step}`);
    expect([plan.tasks.map(({ accept }) => `${accept}\n`), problems]).toEqual([[step, step], []]);
  });

  it.each([
    ['Run: `t`\nExpected: 12 passed, 0 failed', 't'],
    ['**Run:** `t` Expected: PASS', 't'],
    ['Run:\n```\na\nb\n```\nExpected: all green', 'a && b'],
    ['Run: `cd a && t`\nExpected: PASS\n\nRun: `u`\nExpected: PASS', '(cd a && t) && u'],
    ['Run: `t`\nExpected: exit code 1', undefined],
    ['Run: `t`\nExpected: 2 passed, 1 failed', undefined],
    ['Run: `t`\nExpected: ImportError', undefined],
    ['Run: `t` (should fail)', undefined],
    ['**Step 2: Check that it fails**\n\nRun: `t`', undefined],
    ['Run: `git commit -m x`\nExpected: one commit', undefined],
    ['Run: the whole suite, as in Task 3.\nExpected: PASS', undefined],
    ['Run: all tests in `a.test.ts`\nExpected: PASS', undefined],
    ['Run: same as above\nExpected: PASS\n\nRun: `t`\nExpected: PASS', 't'],
    ['Run: make sure that it builds\nExpected: PASS', undefined],
    ['Run: unit and browser tests.\nExpected: PASS', undefined],
    ['Run: npm test (from the root)\nExpected: PASS', undefined],
    ['Run: make all\nExpected: PASS', 'make all'],
    ['Run: go test ./...\nExpected: PASS', 'go test ./...'],
    ['Run: ruff check .\nExpected: PASS', 'ruff check .'],
    ['Run: tests/all.sh\nExpected: PASS', 'tests/all.sh'],
    ['Run: pytest -k "not the slow one"\nExpected: PASS', 'pytest -k "not the slow one"'],
    ['Run: `npm run dev`\nExpected: the page loads', undefined],
  ])('takes the verify of %j', (steps, verify) => {
    expect(read(`### Task 1: A\n\n${steps}`).plan.tasks.map((each) => each.verify)).toEqual([verify]);
  });
});

it.each([SPEC_KIT_PLAN, SUPERPOWERS_PLAN])('reads CRLF and a BOM like a clean file', (text) => {
  expect(read(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(read(text));
});
