import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { editorOnLedger } from '../panel/in-editor';
import { DONE, GOOD_ROLES, planOf } from '../support/roles';
import { task } from './support/repositories';
import { gate, treeText } from './support/shared-window';

const SKILL = '.formation/unit/look.yaml';
const editor = editorOnLedger({
  [SKILL]: 'readonly: true\nrole:\n  identity: Look\n',
  ...task('TASK_1', 'Fix the login bug'),
});

const tree = (view: string) => () => treeText(editor.vs, view);
const latest = () => editor.repository.runs()[0];
const dialogButton = (name: string) => editor.vs.dialog.getByRole('button', { name, exact: true });
const activeTab = () => editor.vs.page.locator('.editor-group-container.active .tab.active').innerText();

async function typeAfter(line: string, text: string) {
  await editor.vs.page.locator('.editor-instance .view-line', { hasText: line }).first().click();
  await editor.vs.page.keyboard.press('End');
  await editor.vs.page.keyboard.insertText(text);
  await editor.vs.page.locator('.tab.dirty').waitFor();
}

beforeAll(async () => {
  editor.vs.configure({ 'files.autoSave': 'off' });
  await editor.vs.setSideBarWidth(348);
  await editor.vs.pane('Skills').locator('.pane-header').click();
});

test("the panel takes an agent's answer and more work, and a request that is not done stays until it is dismissed", async () => {
  const { vs, repository, agent } = editor;
  const fixer = gate();
  editor.play = async (call) => {
    if (call.role === 're-reviewer') return GOOD_ROLES['re-reviewer'](call);
    if (call.prompt.includes('Remove the port')) return { ...DONE, summary: 'The server needs its port.' };
    if (call.role === 'fixer') return fixer.passed.then(() => call.write('host.txt', 'localhost\n')).then(() => DONE);
    if (!call.prompt.includes('Use 8080')) return 'QUESTION FOR THE PERSON: Which port should I use?';
    await call.write('port.txt', '8080\n');
    return 'Served.';
  };
  const run = await editor.start({ task: 'Serve it' });
  const panel = await editor.openPanel('Serve it');
  await panel.getByRole('textbox', { name: 'Your answer' }).fill('Use 8080');
  await editor.inBothThemes('daily-question');
  await panel.getByRole('textbox', { name: 'Your answer' }).press('Enter');
  await panel.getByRole('button', { name: 'Land…' }).waitFor();
  // The notification is still there, and now leads to the run in place of a question that is closed.
  await vs.runCommand('View: Close All Editors');
  await vs.runCommand('Notifications: Show Notifications');
  const asked = vs.page.locator('.notifications-center .monaco-list-row', { hasText: '“Serve it”: The agent asks' });
  await asked.getByRole('button', { name: 'Show', exact: true }).click();

  const more = panel.getByRole('textbox', { name: 'Ask for more' });
  await more.fill('Also name the host');
  await vs.runCommand('Notifications: Clear All Notifications');
  await vs.openFile('README.md');
  await vs.page.getByRole('tab', { name: 'Serve it' }).click();
  await panel.getByRole('button', { name: 'Continue' }).dblclick();
  await panel.getByText('Your request F1 is taken: Also name the host').waitFor();
  await expect.poll(() => more.inputValue()).toBe('');
  await editor.inBothThemes('daily-taken');
  fixer.open();
  await run.ended();
  expect(repository.git('show', `muster/${run.id}:host.txt`)).toBe('localhost');

  await more.fill('Remove the port');
  await more.press('Enter');
  await panel.locator('.notice pre', { hasText: 'The server needs its port.' }).waitFor();
  await run.ended();
  await vs.toast('F2 stays open').getByRole('button', { name: 'Open Run Panel' }).waitFor();
  await editor.inBothThemes('daily-still-open');
  await panel.getByRole('button', { name: 'Dismiss…' }).click();
  await vs.enter('Dismiss F2', 'It can stay.');
  await expect.poll(() => run.state().status).toBe('done');
  expect(agent.calls.map(({ role }) => role)).toEqual(['agent', 'agent', 'fixer', 're-reviewer', 'fixer']);
  await vs.runCommand('View: Close All Editors');
});

