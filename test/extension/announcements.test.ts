import { expect, test } from 'vitest';
import type { RunState } from '../../src/core/journal/state';
import { Announcer } from '../../src/extension/announcements';
import { inert } from '../../src/extension/inert-text';
import { created, finished, goOn, permission, runOf, START } from './journals';

const said = (announcer: Announcer, run: RunState) =>
  announcer.news(run).map(({ text, actions }) => `${text} [${actions.map(({ title }) => title).join('|')}]`);

test('a question and an ending are each announced once', () => {
  const announcer = new Announcer(START);
  const run = runOf(created('unit'), permission('Q1', 'npm ci'));
  expect(said(announcer, run)).toEqual(['“Mend the parser” asked: do wants to run: npm ci [Show]']);
  expect(said(announcer, run)).toEqual([]);
  goOn(run, ...finished('No changes.'));
  expect(said(announcer, run)).toEqual(['“Mend the parser” is done ($0.00). No changes. [Open Report]']);
  expect(said(announcer, run)).toEqual([]);
});

test('what ended before the window opened is not news, but a landing that fails between two polls is', () => {
  const announcer = new Announcer(START + 60_000);
  const run = runOf(created('unit'), ...finished('Done.'));
  expect(said(announcer, run)).toEqual([]);
  goOn(run, { type: 'job.added', job: { kind: 'land', form: 'merge' } }, { type: 'run.started' });
  goOn(run, ...finished('The check is red.', 1, false));
  expect(announcer.news(run)).toMatchObject([{ level: 'error', text: '“Mend the parser”: The check is red.' }]);
});

test("a stop, and the end of a scheduler's task, pass in silence", () => {
  const announcer = new Announcer(START);
  expect(said(announcer, runOf(created('unit'), { type: 'run.ended', status: 'stopped' }))).toEqual([]);
  expect(said(announcer, runOf(created('unit', { parent: 'p' }, 'child'), ...finished('Done.')))).toEqual([]);
});

test('a landing that meets a conflict offers to land again', () => {
  const outcome = { ok: false, message: 'Not landed.', cause: { kind: 'conflict', target: 'main' } } as const;
  const run = runOf(created('unit'), ...finished('Done.'), { type: 'job.added', job: { kind: 'land', form: 'merge' } });
  goOn(run, { type: 'job.ended', job: 1, outcome });
  expect(said(new Announcer(START), run)).toEqual([expect.stringMatching(/Choose Land again.* \[Land…\]$/)]);
});

test('inert text holds no link and no icon, and reads the same', () => {
  const text = 'See [this](command:workbench.action.quit) and $(zap) in a[0]';
  expect(inert(text)).not.toMatch(/\]\(|\$\(/);
  expect(inert(text).replaceAll('\u200b', '')).toBe(text);
  expect(inert('[a]\u0007(command:x) $\u001b[0m(zap)')).not.toMatch(/\]\(|\$\(/);
});
