import { beforeAll, expect, test } from 'vitest';
import { editorOnLedger } from '../panel/in-editor';
import { finding, GOOD_ROLES, objecting, writing } from '../support/roles';
import { until } from './support/until.mjs';

const SUM = 'export function sum(rows) {\n  return rows.slice(1).reduce((a, b) => a + b, 0);\n}\n';
const BUG = finding('The first row is left out.', { file: 'src/sum.js', line: 2, fix: 'Drop the slice.' });

const editor = editorOnLedger(
  { '.formation/unit/odd.yaml': 'description: Odd\nreadonly: maybe\n' },
  // Source Control would list the runs' worktrees as repositories, and move its menus as they come and go.
  { 'explorer.autoReveal': false, 'files.autoSave': 'off', 'git.detectWorktrees': false },
);
const roles = { ...GOOD_ROLES, agent: () => 'Nothing needs to change.' };
editor.play = (call) => roles[call.role](call);

const menuItem = (name: string) => editor.vs.page.getByRole('menuitem', { name });

/** Chooses the skill `do`, says what to do, and returns the agent's prompt once the run has ended. */
async function handOver(title: string, task: string) {
  const { vs, agent, repository } = editor;
  await vs.pick('do');
  await vs.quickInput.getByText('What should be done?').waitFor();
  await vs.screenshot(`own-work-${task.split(' ')[0].toLowerCase()}`);
  await vs.enter(title, task);
  const call = await until(() => agent.calls.find(({ prompt }) => prompt.includes(task)), 'the agent');
  await until(() => repository.runs().every(({ status }) => status === 'done'), 'the run to end');
  return call.prompt;
}

beforeAll(() => editor.vs.setSideBarWidth(348));

test('a review of nothing is refused in the editor’s own words', async () => {
  const { vs } = editor;
  await vs.runCommand('Muster: Review a Branch or Uncommitted Work…');
  await vs.pick('Uncommitted Work');
  await vs.pick('The Last Commit');
  const refusal = vs.toast('There is nothing to review');
  await refusal.getByRole('button', { name: 'Review Again…' }).waitFor();
  expect(await refusal.innerText()).not.toContain('--base');
  await refusal.getByRole('button', { name: 'Review Again…' }).click();
  await vs.quickRow('Uncommitted Work').waitFor();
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
  await editor.inBothThemes('own-work-review-picker');
  await vs.pick('totals');
  await vs.pick('The Main Branch');
  await vs.toast('1 finding (1 to fix)').getByRole('button', { name: 'Review Changes' }).click();
  const thread = vs.page.locator('.multiDiffEntry:not([style*="-100000px"]) .review-widget');
  await thread.filter({ hasText: 'F1 · Important · Open' }).getByText('The first row is left out.').waitFor();
  await editor.inBothThemes('own-work-review-diff');

  const panel = await editor.openPanel('Review totals');
  await panel.getByText('which misses one').waitFor();
  await editor.inBothThemes('own-work-review-panel');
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
  await editor.inBothThemes('own-work-over-menu');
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
  await editor.inBothThemes('own-work-over-problem');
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
