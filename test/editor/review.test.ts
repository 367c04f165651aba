import { beforeAll, expect, test } from 'vitest';
import { buildExport, CRLF_ENCODER, PLAN } from '../panel/csv-export';
import { editorOnLedger } from '../panel/in-editor';
import { gate } from './support/shared-window';

const editor = editorOnLedger();
let run: Awaited<ReturnType<typeof editor.start>>;

beforeAll(async () => {
  editor.play = (call) => (call.role === 'planner' ? { plan: PLAN } : buildExport(call));
  run = await editor.start({ formation: 'pipeline', task: 'Add CSV export', yes: true });
  await editor.vs.setSideBarWidth(300);
  for (const view of ['Skills', 'Tasks']) await editor.vs.pane(view).locator('.pane-header').click();
  await run.ended();
});

/** The multi-file diff keeps the editors that it is not using far off the screen. */
const files = () => editor.vs.page.locator('.multiDiffEntry:not([style*="-100000px"])');
const file = (name: string) => files().filter({ has: editor.vs.page.locator('.header', { hasText: name }) });
const thread = (text: string) => files().locator('.review-widget').filter({ hasText: text });
const activeTab = () => editor.vs.page.locator('.tab.active').innerText();
const finding = (subject: string, id: string) =>
  run.state().findings.find((one) => one.subject === subject && one.id === id);

async function openTask(id: string, title = 'Add CSV export') {
  const panel = await editor.openPanel(title);
  await panel.getByRole('button', { name: new RegExp(`^${id}: `) }).click();
  await panel.getByRole('tabpanel').getByRole('button', { name: 'Review Changes' }).click();
  await file('Overview').waitFor();
  return panel;
}

async function comment(name: string, line: string, text: string, button = 'Add Comment') {
  await editor.startComment(file(name), line);
  await thread('Start discussion').locator('.monaco-editor').click();
  await editor.vs.page.keyboard.insertText(text);
  await thread('Start discussion').getByText(button, { exact: true }).click();
}

test('a click on a finding opens the diff at the line that it has moved to', async () => {
  const { page } = editor.vs;
  const panel = await editor.openPanel('Add CSV export');
  await panel.getByRole('button', { name: /T1 F2.*src\/csv\.js:8/ }).click();
  await page.locator('.review-widget', { hasText: 'T1 F2 · Minor · Deferred' }).waitFor();
  expect(await activeTab()).toContain('csv.js (T1');
  // The fix added a line above it.
  await expect.poll(() => page.locator('[id="status.editor.selection"]').innerText()).toBe('Ln 9, Col 1');
  await editor.screenshot('review-finding');
});

test('added, deleted, renamed and binary files are shown, and a finding about none of them', async () => {
  await openTask('T5');
  await file('sheet.png')
    .getByText(/Binary.file,.8.bytes/)
    .waitFor();
  const headers = await files().locator('.header').allInnerTexts();
  expect(headers.map((text) => text.replace(/\s+/g, '')).sort()).toEqual([
    'Overview',
    'dump.jssrcD',
    'export.mddocsRdump.mddocs',
    'sheet.pngdocsA',
  ]);
  expect(await file('dump.js').innerText()).toMatch(/export.const.dump/);
  await file('Overview').locator('.review-widget', { hasText: 'The changelog does not say' }).waitFor();
  await editor.screenshot('review-kinds');
});

test('a dismissed finding is recorded as the ruling of the person', async () => {
  const panel = await openTask('T5');
  await thread('T5 F1').getByRole('button', { name: 'Dismiss Finding' }).click();
  await editor.vs.enter('Dismiss T5 F1', 'The changelog is written at release.');
  await thread('T5 F1 · Minor · Dismissed').getByText('The changelog is written at release.').waitFor();
  expect(finding('T5', 'F1')).toMatchObject({ state: 'parked', ruling: { by: 'person' } });
  await editor.vs.page.getByRole('tab', { name: 'Add CSV export' }).click();
  await panel.getByRole('tab', { name: 'Overview' }).click();
  expect(await panel.getByRole('region', { name: 'Rulings' }).innerText()).toMatch(/Dismissed.*written at release/s);
});

