import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { buildExport, LONG_PLAN } from '../panel/csv-export';
import { editorOnLedger } from '../panel/in-editor';
import { planText } from '../panel/made-up-run';
import { routes, startRealClaude } from '../support/real-claude';
import { byTask, CLEAN, DONE, GOOD_ROLES, planOf, writing } from '../support/roles';
import { task } from './support/repositories';
import { gate, treeText } from './support/shared-window';

const HOSTILE = [
  '<script>document.title = "ran"</script>',
  '<img src="x" onerror="document.title = \'ran\'">',
  '![a tracker](https://example.invalid/pixel.png)',
  '[Close the editors](command:workbench.action.closeAllEditors)',
  '[Read the standard](https://example.invalid/rfc4180)',
].join('\n\n');

const OPINIONS: Record<string, [string, string]> = {
  correctness: [
    '### Rows are joined without quoting\n`dump()` in `src/dump.js:1` writes a comma inside a value as it is, so the row gains a column.\n\n- Seen with `Smith, J.`\n- No test covers it',
    'I agree with the security reviewer: one encoder would mend both.',
  ],
  security: [
    '### A cell can be a formula\nA value that starts with `=` runs when the file is opened in a spreadsheet.\n\n- Prefix such cells with a quote',
    'Quoting alone does not stop a formula, so the prefix is still needed.',
  ],
  design: ['### Two ways to print\n`Table` and `dump()` each turn rows into text. Keep one.', 'No change.'],
};

const editor = editorOnLedger({
  'billing.md': LONG_PLAN,
  'totals.md': planOf({ T1: {} }).replace('The plan', 'Add totals'),
  'sums.md': `# Add sums

### T1: Sum the rows
- accept: the sum is right
- verify: sh test/sum.sh
- writable: sum.txt, test/sum.sh

### T2: Round the total
- accept: the total is rounded
- verify: sh test/round.sh
- writable: round.txt, test/round.sh
`,
  'parts.md': planText(Array.from({ length: 200 }, (_, at) => (at < 4 ? '' : `T${at - 3}`))),
  '.formation/legion/duo.yaml':
    'readonly: true\nrole: { identity: LEAD }\nmembers: [{ id: designer, name: Designer, role: a }, { id: builder, name: Builder, role: b }]\n',
  ...task('TASK_1', 'Count the rows'),
  ...task('TASK_2', 'Ask the bank'),
});

beforeAll(async () => {
  await editor.vs.setSideBarWidth(350);
  for (const view of ['Skills', 'Tasks']) await editor.vs.pane(view).locator('.pane-header').click();
});

test('a plan is sent back, then edited and approved, and its tasks are drawn as they run', async () => {
  const { vs } = editor;
  const flag = gate();
  editor.play = async (call) => {
    if (call.role === 'implementer' && call.subject === 'T4') await flag.passed;
    return buildExport(call);
  };
  const run = await editor.start({ formation: 'pipeline', task: 'Add CSV export' });
  const panel = await editor.openPanel('Add CSV export');
  await panel.getByText(/Approve the plan.*5 tasks/).waitFor();
  await panel.getByRole('button', { name: 'Send Back…' }).click();
  await vs.enter('Send Back', 'Document it too.');
  await panel.getByText(/Approve the plan.*6 tasks/).waitFor();
  await editor.screenshot('panel-approval');

  await panel.getByRole('button', { name: 'Edit', exact: true }).click();
  await vs.page.locator('.view-line', { hasText: /T2:.Format/ }).click();
  await vs.page.keyboard.press('End');
  await vs.page.keyboard.insertText(' for export');
  await panel.getByText('Approve the plan as you have edited it').waitFor();
  await panel.getByRole('button', { name: 'T2: Format dates and amounts for export. Proposed.' }).waitFor();
  await editor.screenshot('panel-edited');
  await panel.getByRole('button', { name: 'Approve' }).click();
  await panel.getByRole('button', { name: 'T2: Format dates and amounts for export. Done.' }).waitFor();
  expect(editor.agent.calls.find(({ subject }) => subject === 'T2')?.prompt).toContain('amounts for export');

  await editor.openPanel('Add CSV export');
  await panel.getByRole('button', { name: /^T4: .* Running\./ }).waitFor();
  await panel.getByRole('button', { name: /^T5: .* Done\./ }).waitFor();
  await panel.getByRole('region', { name: 'Working now' }).getByText('T4 implementer').waitFor();
  await editor.screenshot('panel-live');
  flag.open();
  await run.ended();
  await panel.getByText('6 of 6 tasks').waitFor();
  const figures = await panel.locator('.figures .value').allInnerTexts();
  expect(figures).toEqual(['6 of 6 tasks', '9 points', `$${run.state().costUsd.toFixed(2)}`]);
});

