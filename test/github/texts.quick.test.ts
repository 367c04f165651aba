import { expect, test } from 'vitest';
import { harmless } from '../../src/core/reports/published';
import { pullRequestText } from '../../src/core/reports/pull-request-text';
import { memoryPipeline, memoryProject } from '../memory/project';
import { byTask, CLEAN, finding, inTurn, objecting, writing } from '../support/roles';

const shown = (text: string) => harmless(text, 1000).replaceAll('\u2060', '·');

test('the description says what changed, what is proven and what is in doubt', async () => {
  const report = { status: 'DONE_WITH_CONCERNS', summary: 'Added /memory/checkout/T1.txt.', concerns: ['It is slow.'] };
  const roles = {
    implementer: byTask({ T1: writing({ 'T1.txt': 'T1\n' }, report) }),
    reviewer: inTurn(objecting(finding('A vague name.', { severity: 'minor', file: 'T1.txt', line: 1 })), CLEAN),
  };
  const p = memoryPipeline({ T1: {}, T2: { depends: 'T1' } }, roles, { config: { check: 'true' } });
  await p.runPlan({ backlogId: 'GH-12' });
  expect(pullRequestText(p.state()).replace(/ at \w+\./, ' at COMMIT.')).toMatchInlineSnapshot(`
    "Closes #12

    ## What changed

    **T1:** Make T1

    > Added T1.txt.

    **T2:** Make T2

    > Did it.

    ## What is proven

    - \`true\` passes at COMMIT.
    - 2 of 2 tasks proven.
    - T1 (\`test -f T1.txt\`): proven: the command fails without the change and passes with it (no test file was changed).
    - T2 (\`test -f T2.txt\`): proven: the command fails without the change and passes with it (no test file was changed).
    - Agents made 3 reviews.

    ## Open doubts

    - T1: It is slow.
    - Minor in \`T1.txt:1\`: A vague name.

    Written by coding agents, in run \`20300101-000000-0001\` of Muster. Muster ran the commands above itself."
  `);
});

test('work that is not finished closes no issue, and says what is missing', async () => {
  const blocked = () => ({ status: 'BLOCKED', summary: 'There is no key.' });
  const p = memoryPipeline({ T1: {}, T2: { depends: 'T1' } }, { implementer: byTask({ T2: blocked }) });
  await p.runPlan({ backlogId: 'GH-12' });
  expect(pullRequestText(p.state())).toMatch(/^Part of #12\n.*## Open doubts\n\n- Not done: T2, Make T2 \(blocked/s);
});

test("a lone agent's report is quoted and cut, and untested work is called that", async () => {
  const p = memoryProject({ agent: writing({ 'a.txt': 'a\n' }, `# Done\nFixes #3.\n${'More. '.repeat(20_000)}`) });
  await p.run({ backlogId: 'TASK_12' });
  const text = pullRequestText(p.state());
  expect(text).toMatch(/^## What changed\n\n> \*\*Done\*\*\n> Fixes\u2060 #3\./);
  expect(text).toMatch(/No command has tested the last commit\..*No agent has reviewed it\./s);
  expect(text.length).toBeLessThan(10_000);
});

test.each([
  ['Ask @team/core or me@example.invalid', 'Ask @·team/core or me@example.invalid'],
  ['closes #1, Resolved: a/b#2, FIX GH-3', 'closes· #1, Resolved·: a/b#2, FIX· GH-3'],
  ['fixes https://example.invalid/a/b/issues/4', 'fixes· https://example.invalid/a/b/issues/4'],
  ['![x](http://example.invalid) <img> <!-- a < b', '!·[x](http://example.invalid) <·img> <·!-- a < b'],
  ['`@Override` and ``a`<b>`` but \\`@c`', '`@Override` and ``a`<b>`` but \\`@·c`'],
  ['```ts\n@Input() a: B<C>\n```\n@d', '```ts\n@Input() a: B<C>\n```\n@·d'],
])('an agent’s %j does nothing on GitHub', (text, expected) => {
  expect(shown(text)).toBe(expected);
});
