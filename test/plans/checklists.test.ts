import { describe, expect, it } from 'vitest';
import { PLAN_LIMITS } from '../../src/core/plans/limits';
import { readPlan } from '../../src/core/plans/reader';
import { errorsOf, KIRO_PLAN, read } from './fixtures';

const rows = (text: string) => read(text).plan.tasks.map(({ id, goal, depends }) => `${id} ${goal} <${depends}`);

describe('a checklist', () => {
  it('of Kiro gives its open subtasks in order, each with its details and its parent', () => {
    const { plan, problems } = read(KIRO_PLAN);
    expect(rows(KIRO_PLAN)).toEqual([
      'T2 Parse dates <',
      'T3.2 Print the rows <T2',
      'T4.1 Write CSV <T3.2',
      'T4.2 Write JSON <T4.1',
    ]);
    expect(plan).toMatchObject({ format: 'checklist', constraints: 'A calendar of tides.' });
    expect(plan.tasks[0]).toMatchObject({ files: ['src/dates.ts'], scope: { writable: [] } });
    expect(plan.tasks[0]?.accept).toMatch(/ISO 8601.*31st of April.*Requirements: 1\.1/s);
    expect(plan.tasks[1]?.details).toMatch(/Print the table\n- Use one row for each day$/);
    expect(plan.tasks[3]?.details).toMatch(/Export$/);
    expect(problems).toMatchObject([{ line: 18, severity: 'warning', message: expect.stringContaining('3.3') }]);
  });

  it('of OpenSpec gives its numbers as ids, and runs marked tasks side by side', () => {
    const text = [
      '## 1. Model',
      '- [x] 1.1 Add the type',
      '- [ ] **1.2** (P) Add a/b.ts',
      '- [ ] **1.3 Add c.** Soon',
      '## 2. Views',
      '- [ ] 2.1 (P) Add a/c.ts',
      '- [ ] 2.2 (P) Add a/d.ts',
      '- [ ] 2.3 (P) Add a/e.ts\n  - _Depends: 2.1, 9.9_',
    ].join('\n');
    expect(rows(text)).toEqual([
      'T1.2 Add a/b.ts <',
      'T1.3 Add c. Soon <T1.2',
      'T2.1 Add a/c.ts <T1.3',
      'T2.2 Add a/d.ts <T1.3',
      'T2.3 Add a/e.ts <T1.3,T2.1',
    ]);
    expect(read(text).plan.tasks[2]).toMatchObject({
      details: 'This task is part of: 2. Views',
      scope: { writable: ['a/c.ts'] },
    });
  });

  it.each([
    ['other bullets', '* [X] Old\n+ [ ] Read\n1. [ ] Print'],
    ['no bullets', 'Soon\n[x] Old\n[ ] Read\n\nLater\n-[] Print'],
    ['a struck item and an empty one', '- [ ] ~~Old~~\n- [ ] Read\n- [ ] TODO: Print\n- [ ] '],
    ['groups', '- [x] Old\n- [ ] Tides\n  - [ ] Read\n- Output\n  - [ ] Print'],
    ['an open parent of ticked steps', '- [x] Old\n- [ ] Read\n  - [x] Try\n- [ ] Print'],
    ['numbers that start again', '- [x] 1. Old\n- [ ] 2. Read\n# More\n- [ ] 1. Print'],
    ['a folded part', '<details>\n<summary>Soon</summary>\n- [x] Old\n- [ ] Read\n</details>\n\n- [ ] Print'],
    ['quoted boxes', '- [x] Old\n- [ ] Read\n\n> - [ ] No\n\n<!--\n- [ ] No\n-->\n```\n- [ ] No\n```\n- [ ] Print'],
    ['criteria', '- [x] Old\n- [ ] Read\n\n**Acceptance criteria:**\n- [ ] Is fast\n## Then\n- [ ] Print'],
  ])('with %s is numbered by place', (_, text) => {
    expect([rows(text), errorsOf(text)]).toEqual([['T2 Read <', 'T3 Print <T2'], []]);
  });

  it('gives a task the words above its list, and the code below it', () => {
    const [first, second] = read('Server\n- [ ] Answer\n```\n{ ok }\n```\nClient\n- [ ] Ask').plan.tasks;
    expect([first?.details, first?.accept, second?.details]).toEqual([
      'This task is part of: Server',
      'Answer\n```\n{ ok }\n```',
      'This task is part of: Client',
    ]);
  });

  it('is refused if all is ticked, or if a fence hides a task', () => {
    expect(errorsOf('- [x] Read')).toEqual([expect.stringContaining('marked as done')]);
    expect(errorsOf('- [ ] Read\n```\n- [ ] Print')).toEqual([expect.stringMatching(/^2: .*line 3 is hidden/)]);
  });

  it('reads the same with CRLF and a BOM', () => {
    expect(read(`\uFEFF${KIRO_PLAN.replaceAll('\n', '\r\n')}`)).toEqual(read(KIRO_PLAN));
  });
});

describe('a plan in prose', () => {
  const design = `# Cache the tides\n\n## Context\n${'Each request reads the gauge again. '.repeat(40)}\n`;

  it.each([
    ['steps', `${design}## Steps\n1. Add a cache\n2. Use it`],
    ['labels', `${design}### Backend: the cache\n**Files:** a.ts\n**Verify:** by hand\n`],
    ['a few boxes', `${design}## Later\n- [ ] Measure it`],
    ['boxes that are checks', '# Cache the tides\nAdd a cache.\n## Verification\n- [ ] A second request is fast'],
    ['a quoted task', `${design}\nA plan looks like this.\n\n\`\`\`\n### Task 1: A\n\`\`\`\n`],
    ['plain bullets', '# Cache the tides\n- Add a cache\n- Use it'],
  ])('with %s is for the planner, who cannot answer with one', (_, text) => {
    expect(read(text, { prose: true })).toEqual({
      plan: { format: 'prose', title: 'Cache the tides', constraints: '', tasks: [] },
      problems: [],
    });
    expect(errorsOf(text)).toHaveLength(1);
  });

  it('with no heading is titled with its file’s name', () => {
    const { plan } = readPlan(design.replace(/^#.*\n/gm, ''), '/plans/tide-cache.md', { prose: true });
    expect(plan).toMatchObject({ format: 'prose', title: 'tide-cache' });
  });

  it.each([
    ['# Only a title', 'no tasks'],
    ['### T1: Encode\n- accept: it encodes', 'needs "verify"'],
    ['```markdown\n### T1: Encode\n- accept: a\n- verify: b\n```', 'hidden by this code fence'],
    ['word '.repeat(PLAN_LIMITS.proseBytes / 4), 'too large'],
  ])('is not what an empty, broken or huge plan is taken for (%#)', (text, cause) => {
    expect(errorsOf(text, { prose: true })).toEqual([expect.stringContaining(cause)]);
  });
});
