import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Folders, task } from './support/repositories';
import { sharedWindow, treeText, type Workbench } from './support/shared-window';

let folders: Folders;
let vs: Workbench;

sharedWindow(
  (made) => {
    folders = made;
    return { settings: { 'muster.agentCommand': join(made.dir, 'no-such-agent') }, env: { MUSTER_DEMO_PACE: '0.2' } };
  },
  (opened) => {
    vs = opened;
  },
);

const button = (view: string, name: string) => vs.pane(view).locator('.welcome-view').getByRole('button', { name });

async function open(path: string) {
  await vs.open(path);
  await vs.openContainer();
  await vs.setSideBarWidth(420);
}

test('an empty window offers a folder, and lists the built-in skills', async () => {
  await button('Runs', 'Open Folder').waitFor();
  await expect.poll(() => treeText(vs, 'Skills')).toContain('  council (');
  await vs.screenshot('empty-window');
});

test("the walkthrough's first step runs the demo in this window, with no agent installed and across a reload", async () => {
  await vs.runCommand('Muster: Get Started');
  const runDemo = vs.page.locator('.gettingStartedContainer').getByRole('button', { name: 'Run Demo', exact: true });
  await runDemo.waitFor();
  await vs.pane('Skills').locator('.pane-header').click();
  await vs.screenshot('walkthrough');
  await runDemo.click();
  await vs.toast('This demo is scripted').waitFor();
  await vs.page.locator('.getting-started-step[data-step-id$="demo"] .codicon.complete').waitFor();
  await expect.poll(() => treeText(vs, 'Runs')).toContain('Demo: We are about');
  await vs.reload();
  await expect.poll(() => treeText(vs, 'Runs'), { timeout: 240_000 }).toMatch(/^Demo: .*\(ready to land · ship/);
  await vs.pane('Runs').locator('.monaco-tl-twistie').first().click();
  await expect.poll(async () => (await treeText(vs, 'Runs')).match(/^Demo: /gm)).toHaveLength(2);
  await vs.setTheme('light');
  await vs.screenshot('demo-light');
  await vs.setTheme('dark');
});

test('a folder with no git offers to make a repository, and then says that the agent is missing', async () => {
  await open(folders.folder('plain').root);
  await button('Runs', 'Initialize Repository').waitFor();
  await vs.screenshot('no-git');
  await button('Runs', 'Initialize Repository').click();
  await button('Runs', 'Check Set-up').waitFor();
  await vs.screenshot('no-agent');
  await button('Runs', 'Check Set-up').click();
  await vs.quickInput.getByText('Check Set-up: 2 problems').waitFor();
  await vs.quickInput.getByText('Choose Open Project Settings, and set "check".').waitFor();
  await vs.screenshot('check-set-up');
  await vs.pick('Agent claude');
  await expect
    .poll(() => vs.dialog.innerText())
    .toMatch(/no-such-agent does not exist.*the setting muster\.agentCommand/s);
  await vs.page.keyboard.press('Escape');

  vs.configure({ 'muster.agentCommand': process.execPath });
  await button('Runs', 'Launch Squad').waitFor();
  await button('Tasks', 'Add Task').waitFor();
  await vs.screenshot('no-runs');
});

test('a new skill comes from a template, and when it breaks it stays listed and shows in Problems', async () => {
  const file = join(folders.dir, 'plain', '.formation', 'solo', 'audit.yaml');
  await vs.runCommand('Muster: New Skill…');
  await vs.pick('Solo');
  await vs.enter('2/2', '../audit');
  await vs.quickInput.getByText('The name must begin with a letter').waitFor();
  await vs.enter('2/2', 'audit');
  await expect.poll(() => treeText(vs, 'Skills')).toContain('  audit (project · Say in one line');
  expect(readFileSync(file, 'utf8')).toContain('perspectives:');

  folders.folder('plain', { '.formation/solo/audit.yaml': 'description: Audits\nreadonly: perhaps\n' });
  await expect.poll(() => treeText(vs, 'Skills')).toContain('  audit (line 2: ');
  await vs.runCommand('Problems: Focus on Problems View');
  await expect
    .poll(() => vs.page.locator('.markers-panel').innerText())
    .toMatch(/audit\.yaml[\s\S]*readonly[\s\S]*Ln 2/);
  await vs.screenshot('problems');
});

test("a built-in's prompts can be previewed, and it can be copied into the project", async () => {
  await vs.inlineAction('Skills', 'do', 'Preview Prompts');
  await expect.poll(() => vs.page.locator('.tab.active').innerText()).toContain('do prompts.md');
  await expect.poll(vs.editorText).toMatch(/unattended/i);
  await vs.screenshot('preview');
  await vs.contextMenu('Skills', 'do', 'Copy into Project');
  await expect.poll(() => treeText(vs, 'Skills')).toContain('  do (project · ');
  expect(existsSync(join(folders.dir, 'plain', '.git', 'muster'))).toBe(false);
});

test('with two folders open each has its own tasks, and a command asks which is meant', async () => {
  folders.repository('client', task('TASK_1', 'Draw it'));
  folders.repository('server', task('TASK_1', 'Serve it'));
  const both = JSON.stringify({ folders: [{ path: '../client' }, { path: '../server' }] });
  await open(join(folders.folder('both', { 'both.code-workspace': both }).root, 'both.code-workspace'));
  for (const view of ['Skills', 'Runs']) await vs.pane(view).locator('.pane-header').click();
  await vs.runCommand('Muster: Add Task…');
  await vs.pick('server');
  await vs.enter('1/2', 'Log it');
  await vs.pick('P2');
  await expect
    .poll(() => treeText(vs, 'Tasks'))
    .toMatch(/^client[\s\S]*Draw it[\s\S]*\nserver[\s\S]*Serve it.*\n.*TASK_2: Log it/);
  await vs.screenshot('two-folders');
  expect(vs.extensionLog()).not.toContain('[error]');
});
