import { expect, test } from 'vitest';
import { editorOnLedger } from '../panel/in-editor';
import { GOOD_ROLES, planOf, writing } from '../support/roles';
import { until } from './support/until.mjs';

const TITLE = 'Add a greeting';

const editor = editorOnLedger();
const roles = { ...GOOD_ROLES, planner: () => ({ plan: planOf({ T1: {} }) }) };
editor.play = (call) => roles[call.role](call);
let run: Awaited<ReturnType<typeof editor.start>>;

const menuItem = (name: string) => editor.vs.page.getByRole('menuitem', { name });
const shown = (path: string) => editor.repository.git('show', `muster/${run.id}:${path}`);
const merged = (count: number) =>
  until(() => run.state().jobs[count]?.outcome?.ok && run.state().status === 'done', 'the edits to be merged');

/** Types a line into the terminal that shows `text`. */
async function typeBelow(text: RegExp, line: string) {
  const terminal = editor.vs.page.locator('.terminal-wrapper.active').filter({ hasText: text });
  // Notifications cover its other end.
  await terminal.click({ position: { x: 60, y: 120 } });
  await editor.vs.page.keyboard.insertText(line);
  await editor.vs.page.keyboard.press('Enter');
  return terminal;
}

test('a result is tried in a window or a terminal, and the edits made there are taken in', async () => {
  const { vs } = editor;
  vs.configure({
    'terminal.integrated.gpuAcceleration': 'off',
    'terminal.integrated.defaultProfile.linux': 'bash',
  });
  await vs.setSideBarWidth(348);
  run = await editor.start({ formation: 'pipeline', task: TITLE, yes: true });
  await run.ended();

  const panel = await editor.openPanel(TITLE);
  await panel.getByRole('button', { name: 'Try…' }).click();
  await vs.quickRow('In a New Window').waitFor();
  await editor.inBothThemes('by-hand-where');
  const [window] = await Promise.all([vs.page.context().waitForEvent('page'), vs.pick('In a New Window')]);
  await window.waitForURL(/folder=.*-result$/, { waitUntil: 'commit' });
  await window.close();

  await vs.contextMenu('Runs', TITLE, 'Try the Result…');
  await vs.pick('In a Terminal');
  const terminal = await typeBelow(/-result/, 'cp T1.txt mine.txt; ls *.txt | wc -l | sed s/^/files:/');
  await terminal.getByText('files:2').waitFor();
  await editor.inBothThemes('by-hand-open');
  await vs.contextMenu('Runs', TITLE, 'More', 'Take My Edits');
  await merged(1);
  expect(shown('mine.txt')).toBe('T1');
});

test('an agent is taken over in a terminal, and what is left there is taken in', async () => {
  await editor.vs.contextMenu('Runs', TITLE, 'More');
  await menuItem('Take Over…').waitFor();
  await editor.inBothThemes('by-hand-menu');
  await menuItem('Take Over…').click({ delay: 200 });
  await editor.vs.pick('T1');
  await editor.vs.page.locator('.terminal-wrapper.active', { hasText: /Type.exit/ }).waitFor();
  await editor.inBothThemes('by-hand-takeover');
  await typeBelow(/Type.exit/, 'echo more >> T1.txt; exit');
  await merged(2);
  expect(shown('T1.txt')).toBe('T1\nmore');
});

test('a task is asked for more from its row', async () => {
  const { vs } = editor;
  roles.fixer = writing({ 'T1.txt': 'T1\nmore\nand a comma,\n' });
  await vs.expand('Runs', TITLE);
  await vs.contextMenu('Runs', 'T1: Make T1', 'Continue…');
  await vs.quickInput.getByText('What else should be done?').waitFor();
  await editor.inBothThemes('by-hand-continue');
  await vs.enter('Continue T1', 'End it with a comma');
  await merged(3);
  expect(run.state().findings).toMatchObject([{ subject: 'T1', problem: 'End it with a comma', state: 'addressed' }]);
  expect(shown('T1.txt')).toContain('and a comma,');
});

test('the next plan has an estimate, and landed runs are cleared up', async () => {
  const { vs, repository } = editor;
  const next = await editor.start({ formation: 'pipeline', task: 'Add a farewell' });
  const panel = await editor.openPanel('Add a farewell');
  await panel.getByText(/Estimated cost: about \$0\.0\d, going by 1 earlier run here/).waitFor();
  await editor.inBothThemes('by-hand-estimate');

  repository.git('merge', '--quiet', `muster/${run.id}`);
  const done = await editor.openPanel(TITLE);
  await done.getByRole('tab', { name: 'Cost' }).click();
  await done.getByText('Implementer', { exact: true }).filter({ visible: true }).first().waitFor();
  await editor.inBothThemes('by-hand-cost');
  await vs.runCommand('Muster: Discard Landed Runs…');
  await vs.dialog.getByText(TITLE).waitFor();
  await editor.inBothThemes('by-hand-discard');
  await vs.dialog.getByRole('button', { name: 'Discard' }).click();
  await vs.toast(/Discarded 1 run, which freed \d+ kB/).waitFor();
  expect(repository.runs().map(({ id }) => id)).toEqual([next.id]);
});