test('the finished run can be read by keyboard, in each theme, and in a narrow panel', async () => {
  const { vs } = editor;
  const panel = await editor.openPanel('Add CSV export');
  const tab = (name: string) => panel.getByRole('tab', { name });
  const overflow = () => panel.locator('html').evaluate((page) => page.scrollWidth - page.clientWidth);

  await tab('Overview').press('ArrowRight');
  await panel.getByRole('tab', { name: 'Plan', selected: true }).waitFor();
  for (const key of ['Tab', 'ArrowRight', 'Home', 'Enter']) await vs.page.keyboard.press(key);
  const finding = panel.getByRole('article', { name: 'Finding F1' });
  expect(await finding.innerText()).toMatch(/Critical.*src\/csv\.js:5.*Addressed in round 1/s);
  expect(await panel.locator('.round').first().innerText()).toMatch(/Passed\s+node --check src\/csv\.js/);

  for (const theme of ['light', 'high-contrast', 'dark'] as const) {
    await editor.setTheme(theme);
    for (const name of ['Overview', 'Tasks', 'Timeline', 'Cost']) {
      await tab(name).click();
      await editor.screenshot(`panel-${name.toLowerCase()}-${theme}`);
    }
  }
  await vs.setViewport(730, 900);
  onTestFinished(() => vs.setViewport(1400, 900));
  for (const name of ['Overview', 'Plan', 'Tasks', 'Timeline', 'Cost']) {
    await tab(name).click();
    await editor.screenshot(`panel-${name.toLowerCase()}-narrow`);
    expect([name, await overflow()]).toEqual([name, 0]);
  }
});

test('a plan of twenty tasks keeps its place as the run goes on, and when its tab comes back', async () => {
  const { vs, repository } = editor;
  const [first, last] = [gate(), gate()];
  editor.play = async (call) => {
    if (call.role !== 'implementer') return { spec: 'met', summary: 'Good.', findings: [] };
    await (Number(call.subject.slice(1)) <= 4 ? first : last).passed;
    await call.write(/src\/\w+\/Model\.js/.exec(call.prompt)?.[0] ?? '', 'export {};\n');
    return { status: 'DONE', summary: 'Written.' };
  };
  await editor.start({ plan: join(repository.root, 'billing.md'), yes: true });
  const panel = await editor.openPanel('Add billing');
  const scroll = () => panel.locator('html').evaluate((page) => page.scrollTop);
  await panel.getByRole('button', { name: /^T20: / }).waitFor();
  await panel.getByRole('tab', { name: 'Plan' }).click();
  await panel.locator('html').evaluate((page) => page.scrollTo(0, 900));
  first.open();
  await panel.getByRole('button', { name: /^T8: .* Running\./ }).waitFor();
  expect(await scroll()).toBe(900);

  await vs.runCommand('File: New Untitled Text File');
  await vs.page.getByRole('tab', { name: 'Add billing' }).click();
  await panel.getByRole('tab', { name: 'Plan', selected: true }).waitFor();
  await expect.poll(scroll).toBe(900);
  await panel.getByRole('tab', { name: 'Overview' }).click();
  await editor.screenshot('panel-twenty-tasks');
  await panel.getByRole('button', { name: 'Stop', exact: true }).click();
  await panel.getByRole('button', { name: 'Resume' }).waitFor();
});

test('a plan of two hundred tasks is drawn whole, and a proposed task leads to its place in the plan', async () => {
  await editor.start({ plan: join(editor.repository.root, 'parts.md') });
  const panel = await editor.openPanel('Parts');
  await expect.poll(() => panel.locator('.node').count()).toBe(200);
  await editor.screenshot('panel-two-hundred-tasks');
  await panel.locator('.node').last().press('Enter');
  const heading = panel.getByRole('heading', { name: 'T200: Write part 200' });
  await expect.poll(() => heading.evaluate((one) => one.getBoundingClientRect().top < innerHeight)).toBe(true);
});