test('a launch saves the skill first, and takes the typed text, which Back keeps', async () => {
  const { vs, agent } = editor;
  const box = vs.quickInput.locator('input[type=text]');
  editor.play = () => 'Seen.';
  await vs.openFile(SKILL);
  await typeAfter('identity:', ' twice');
  await vs.runCommand('Muster: Launch…');
  await vs.pick('look');
  await vs.quickRow('TASK_1: Fix the login bug').waitFor();
  await box.fill('Fix the');
  await vs.quickRow('Fix the').waitFor();
  await vs.quickInput.getByRole('button', { name: 'Back' }).click();
  await vs.pick('look');
  await vs.quickRow('Fix the').waitFor();
  expect(await box.inputValue()).toBe('Fix the');
  await box.fill('');
  await vs.page.keyboard.type('Fix the log\n');
  await vs.toast('is done').waitFor();
  expect([latest()?.spec.assignment.title, agent.calls.at(-1)?.prompt]).toEqual([
    'Fix the log',
    expect.stringContaining('Look twice'),
  ]);
  editor.repository.git('commit', '--quiet', '--all', '--message', 'Look twice');
});

test('a task that is being looked at is not launched again unasked, and stays in the backlog until marked', async () => {
  const { vs, repository } = editor;
  const reading = gate();
  editor.play = (call) => call.read('README.md').then(() => reading.passed.then(() => 'It is in the parser.'));
  const launch = async () => {
    await vs.runCommand('Muster: Launch…');
    await vs.pick('look');
    await vs.quickRow('TASK_1: Fix the login bug').waitFor();
    await vs.quickInput.locator('input[type=text]').fill('login');
    await vs.quickInput.locator('.monaco-list-row.focused', { hasText: 'Use this text' }).waitFor();
    await vs.pick('TASK_1: Fix the login bug');
  };
  const before = repository.runs().length;
  await launch();
  await expect.poll(tree('Runs')).toMatch(/^Fix the login bug.*\n.*README/);
  await vs
    .pane('Runs')
    .getByRole('treeitem', { name: /README/ })
    .click();
  await expect.poll(vs.outputText).toContain('README.md');
  await launch();
  await vs.dialog.getByText('TASK_1 already has a live run').waitFor();
  await editor.inBothThemes('daily-live-run');
  await dialogButton('Cancel').click();
  reading.open();
  const markDone = vs.toast('is done').getByRole('button', { name: 'Mark Done' });
  await markDone.hover();
  expect([repository.runs().length, repository.git('status', '--porcelain')]).toEqual([before + 1, '']);
  await editor.inBothThemes('daily-mark-done');
  await markDone.click();
  await expect.poll(tree('Tasks')).toContain('Done (1)');
  repository.git('add', '.');
  repository.git('commit', '--quiet', '--message', 'Done');
  await vs.page
    .locator('.part.panel')
    .getByRole('button', { name: /^(Hide|Close) Panel/ })
    .click();
});

