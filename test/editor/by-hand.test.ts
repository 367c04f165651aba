import { expect, test } from 'vitest';
import { editorOnLedger } from '../panel/in-editor';
import { finding, GOOD_ROLES, objecting, planOf, writing } from '../support/roles';
import { until } from './support/until.mjs';

const TITLE = 'Add a greeting';
const SUM = 'export function sum(rows) {\n  return rows.slice(1).reduce((a, b) => a + b, 0);\n}\n';
const BUG = finding('The first row is left out.', { file: 'src/sum.js', line: 2, fix: 'Drop the slice.' });

const editor = editorOnLedger({ '.formation/unit/odd.yaml': 'description: Odd\nreadonly: maybe\n' });
const roles = { ...GOOD_ROLES, planner: () => ({ plan: planOf({ T1: {} }) }), agent: () => 'Nothing needs to change.' };
editor.play = (call) => roles[call.role](call);
let run: Awaited<ReturnType<typeof editor.start>>;

const menuItem = (name: string) => editor.vs.page.getByRole('menuitem', { name });
const shown = (path: string) => editor.repository.git('show', `muster/${run.id}:${path}`);
const merged = (count: number) =>
  until(() => run.state().jobs[count]?.outcome?.ok && run.state().status === 'done', 'the edits to be merged');

async function inBothThemes(name: string) {
  for (const theme of ['light', 'dark']) {
    await editor.vs.setTheme(theme);
    await editor.vs.screenshot(`by-hand-${name}-${theme}`);
  }
}

/** Types a line into the terminal that shows `text`. */
async function typeBelow(text: RegExp, line: string) {
  const terminal = editor.vs.page.locator('.terminal-wrapper.active').filter({ hasText: text });
  // Notifications cover its other end.
  await terminal.click({ position: { x: 60, y: 120 } });
  await editor.vs.page.keyboard.insertText(line);
  await editor.vs.page.keyboard.press('Enter');
  return terminal;
}

/** Chooses the skill `do`, says what to do, and returns the agent's prompt. */
async function handOver(title: string, task: string) {
  const { vs, agent } = editor;
  await vs.pick('do');
  await vs.quickInput.getByText('What should be done?').waitFor();
  await vs.screenshot(`by-hand-${task.split(' ')[0].toLowerCase()}`);
  await vs.enter(title, task);
  return (await until(() => agent.calls.find(({ prompt }) => prompt.includes(task)), 'the agent')).prompt;
}

test('a result is tried in a window or a terminal, and the edits made there are taken in', async () => {
  const { vs } = editor;
  vs.configure({
    'terminal.integrated.gpuAcceleration': 'off',
    'terminal.integrated.defaultProfile.linux': 'bash',
    'explorer.autoReveal': false,
  });
  await vs.setSideBarWidth(348);
  run = await editor.start({ formation: 'pipeline', task: TITLE, yes: true });
  await run.ended();

  const panel = await editor.openPanel(TITLE);
  await panel.getByRole('button', { name: 'Try…' }).click();
  await vs.quickRow('In a New Window').waitFor();
  await inBothThemes('where');
  const [window] = await Promise.all([vs.page.context().waitForEvent('page'), vs.pick('In a New Window')]);
  await window.waitForURL(/folder=.*-result$/, { waitUntil: 'commit' });
  await window.close();

  await vs.contextMenu('Runs', TITLE, 'Try the Result…');
  await vs.pick('In a Terminal');
  const terminal = await typeBelow(/-result/, 'cp T1.txt mine.txt; ls *.txt | wc -l | sed s/^/files:/');
  await terminal.getByText('files:2').waitFor();
  await inBothThemes('open');
  await vs.contextMenu('Runs', TITLE, 'More', 'Take My Edits');
  await merged(1);
  expect(shown('mine.txt')).toBe('T1');
});

test('an agent is taken over in a terminal, and what is left there is taken in', async () => {
  await editor.vs.contextMenu('Runs', TITLE, 'More');
  await menuItem('Take Over…').waitFor();
  await inBothThemes('menu');
  await menuItem('Take Over…').click({ delay: 200 });
  await editor.vs.pick('T1');
  await editor.vs.page.locator('.terminal-wrapper.active', { hasText: /Type.exit/ }).waitFor();
  await inBothThemes('takeover');
  await typeBelow(/Type.exit/, 'echo more >> T1.txt; exit');
  await merged(2);
  expect(shown('T1.txt')).toBe('T1\nmore');
});

test('the next plan has an estimate, and landed runs are cleared up', async () => {
  const { vs, repository } = editor;
  const next = await editor.start({ formation: 'pipeline', task: 'Add a farewell' });
  const panel = await editor.openPanel('Add a farewell');
  await panel.getByText('Estimated cost: about $0.02, going by 1 earlier run here').waitFor();
  await inBothThemes('estimate');

  repository.git('merge', '--quiet', `muster/${run.id}`);
  const done = await editor.openPanel(TITLE);
  await done.getByRole('tab', { name: 'Cost' }).click();
  await done.getByText('Implementer', { exact: true }).filter({ visible: true }).first().waitFor();
  await inBothThemes('cost');
  await vs.runCommand('Muster: Discard Landed Runs…');
  await vs.dialog.getByText(TITLE).waitFor();
  await inBothThemes('discard');
  await vs.dialog.getByRole('button', { name: 'Discard' }).click();
  await vs.toast(/Discarded 1 run, which freed \d+ kB/).waitFor();
  expect(repository.runs().map(({ id }) => id)).toEqual([next.id]);
});

