import { spawnSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { errorsOf, MUSTER_PLAN, read, task } from './fixtures';

const first = (text: string) => read(text).plan.tasks[0];
const withoutLines = (text: string) => {
  const { plan, problems } = read(text);
  return { ...plan, tasks: plan.tasks.map((each) => ({ ...each, line: 0 })), problems };
};

it('reads every key', () => {
  const { plan, problems } = read(MUSTER_PLAN);
  expect(problems).toEqual([]);
  expect(plan).toMatchObject({
    title: 'Add tide tables',
    constraints: 'Do not change the public API.',
    format: 'muster',
  });
  expect(plan.tasks[0]).toEqual({
    id: 'T1',
    goal: 'Parse the gauge files',
    details: '',
    files: ['src/gauge.ts', 'src/table.ts'],
    accept: 'parse() reads heights in metres and in feet',
    verify: 'npm test -- gauge',
    readonly: false,
    scope: { writable: ['src/gauge.ts', 'test/gauge.test.ts'], forbidden: ['package.json'] },
    rules: [],
    depends: [],
    budget: 50,
    line: 6,
  });
  expect(plan.tasks[1]).toMatchObject({ scope: { writable: ['src/table.ts'] }, depends: ['T1'] });
});

it.each<[string, (text: string) => string]>([
  ['CRLF and a BOM', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['upper-case keys', (text) => text.replace(/^- \w+/gm, (key) => key.toUpperCase())],
  ['lower-case ids and headings', (text) => text.replace(/T\d|Global Constraints/g, (id) => id.toLowerCase())],
  ['bold keys', (text) => text.replace(/^- (\w+):/gm, '- **$1**:')],
  ['bold keys with the colon inside', (text) => text.replace(/^- (\w+):/gm, '- **$1:**')],
  [
    'backticked values',
    (text) => text.replace(/^- (?!accept)(\w+): (.*)/gm, (_, k, v) => `- ${k}: \`${v.replaceAll(', ', '`, `')}\``),
  ],
  ['star bullets', (text) => text.replace(/^-/gm, '*')],
  ['no bullets', (text) => text.replace(/^- /gm, '')],
  ['an indented list', (text) => text.replace(/^-/gm, '    -')],
  ['one key indented by mistake', (text) => text.replace('- forbidden', '  - forbidden')],
  ['blank lines', (text) => text.replaceAll('\n', '\n\n')],
  ['trailing spaces', (text) => text.replaceAll('\n', '  \n')],
  [
    'values as lists',
    (text) => text.replace(/^- (files|writable): (.*)/gm, (_, k, v) => `- ${k}:\n  - ${v.replace(', ', '\n  - ')}`),
  ],
  ['a title above', (text) => `Draft of 3 May\n\n${text}`],
  ['pasted headings', (text) => text.replace(/^#.*/gm, (line) => `\x1b[1m${line.replaceAll(' ', '\u00a0')}\x1b[0m`)],
  ['front matter', (text) => `---\nauthor: me\n---\n${text}`],
  ['other heading marks', (text) => text.replace(/### (T\d):/g, '## **$1** —')],
  ['"Task 1" headings', (text) => text.replace(/T(\d)/g, 'Task $1')],
  ['a task in a comment', (text) => `${text}\n<!--\n\n${task('T3')}\n-->\n`.replace('\n<!--', '\n## Later\n<!--')],
])('reads a plan with %s like a clean one', (_, change) => {
  expect(withoutLines(change(MUSTER_PLAN))).toEqual(withoutLines(MUSTER_PLAN));
});

describe('verify', () => {
  it.each([
    'npx jest src/**/*.test.ts __tests__/*_a_*.js',
    String.raw`grep -E "a\.b\\c\*" 'x  y' && test $(wc -l < f) -gt 1 # count`,
    'test "`cat a`" = "&amp; <b> [x](y)"',
    '"./my tool" --name "x"',
    '! grep -rn TBD src',
    '[ -f a.txt ]',
    'npm test -- \\\ncsv',
  ])('comes through as typed: %s', (command) => {
    const { plan, problems } = read(task('T1', { verify: command }));
    expect([plan.tasks[0]?.verify, problems]).toEqual([command, []]);
  });

  it.each([
    ['`npm test` (should pass)', 'npm test'],
    ['``echo `date` ``', 'echo `date`'],
    ['`a` and `b`', 'a && b'],
    ['\n  - `a`\n  - b', 'a && b'],
    ['\n  ```sh\n  a\n  b\n  ```', 'a && b'],
    ['\n```\na *\n```', 'a *'],
    ['npm test\n  --silent', 'npm test --silent'],
    ['npm test\nThis is a note.', 'npm test'],
  ])('is found in %j', (verify, command) => expect(first(task('T1', { verify }))?.verify).toBe(command));

  it
    .skipIf(process.platform === 'win32')
    .each([
      '\n  ```\n  false\n  true\n  ```',
      '\n  ```\n  false # first\n  for a in b; do true; done\n  ```',
      '\n  - false\n  - false || true',
      '\n  - true # first\n  - false',
    ])('fails when any of several commands does: %j', (verify) => {
    expect(spawnSync(first(task('T1', { verify }))?.verify ?? '', { shell: true }).status).toBe(1);
  });
});

it.each([
  ['src/**/*.{ts,tsx}, __init__.py', ['src/**/*.{ts,tsx}', '__init__.py']],
  ['**/*.ts, docs/**', ['**/*.ts', 'docs/**']],
  ['app/[id]/page.tsx, app/(shop)', ['app/[id]/page.tsx', 'app/(shop)']],
  ['[a.ts, "b c.ts"]', ['a.ts', 'b c.ts']],
  ['./a.ts:12-34 (new, small); src\\b.ts', ['a.ts', 'src/b.ts']],
  ['a.ts b.ts', ['a.ts', 'b.ts']],
  ['docs/my notes.md', ['docs/my notes.md']],
  ['none', []],
])('reads the paths in %s', (writable, paths) =>
  expect(first(task('T1', { writable }))?.scope.writable).toEqual(paths),
);

it('keeps what is no path in forbidden as a rule', () => {
  const forbidden = 'Makefile, changing names, types, or `a.ts` exports, `vendor/`';
  expect(first(task('T1', { forbidden }))).toMatchObject({
    scope: { forbidden: ['Makefile', 'vendor/'] },
    rules: ['changing names, types, or `a.ts` exports'],
  });
});

it('hands on all else under a task, and warns of a misspelled key', () => {
  const { plan, problems } = read(
    `${task('T1', { accept: 'one\n  two', writble: 'a' })}\n#### Hint\nUse \`x\`.\n## Notes\nNo.`,
  );
  expect(plan.tasks[0]).toMatchObject({ accept: 'one\ntwo', details: '- writble: a\n\n#### Hint\nUse `x`.' });
  expect(problems).toMatchObject([{ line: 4 + 1, severity: 'warning', message: expect.stringContaining('writble') }]);
});

it('needs neither accept nor verify of a read-only task', () => {
  const text = '### T1: Look\n- readonly: Yes\n\n### T2: Look again\n- agent: explore\n';
  expect([errorsOf(text), read(text).plan.tasks.map(({ readonly }) => readonly)]).toEqual([[], [true, true]]);
});

it('leaves a verify in words to the check, and says so', () => {
  const { plan, problems } = read('### T1: A\n- accept: It works\n- verify: the whole suite passes\n');
  expect([plan.tasks[0].verify, plan.tasks[0].accept]).toEqual([undefined, 'It works\nthe whole suite passes']);
  expect(problems).toMatchObject([{ line: 3, severity: 'warning' }]);
});

it('reads the attempts of a task, and refuses a number that it cannot run', () => {
  const attemptsIn = (attempts: string) => read(task('T1', { attempts })).plan.tasks[0].attempts;
  expect(['3', '`10`', '2 attempts', 'none'].map(attemptsIn)).toEqual([3, 10, 2, undefined]);
  for (const attempts of ['0', '11', '2.5', 'many']) {
    expect(read(task('T1', { attempts })).problems).toMatchObject([
      { line: 4, severity: 'error', message: expect.stringContaining('a whole number from 1 to 10') },
    ]);
  }
});