test('a new plan replaces what was typed meanwhile, which is kept, and rejecting it is a choice', async () => {
  const { vs, repository } = editor;
  const [asked, planner] = [gate(), gate()];
  editor.play = (call) => (call.role === 'planner' ? { plan: planOf({ T1: {} }) } : { problems: [] });
  const run = await editor.start({ formation: 'pipeline', task: 'Add a file' });
  const panel = await editor.openPanel('Add a file');
  await panel.getByRole('button', { name: 'Edit', exact: true }).click();
  await typeAfter('T1:', ' first');
  editor.play = async (call) => {
    if (call.role !== 'planner') return { problems: [] };
    asked.open();
    await planner.passed;
    return { plan: planOf({ T1: {}, T2: {} }) };
  };
  await panel.getByRole('button', { name: 'Send Back…' }).click();
  await vs.enter('Send Back', 'Add another.');
  await asked.passed;
  await typeAfter('T1:', ' and meanwhile');
  planner.open();
  await vs.toast('What you typed in the old one').waitFor();
  await panel.getByText(/Approve the plan ".*2 tasks/).waitFor();
  await expect.poll(vs.editorText).toContain('T2:');
  const kept = join(repository.root, '.formation/reports', run.id, 'plan-your-edits-1.md');
  expect(readFileSync(kept, 'utf8')).toContain('first and meanwhile');
  await editor.inBothThemes('daily-new-plan');

  await vs.runCommand('Notifications: Clear All Notifications');
  await panel.getByRole('button', { name: 'Reject' }).click();
  await dialogButton('Reject').click();
  await expect.poll(tree('Runs')).toContain('Add a file (rejected');
  await vs.toast('the plan was rejected').locator('.codicon-info').waitFor();
  await editor.inBothThemes('daily-rejected');
});

test('a double click on Approve saves the plan and answers once', async () => {
  const { vs } = editor;
  editor.play = (call) => {
    if (call.role === 'planner') return { plan: planOf({ T1: {} }) };
    return call.role === 'plan-reviewer' ? { problems: [] } : new Promise(() => {});
  };
  const run = await editor.start({ formation: 'pipeline', task: 'Add one more' });
  const panel = await editor.openPanel('Add one more');
  await panel.getByRole('button', { name: 'Edit', exact: true }).click();
  await typeAfter('T1:', ' well');
  await panel.getByRole('button', { name: 'Approve' }).evaluate((button: HTMLElement) => {
    button.click();
    button.click();
  });
  await expect.poll(() => run.state().tasks[0]?.planned.goal).toBe('Make T1 well');
  expect(vs.extensionLog()).not.toMatch(/\[(warning|error)\]/);
});

test('a comment that was being typed outlives a reload and holds up a landing, and its fix dates the diff', async () => {
  const { vs, repository } = editor;
  editor.play = async (call) => {
    if (call.role === 're-reviewer')
      return { verdicts: [{ id: 'F1', addressed: true, evidence: 'It is warm.' }], findings: [] };
    await call.write('greeting.txt', call.role === 'fixer' ? 'Welcome\n' : 'Hello\n');
    return call.role === 'fixer' ? { status: 'DONE', summary: 'Changed.' } : 'Greeted.';
  };
  const run = await editor.start({ task: 'Greet people' });
  await run.ended();
  await vs.runCommand('View: Close All Editors');
  await vs.contextMenu('Runs', 'Greet people', 'Review Changes');
  const files = vs.page.locator('.multiDiffEntry:not([style*="-100000px"])');
  const greeting = files.filter({ has: vs.page.locator('.header', { hasText: 'greeting.txt' }) });
  await editor.startComment(greeting, 'Hello');
  await greeting.locator('.review-widget .monaco-editor').click();
  await vs.page.keyboard.insertText('Be warmer.');
  const drafts = join(repository.root, '.git/muster/runs', run.id, 'unsent-comments.json');
  await expect.poll(() => existsSync(drafts) && readFileSync(drafts, 'utf8')).toContain('Be warmer.');
  await vs.reload();
  await files.locator('.review-widget', { hasText: 'Unsent' }).getByText('Be warmer.').waitFor();

  await vs.contextMenu('Runs', 'Greet people', 'Land');
  await vs.dialog.getByText('You have 1 comment on this run that no agent has seen.').waitFor();
  await editor.inBothThemes('daily-unsent');
  const old = await activeTab();
  await dialogButton('Request Changes').click();
  await files.getByText('F1 · Addressed').waitFor();
  const outOfDate = vs.page.locator('.statusbar-item', { hasText: 'This diff is out of date' });
  await outOfDate.waitFor();
  await editor.inBothThemes('daily-out-of-date');
  await outOfDate.click();
  await expect.poll(activeTab).not.toBe(old);
  await greeting.locator('.editor.modified .view-line', { hasText: 'Welcome' }).first().waitFor();
  await outOfDate.waitFor({ state: 'hidden' });
  await run.ended();
  expect(run.state().landed).toBeUndefined();

  await vs.runCommand('Notifications: Clear All Notifications');
  await vs.treeRow('Runs', 'Greet people').click({ button: 'right' });
  await vs.page.getByRole('menuitem', { name: 'Land', exact: true }).waitFor();
  await editor.inBothThemes('daily-menu');
});