test('a branch’s findings become threads, and Fix Findings settles them', async () => {
  const { vs, repository } = editor;
  repository.git('switch', '--quiet', '--create', 'totals');
  repository.write('src/sum.js', SUM);
  repository.git('add', '.');
  repository.git('commit', '--quiet', '--message', 'Add totals');
  repository.git('switch', '--quiet', 'main');
  roles.reviewer = () => ({ ...objecting(BUG), summary: 'Adds a sum of the rows, which misses one.' });
  roles.fixer = writing({ 'src/sum.js': SUM.replace('.slice(1)', '') });

  await vs.runCommand('Muster: Review a Branch or Uncommitted Work…');
  await vs.quickRow('totals').waitFor();
  await inBothThemes('review-picker');
  await vs.pick('totals');
  await vs.pick('The Main Branch');
  await vs.toast('1 finding (1 to fix)').getByRole('button', { name: 'Review Changes' }).click();
  const thread = vs.page.locator('.multiDiffEntry:not([style*="-100000px"]) .review-widget');
  await thread.filter({ hasText: 'F1 · Important · Open' }).getByText('The first row is left out.').waitFor();
  await inBothThemes('review-diff');

  const panel = await editor.openPanel('Review totals');
  await panel.getByText('which misses one').waitFor();
  await inBothThemes('review-panel');
  await panel.getByRole('button', { name: 'Fix Findings' }).click();
  await vs.toast('1 finding (1 fixed)').getByRole('button', { name: 'Land…' }).waitFor();
  const { id } = repository.runs().find(({ spec }) => spec.review);
  expect(repository.git('show', `muster/${id}:src/sum.js`)).not.toContain('slice');
  expect(repository.git('status', '--porcelain', '--branch')).toBe('## main');
});

test('a selection and a problem reach the agent from the editor’s menus', async () => {
  const { vs } = editor;
  await vs.openFile('.formation/unit/odd.yaml');
  const line = (text: string) => vs.page.locator('.editor-instance .view-line', { hasText: text });
  await line('description').click({ clickCount: 3 });
  await line('description').click({ button: 'right', position: { x: 20, y: 8 } });
  await menuItem('Hand to Muster…').waitFor();
  await inBothThemes('over-menu');
  await menuItem('Hand to Muster…').click({ delay: 200 });
  expect(await handOver('odd.yaml:1', 'Reword this')).toContain(
    'Reword this\n\nThis is about .formation/unit/odd.yaml, line 1:\n\n```yaml\ndescription: Odd\n```',
  );

  await vs.runCommand('Problems: Focus on Problems View');
  const problem = vs.page.locator('.markers-panel').getByRole('treeitem', { name: /readonly/ });
  // The menu has only the quick fixes that were known when it opened.
  await problem.hover();
  await problem.locator('.codicon-light-bulb, .codicon-lightbulb').first().waitFor();
  await problem.click({ button: 'right' });
  await menuItem('Fix with Muster…').waitFor();
  await inBothThemes('over-problem');
  await menuItem('Fix with Muster…').click({ delay: 200 });
  expect(await handOver('odd.yaml:2', 'Mend this')).toMatch(/readonly: maybe.*The editor reports there:\n- Line 2/s);
});

test('from the Explorer, a file of the project is named and an image is attached', async () => {
  const { vs, repository } = editor;
  repository.write('shot.gif', 'GIF89a\0');
  await vs.openContainer('Explorer');
  const row = (name: string) => vs.page.locator('.explorer-folders-view').getByRole('treeitem', { name });
  await row('shot.gif').waitFor();
  await row('README.md').click();
  await row('shot.gif').click({ modifiers: ['ControlOrMeta'] });
  await row('shot.gif').click({ button: 'right' });
  await menuItem('Hand to Muster…').click({ delay: 200 });
  expect(await handOver('2 files', 'Describe these')).toMatch(
    /about:\n- README.md.*"shot.gif" is at .*It is an image/s,
  );
});

test('uncommitted work is reviewed from the Source Control view, with what was not saved', async () => {
  const { vs } = editor;
  await vs.page.locator('.editor-instance .view-lines').click();
  await vs.page.keyboard.insertText('Unsaved words');
  await vs.openContainer('Source Control');
  await vs.pane('Changes').hover();
  await vs.pane('Changes').getByRole('button', { name: 'More Actions' }).first().click();
  await menuItem('Review a Branch or Uncommitted Work…').click({ delay: 200 });
  await vs.pick('Uncommitted Work');
  await vs.pick('The Last Commit');
  await vs.toast('“Review the uncommitted work” is done').waitFor();
  expect(editor.agent.calls.at(-1)?.prompt).toContain('Unsaved words');
});

test('several selected runs are discarded together', async () => {
  const { vs, repository } = editor;
  const before = repository.runs().length;
  await vs.openContainer();
  await vs.pane('Runs').hover();
  await vs.pane('Runs').getByRole('button', { name: 'Collapse All' }).click();
  await vs.treeRow('Runs', 'Reword this').click();
  await vs.treeRow('Runs', 'Mend this').click({ modifiers: ['ControlOrMeta'] });
  await vs.contextMenu('Runs', 'Mend this', 'Discard Run');
  await vs.dialog.getByRole('button', { name: 'Discard' }).click();
  await vs.toast(/Discarded 2 runs, which freed/).waitFor();
  expect(repository.runs()).toHaveLength(before - 2);
});
