import { afterAll, expect, test } from 'vitest';
import { type RealClaude, read, routes, startRealClaude } from '../support/real-claude';
import { type Repository, task } from './support/repositories';
import { gate, sharedWindow, treeText, type Workbench } from './support/shared-window';

const TASK = 'Review the invoice totals';
const SOURCE = `export function total(lines, taxRate) {
  let sum = 0;
  for (const { price, quantity } of lines) {
    sum += Math.round(price * quantity * (1 + taxRate));
  }
  return sum;
}
`;
const slowMembers = gate();
let claude: RealClaude;
let repository: Repository;
let vs: Workbench;

function member(name: string, first: string, finding: string, wait?: Promise<void>) {
  const steps = [
    { tool: 'Glob', input: { pattern: 'src/**' } },
    { text: first, tool: 'Grep', input: { pattern: 'total' } },
    read('src/invoice.js'),
    async () => {
      await wait;
      return { text: finding, usage: { input_tokens: 9000, output_tokens: 900 } };
    },
  ];
  return { when: `You are ${name} reviewer`, steps };
}

sharedWindow(
  async (folders) => {
    claude = await startRealClaude(
      routes(
        { when: 'neutral synthesizer', steps: [{ text: '# Verdict\n\nRound once, on the total.' }] },
        { when: 'You are still', steps: [{ text: 'I agree about the rounding.' }] },
        member(
          'Correctness',
          'I will start with how tax is applied.',
          'Tax is rounded on each line, so a total can be cents off.',
        ),
        member('Security', 'Looking at what a caller controls.', 'Nothing checks that a quantity is positive.'),
        member(
          'Performance',
          'Looking for work that grows with the invoice.',
          'One pass is enough.',
          slowMembers.passed,
        ),
        member('Design', 'Reading the interface first.', 'Money deserves a type.', slowMembers.passed),
      ),
    );
    repository = folders.repository('invoices', {
      'src/invoice.js': SOURCE,
      ...task('TASK_1', 'Export invoices as CSV', 'priority: P1\n'),
      ...task('TASK_2', 'Email the export', 'dependencies: [TASK_1]\n'),
    });
    return {
      workspace: repository.root,
      env: claude.env,
      settings: { 'muster.agentCommand': claude.command, 'editor.minimap.enabled': false },
    };
  },
  (opened) => {
    vs = opened;
  },
);
afterAll(() => claude?.close());

test('council, launched from the palette on the real CLI, outlives a reload and ends with its output and synthesis', async () => {
  await vs.runCommand('Muster: Launch Squad');
  await vs.pick('council');
  await vs.pick('optimization');
  await vs.enter('3/3', TASK);
  await vs.dialog.getByRole('button', { name: 'Use the API Key' }).click();

  const runs = () => treeText(vs, 'Runs');
  await expect.poll(runs, { timeout: 120_000 }).toMatch(/Correctness reviewer \(.*\$[\s\S]*Security reviewer \(.*\$/);
  await expect.poll(runs).toMatch(/Performance reviewer \(.*Read src\/invoice\.js\)/);
  await expect.poll(() => vs.page.locator('[id="muster.muster.status"]').innerText()).toMatch(/2 agents · \$0\.\d\d/);
  await vs.openFile('src/invoice.js');
  await vs.inlineAction('Runs', TASK, 'Show Output');
  await expect.poll(vs.outputText).toContain('[Security reviewer]');
  await vs.page
    .locator('.statusbar-item', { hasText: /Analyzing|Activating|Initializing/ })
    .first()
    .waitFor({ state: 'hidden' });
  await vs.screenshot('squad');

  await vs.reload();
  await expect.poll(runs).toMatch(/Design reviewer \(.*Read src\/invoice\.js\)/);
  slowMembers.open();
  await vs.toast('is done').getByRole('button', { name: 'Open Report' }).click({ timeout: 180_000 });
  await expect.poll(vs.editorText).toMatch(/4 of 4 members answered[\s\S]*Round once, on the total\./);
  expect(await vs.page.locator('.tab.active').innerText()).toContain('synthesis.md');
  expect(repository.runs()).toMatchObject([{ status: 'done', calls: { length: 9 } }]);

  await vs.treeRow('Runs', 'Design reviewer').click();
  await expect.poll(vs.outputText).toContain('Design reviewer');
  expect(await vs.outputText()).not.toContain('[Security reviewer]');
  await vs.screenshot('squad-done');
  expect(vs.blocked).toEqual([]);
  expect(vs.extensionLog()).not.toContain('[error]');
});