test('a scope is widened from the tree and by an answer, and the panel shows each grant', async () => {
  const { vs, repository } = editor;
  const widened = gate();
  editor.play = async (call) => {
    if (call.role !== 'implementer') return CLEAN;
    await widened.passed;
    const written = [];
    for (const path of ['T1.txt', 'docs/totals.md', 'CHANGELOG.md', 'eslint.config.js']) {
      written.push(await call.write(path, '// Totals\n'));
    }
    if (!written.includes(false)) return DONE;
    const needs = [
      { path: 'CHANGELOG.md', why: 'Each feature is listed there' },
      { path: 'eslint.config.js', why: 'The new folder must be linted' },
    ];
    return { status: 'BLOCKED', summary: 'Two more files.', needs };
  };
  const run = await editor.start({ plan: join(repository.root, 'totals.md'), yes: true });
  await vs.treeRow('Runs', 'Implementer').waitFor();
  await vs.contextMenu('Runs', 'T1: Make T1', 'More', 'Widen Scope…');
  await vs.enter('Widen the Scope of T1', '../outside');
  await vs.quickInput.getByText('"../outside"').waitFor();
  await vs.screenshot('widen-scope');
  await vs.enter('Widen the Scope of T1', 'docs/totals.md');
  await vs.page.getByText('T1 may now also write docs/totals.md.').waitFor();
  widened.open();

  const panel = await editor.openPanel('Add totals');
  await panel.getByText('T1 wants to change what judges its work: eslint.config.js').waitFor();
  await editor.screenshot('panel-scope-question');
  await panel.getByRole('button', { name: 'Grant', exact: true }).click();
  await run.ended();
  expect(repository.git('diff', '--name-only', 'main', `muster/${run.id}`).split('\n')).toEqual([
    'CHANGELOG.md',
    'T1.txt',
    'docs/totals.md',
    'eslint.config.js',
  ]);
  await panel.getByRole('tab', { name: 'Tasks' }).click();
  await panel.getByText(/docs\/totals\.md \(by a person\).*CHANGELOG\.md: Each feature.*eslint.*by a person/).waitFor();
  await editor.screenshot('panel-grants');
});

test("a squad's reports and rebuttals stand side by side, with the member that failed", async () => {
  editor.play = (call) => {
    if (call.role === 'synthesizer')
      return '## Replace `dump()` with one encoder\nIt should quote fields and guard against formulas.';
    return (
      OPINIONS[call.subject]?.[call.role === 'debater' ? 1 : 0] ?? call.fail({ message: 'The request was malformed.' })
    );
  };
  await (await editor.start({ formation: 'squad', skill: 'council', task: 'Review the exporter' })).ended();
  const panel = await editor.openPanel('Review the exporter');
  await panel.getByRole('region', { name: 'Synthesis' }).getByText('guard against formulas').waitFor();
  expect(await panel.getByRole('region', { name: 'Doubts' }).innerText()).toContain('Performance reviewer');
  await editor.screenshot('panel-squad');
  await panel.getByRole('tab', { name: 'Reports' }).click();
  const [left, right] = await Promise.all(
    ['one encoder would mend both', 'the prefix is still needed'].map((text) => panel.getByText(text).boundingBox()),
  );
  expect(left?.y).toBe(right?.y);
  expect(left?.x).toBeLessThan(right?.x ?? 0);
  await editor.screenshot('panel-squad-reports');
});

test('a script tag, a remote image and a command link in a report do nothing', async () => {
  const { vs } = editor;
  editor.play = () => HOSTILE;
  await (await editor.start({ formation: 'solo', task: 'Read the web' })).ended();
  const panel = await editor.openPanel('Read the web');
  const report = panel.getByRole('region', { name: 'Report' });
  await report.getByText('<script>document.title = "ran"</script>').waitFor();
  await report.getByText('Close the editors').click({ position: { x: 20, y: 10 } });
  await editor.screenshot('panel-hostile');
  expect(await report.locator('script, img').count()).toBe(0);
  const links = await report.locator('a').evaluateAll((all) => all.map((link) => link.href));
  expect(links).toEqual(['https://example.invalid/rfc4180']);
  expect(await report.evaluate(() => document.title)).toBe('Muster run');
  expect(vs.blocked).toEqual([]);

  // Even markup that got past the renderer could neither run nor load anything.
  const refused = await report.evaluate(
    (section) =>
      new Promise((resolve) => {
        const directives = new Set<string>();
        document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) => {
          if (directives.add(effectiveDirective).size === 2) resolve([...directives].sort());
        });
        section.innerHTML = '<img src="https://example.invalid/a.png" onerror="document.title = 1">';
      }),
  );
  expect(refused).toEqual(['img-src', 'script-src-attr']);
});

