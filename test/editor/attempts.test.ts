import { afterAll, expect, test } from 'vitest';
import { CLAUDE_SCRIPT, FILES, OPENCODE_SCRIPT, settingsWith, THIRD } from '../real/three-attempts';
import { type RealClaude, routes, startRealClaude } from '../support/real-claude';
import { type RealOpencode, startRealOpencode } from '../support/real-opencode';
import type { Repository } from './support/repositories';
import { sharedWindow, treeText, type Workbench } from './support/shared-window';

let claude: RealClaude;
let opencode: RealOpencode;
let repository: Repository;
let vs: Workbench;

sharedWindow(
  async (folders) => {
    claude = await startRealClaude(routes(...CLAUDE_SCRIPT));
    opencode = await startRealOpencode(routes(...OPENCODE_SCRIPT));
    const config = JSON.stringify({ permissions: 'ask', ...settingsWith(opencode.definition) });
    repository = folders.repository('digits', { ...FILES, '.formation/config.yaml': config });
    return { workspace: repository.root, env: { ...claude.env, MUSTER_AGENT_COMMAND: claude.command } };
  },
  (opened) => {
    vs = opened;
  },
);
afterAll(() => Promise.all([claude?.close(), opencode?.close()]));

const runs = () => treeText(vs, 'Runs');
const run = () => repository.runs()[0];
const dialogButton = (name: string) => vs.dialog.getByRole('button', { name, exact: true });

test('three attempts by Claude Code and opencode are shown and compared, and a person takes another', async () => {
  await vs.setSideBarWidth(300);
  for (const view of ['Skills', 'Tasks']) await vs.pane(view).locator('.pane-header').click();
  await vs.openFile('plan.md');
  await vs.page.getByRole('button', { name: 'Run This Plan' }).click();
  await vs.pick('ship');
  await dialogButton('Use the API Key').click();
  await vs.toast('The plan').getByRole('button', { name: 'Review Plan' }).waitFor();
  await vs.inlineAction('Runs', run().questions[0].text, 'Answer Question…');
  await expect.poll(() => vs.dialog.innerText()).toContain('T1: 3 implementers in place of one');
  await vs.screenshot('attempts-approval');
  await dialogButton('Approve').click();
  await expect.poll(runs, { timeout: 240_000 }).toContain('The plan (ready to land');
  await vs.expand('Runs', 'The plan');
  await vs.expand('Runs', 'T1: Make T1');
  await expect
    .poll(runs)
    .toMatch(/attempt 2 of 3.*\n {4}Attempt 1 \(fails the tests of 2, 3.*\n {4}Attempt 2 \(chosen.*opencode/);

  await vs.runCommand('Notifications: Clear All Notifications');
  await vs.treeRow('Runs', 'Attempt 1').click();
  const panel = vs.webviewFrame();
  const grid = panel.getByRole('table', { name: 'Attempts against tests' });
  const row = (number: number) => grid.getByRole('row', { name: `Attempt ${number}` });
  await panel.getByText('The selector chose attempt 2.').waitFor();
  expect(await row(1).innerText()).toMatch(/Green\s+Passes\s+Fails\s+Fails/);
  await row(1).getByRole('button', { name: 'Fails' }).first().click();
  await panel.getByRole('figure').getByText('-3 == 0').waitFor();
  await vs.screenshot('attempts-dark');
  await vs.setTheme('light');
  await panel.locator('body.vscode-light').waitFor();
  await vs.screenshot('attempts-light');

  await row(3).getByRole('button', { name: 'Compare…' }).click();
  await vs.pick('Attempt 2');
  await vs.page.getByRole('tab', { name: 'T1, attempt 2 ↔ 3' }).waitFor();
  for (const text of [/Math\.max/, /n.>.9/]) await vs.page.locator('.view-line', { hasText: text }).first().waitFor();
  await vs.screenshot('attempts-compared');
  expect(await vs.page.getByText('This diff is out of date').count()).toBe(0);

  await vs.contextMenu('Runs', 'Attempt 3', 'Choose This Attempt…');
  await dialogButton('Choose').click();
  await expect.poll(runs, { timeout: 240_000 }).toMatch(/The plan \(ready to land.*attempt 3 of 3/s);
  expect(repository.git('show', `muster/${run().id}:clamp.js`)).toBe(THIRD.trim());
  await vs.screenshot('attempts-chosen');
}, 600_000);
