import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Journal } from '../../src/core/journal/journal';
import { readRun } from '../../src/core/journal/runs';
import { ReportFolder } from '../../src/core/reports/folder';
import { folderWith } from '../documents/folders';
import { idOf, plant, storedJournal } from './stored-journals';

const KEY = 'a-key-of-some-length';

function planted(text = storedJournal('unit')) {
  const root = folderWith();
  const project = { root, gitDir: join(root, '.git') };
  return { project, id: idOf(text), file: plant(project, idOf(text), text) };
}

function appended(secrets: string[], event: object, text?: string) {
  const { file } = planted(text);
  const journal = new Journal(file);
  journal.hide(secrets);
  journal.append(event);
  journal.close();
  return { state: journal.state, line: readFileSync(file, 'utf8').trimEnd().split('\n').at(-1) };
}

test.each([
  { type: 'step.done', key: '9/any', value: `It said ${KEY}` },
  { type: 'step.done', key: '9/any', value: { refused: [{ rejected: KEY }] } },
  { type: 'facts.recorded', facts: [{ kind: 'remark.made', subject: '', text: KEY }] },
  { type: 'run.ended', status: 'failed', reason: `git: ${KEY}` },
])('the journal redacts whatever is appended to it: %j', (event) => {
  const { line } = appended([KEY], event);
  expect(line).toContain('[redacted]');
  expect(line).not.toContain(KEY);
});

test('a value that looks like a key does not change what the run finds its work by', () => {
  const commit = 'c0ffee'.padEnd(40, '0');
  const lease = { dir: `/home/${KEY}/worktree`, head: commit, base: commit };
  const { state } = appended([commit, KEY], { type: 'workspace.leased', key: `9/${KEY}`, holder: 'work-', lease });
  expect([state.leases.get('work-'), state.steps.get(`9/${KEY}`)]).toEqual([lease, lease]);
});

test('a key that the person wrote into the check reaches later steps as it was written', () => {
  const [first, ...rest] = storedJournal('unit').split('\n');
  const created = JSON.parse(first);
  created.settings.check = `TOKEN=${KEY} npm test`;
  const value = { commands: [created.settings.check] };
  const { state } = appended(
    [KEY],
    { type: 'step.done', key: '9/x', value },
    [JSON.stringify(created), ...rest].join('\n'),
  );
  expect(state.steps.get('9/x')).toEqual(value);
});

test('the reports redact whatever is written to them', () => {
  const { project, id } = planted();
  const reports = new ReportFolder(project, readRun(project, id), [KEY]);
  reports.write('review.diff', `+${KEY}`);
  reports.attach('kept.patch', `+${KEY}`);
  expect([reports.read('review.diff'), reports.read('kept.patch')]).toEqual(['+[redacted]', '+[redacted]']);
});

test.each([
  ['the event "worker.joined"', { type: 'worker.joined' }],
  ['the job "teleport"', { type: 'job.added', job: { kind: 'teleport' } }],
])('a journal with %s of a newer release asks for an update, and not for a discard', (words, event) => {
  const { project, id, file } = planted();
  appendFileSync(file, `${JSON.stringify({ ...event, at: 1 })}\n`);
  const line = storedJournal('unit').split('\n').length;
  expect(() => readRun(project, id)).toThrow(
    `A newer release of Muster wrote this run. Update Muster to open it.\n${file}:${line}: this release does not know ${words}`,
  );
});

test('a fact of a newer release is skipped, and a line with no type is damage', () => {
  const { project, id, file } = planted();
  appendFileSync(file, `${JSON.stringify({ type: 'facts.recorded', facts: [{ kind: 'task.proven' }], at: 1 })}\n`);
  expect(readRun(project, id).status).toBe('done');
  writeFileSync(file, `${storedJournal('unit')}{"at":1}\n`);
  expect(() => readRun(project, id)).toThrow(/cannot be read.*this line is no event/s);
});