test('an unsent comment and the panel outlive a reload, and Request Changes brings the fix to the thread', async () => {
  const { vs, repository } = editor;
  vs.configure({ 'diffEditor.renderSideBySide': false });
  const panel = await openTask('T1');
  await comment('csv.js', 'lines.join', 'End the rows.');
  await thread('End the rows.').locator('.review-comment').hover();
  await thread('End the rows.').getByRole('button', { name: 'Edit Comment' }).click();
  await thread('Unsent').locator('.edit-container .view-line').click();
  await vs.page.keyboard.press('ControlOrMeta+A');
  await vs.page.keyboard.insertText('Every row should end with CRLF, the last one too.');
  await thread('Unsent').getByText('Save', { exact: true }).click();
  await thread('Unsent').locator('.comment-body', { hasText: 'the last one too' }).waitFor();

  await vs.page.getByRole('tab', { name: 'Add CSV export' }).click();
  await panel.getByText('You have 1 unsent comment.').waitFor();
  await vs.reload();
  await panel.getByText('You have 1 unsent comment.').waitFor();
  await panel.getByRole('article', { name: 'Finding F1' }).waitFor();
  await vs.expand('Runs', 'Add CSV export');
  await vs.page.getByRole('tab', { name: /^T1 · / }).click();
  await thread('Unsent').getByText('the last one too').waitFor();
  await editor.screenshot('review-unsent');

  const fixer = gate();
  editor.play = (call) => fixer.passed.then(() => buildExport(call));
  await vs.page.locator('.editor-actions').getByRole('button', { name: 'Request Changes' }).click();
  await thread('T1 F3 · Open').getByText('the last one too').waitFor();
  await expect.poll(() => thread('Unsent').count()).toBe(0);
  expect(finding('T1', 'F3')).toMatchObject({ by: 'person', file: 'src/csv.js', line: 11 });
  fixer.open();
  const resolved = thread('T1 F3 · Addressed in round 2');
  await resolved.getByText('Every row now ends with CRLF.').waitFor();
  await expect.poll(() => resolved.innerText()).toMatch(/\+\s+return.lines\.map/);
  await run.ended();
  expect(repository.git('show', `muster/${run.id}:src/csv.js`)).toBe(CRLF_ENCODER.trim());
  for (const theme of ['light', 'high-contrast', 'dark'] as const) {
    await editor.setTheme(theme);
    await editor.screenshot(`review-resolved-${theme}`);
  }

  await resolved.getByRole('button', { name: 'Show the Fix' }).click();
  await expect.poll(activeTab).toContain('T1, fix round 2');
  await file('csv.js')
    .locator('.editor.modified .view-line', { hasText: /lines\.map/ })
    .waitFor();
  await editor.screenshot('review-fix');
});

test('a comment can be deleted unsent, and an image or a command link in one is only text', async () => {
  await openTask('T4');
  const text = '![a](https://example.invalid/a.png) [b](command:workbench.action.closeAllEditors)';
  await comment('cli.js', 'console.log', text);
  const body = thread('Unsent').locator('.comment-body');
  await expect.poll(() => body.innerText()).toBe(text);
  expect([await body.locator('img, a').count(), editor.vs.blocked]).toEqual([0, []]);
  await body.hover();
  await thread('Unsent').getByRole('button', { name: 'Delete Comment' }).click();
  await expect.poll(() => thread('Unsent').count()).toBe(0);
  await editor.vs.runCommand('Muster: Request Changes');
  await editor.vs.toast('There is no comment to send').waitFor();
});

test("a comment on a single agent's work is fixed in the same way", async () => {
  editor.play = async (call) => {
    if (call.role === 're-reviewer')
      return { verdicts: [{ id: 'F1', addressed: true, evidence: 'It is warm.' }], findings: [] };
    await call.write('greeting.txt', call.role === 'fixer' ? 'Welcome\n' : 'Hello\n');
    return call.role === 'fixer' ? { status: 'DONE', summary: 'Changed.' } : 'Greeted.';
  };
  const unit = await editor.start({ task: 'Greet people' });
  await unit.ended();
  const panel = await editor.openPanel('Greet people');
  await panel.getByRole('button', { name: 'Review Changes' }).click();
  await comment('greeting.txt', 'Hello', 'Be warmer.', 'Add and Request Changes');
  await thread('F1 · Addressed in round 1').getByText('It is warm.').waitFor();
  await unit.ended();
  expect(editor.repository.git('show', `muster/${unit.id}:greeting.txt`)).toBe('Welcome');
});

test('a comment on a run that is still working is taken up, and fixed before the run ends', async () => {
  const [reached, last] = [gate(), gate()];
  editor.play = async (call) => {
    if (call.role === 'implementer' && call.subject === 'T6') {
      reached.open();
      await last.passed;
    }
    return call.role === 'planner' ? { plan: PLAN } : buildExport(call);
  };
  const live = await editor.start({ formation: 'pipeline', task: 'Export again', yes: true });
  await reached.passed;
  await openTask('T1', 'Export again');
  await comment('csv.js', 'lines.join', 'End each row with CRLF.', 'Add and Request Changes');
  await thread('End each row with CRLF.').getByText('T1 F3').waitFor();
  last.open();
  await thread('T1 F3 · Addressed').waitFor();
  await live.ended();
  expect(editor.repository.git('show', `muster/${live.id}:src/csv.js`)).toBe(CRLF_ENCODER.trim());
});