test("a legion's messages are shown in order, from the real CLI", async () => {
  const spawn = (name: string) => ({
    tool: 'Agent',
    input: { description: 'A part', name, prompt: name.toUpperCase() },
  });
  const send = (to: string, message: string) => ({ tool: 'SendMessage', input: { to, message, summary: 'A note' } });
  const seen = (kind: string, count: number, step: object) => async () => {
    await expect
      .poll(() => run.state().history.filter((fact) => fact.kind === kind).length)
      .toBeGreaterThanOrEqual(count);
    return step;
  };
  const claude = await startRealClaude(
    routes(
      {
        when: /^DESIGNER/,
        steps: [
          seen('member.changed', 4, send('builder', 'Put quoting in `encode()`.')),
          seen('message.sent', 2, { text: 'Done.' }),
        ],
      },
      {
        when: /^BUILDER/,
        steps: [seen('message.sent', 1, send('designer', 'Agreed, with **one** test a rule.')), { text: 'Done.' }],
      },
      {
        when: /LEAD/,
        steps: [{ tools: [spawn('designer'), spawn('builder')] }, { text: 'The team agrees on one encoder.' }],
      },
    ),
  );
  onTestFinished(() => claude.close());
  const env = { ...claude.env, MUSTER_AGENT_COMMAND: claude.command };
  const run = await editor.start({ formation: 'legion', skill: 'duo', task: 'Design the encoder' }, env);
  await run.ended();
  const panel = await editor.openPanel('Design the encoder');
  await panel.getByText('2 of 2 teammates').waitFor();
  await panel.getByRole('tab', { name: 'Messages' }).click();
  expect(await panel.locator('.messages > li').allInnerTexts()).toEqual([
    expect.stringMatching(/Designer to Builder.*Put quoting in encode\(\)\./s),
    expect.stringMatching(/Builder to Designer.*Agreed, with one test a rule\./s),
  ]);
  await editor.screenshot('panel-legion');
});

test("a scheduler's queue leads to the run of each task", async () => {
  editor.play = async (call) => {
    if (call.prompt.includes('Ask the bank')) call.fail({ message: 'The request was malformed.' });
    await call.write('count.js', 'export {};\n');
    return 'Counted them.';
  };
  const run = await editor.start({ formation: 'legacy', dirty: 'ignore', yes: true });
  await run.ended();
  const panel = await editor.openPanel(run.state().spec.assignment.title);
  const queue = panel.getByRole('region', { name: 'Queue' });
  expect(await queue.innerText()).toMatch(/TASK_1 Count the rows\s+Awaiting landing.*TASK_2 Ask the bank\s+Blocked/s);
  await editor.screenshot('panel-scheduler');
  await queue.getByRole('button', { name: 'Count the rows' }).click();
  await expect.poll(() => panel.getByRole('region', { name: 'Report' }).innerText()).toContain('Counted them.');
});

test('the tree and the panel say which task is proven, and which is always green', async () => {
  const { vs } = editor;
  const implementer = byTask({
    T1: writing({ 'sum.txt': '3\n', 'test/sum.sh': 'grep 3 sum.txt\n' }),
    T2: writing({ 'round.txt': '3\n', 'test/round.sh': 'true\n' }),
  });
  editor.play = (call) => ({ ...GOOD_ROLES, implementer })[call.role](call);
  await (await editor.start({ plan: join(editor.repository.root, 'sums.md'), yes: true })).ended();

  const panel = await editor.openPanel('Add sums');
  await panel.getByText('1 proven').waitFor();
  await panel.getByText('The tests pass without the change too.').waitFor();
  for (const name of [/^Add sums/, /^T1: Sum/, /^T2: Round/]) {
    const row = vs.pane('Runs').getByRole('treeitem', { name });
    if ((await row.getAttribute('aria-expanded')) === 'false') await row.locator('.monaco-tl-twistie').click();
  }
  await expect
    .poll(() => treeText(vs, 'Runs'))
    .toMatch(/T1: Sum the rows \(proven.*Proof \(proven.*T2: Round the total \(always green.*Proof \(always green/s);
  await editor.screenshot('proof-overview');

  await panel.getByRole('tab', { name: 'Tasks' }).click();
  await panel.getByRole('button', { name: /T1.*proven/ }).click();
  await panel.getByRole('button', { name: 'Show output' }).last().click();
  await panel.getByText('sum.txt: No such file').waitFor();
  await panel.getByRole('button', { name: /T2.*always green/ }).click();
  await editor.screenshot('proof-work');
});
