import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { encodeLine } from '../../src/core/journal/transcript';
import { tryLock, unlock } from '../../src/core/locks/lock';
import type { Project } from '../../src/core/project';
import { type Batch, TranscriptFeed } from '../../src/extension/output/transcript-feed';
import { RunIndex } from '../../src/extension/run-index';
import { created, finished, START } from './journals';

let project: Project;
beforeEach(() => {
  const root = mkdtempSync(join(tmpdir(), 'muster-follow-'));
  project = { root, gitDir: join(root, '.git') };
});
afterEach(() => rmSync(project.root, { recursive: true }));

const first = created('unit');
const idAt = (at: number) => `20260101-000000-${at.toString(16).padStart(4, '0')}`;
const lines = (...events: object[]) => events.map((event) => `${JSON.stringify({ at: START, ...event })}\n`).join('');

function saveRun(id: string) {
  const paths = runPaths(project, id);
  mkdirSync(paths.dir, { recursive: true });
  writeFileSync(paths.journal, lines({ ...first, id }, ...finished('Done.')));
  return paths;
}

function sweep(index: RunIndex) {
  index.look(true);
  index.work(Number.POSITIVE_INFINITY);
}

test('runs are read in slices, the newest first', () => {
  for (let at = 0; at < 20; at++) saveRun(idAt(at));
  const index = new RunIndex(project, () => {});
  index.look(true);
  expect(index.work(0)).toBe(true);
  expect(index.runs().map(({ id }) => id)).toEqual([idAt(19)]);
});

test('a large journal is read in slices too, and is listed only once it is whole', () => {
  const steps = Array.from({ length: 2000 }, (_, at) => ({
    type: 'step.done',
    key: `0/${at}`,
    value: 'x'.repeat(1000),
  }));
  writeFileSync(saveRun(idAt(1)).journal, lines({ ...first, id: idAt(1) }, ...steps, ...finished('Done.')));
  const index = new RunIndex(project, () => {});
  index.look(true);
  let slices = 1;
  for (; index.work(0); slices++) expect(index.runs()).toEqual([]);
  expect(slices).toBeGreaterThan(7);
  expect(index.runs().map(({ state }) => [state.status, state.steps.size])).toEqual([['done', 2000]]);
});

test('the oldest of many runs is seen to resume, to lose its runner and to be discarded', () => {
  const [oldest = saveRun('')] = Array.from({ length: 130 }, (_, at) => saveRun(idAt(at)));
  const changed: string[] = [];
  const index = new RunIndex(project, (id) => changed.push(id));
  sweep(index);
  changed.length = 0;
  tryLock(oldest.owner);
  appendFileSync(oldest.journal, lines({ type: 'run.started' }));
  for (let sweeps = 0; sweeps < 4; sweeps++) sweep(index);
  expect([changed, index.busy]).toEqual([[idAt(0)], true]);
  unlock(oldest.owner);
  index.look(false);
  expect(index.get(idAt(0)).state?.status).toBe('interrupted');
  rmSync(oldest.dir, { recursive: true });
  sweep(index);
  expect(index.runs()).toHaveLength(129);
});

test('a damaged journal is reported once, and read again when it is mended', () => {
  appendFileSync(saveRun(idAt(1)).journal, 'not json\n');
  let changes = 0;
  const index = new RunIndex(project, () => changes++);
  sweep(index);
  sweep(index);
  expect([changes, index.get(idAt(1)).damage]).toEqual([1, expect.stringContaining('journal.jsonl:4')]);
  saveRun(idAt(1));
  sweep(index);
  expect(index.get(idAt(1))).toMatchObject({ damage: undefined, state: { status: 'done' } });
});

function caughtUp(feed: TranscriptFeed, most: number): Batch {
  return feed.next(most) ?? caughtUp(feed, most);
}

test('a flood gives a channel only its last lines and their count, and costs a quiet agent none of its own', () => {
  const file = join(project.root, 'transcript.log');
  const flood = Array.from({ length: 50_000 }, (_, at) => encodeLine({ log: 'loud', text: `line ${at}` }));
  writeFileSync(file, `${encodeLine({ log: '', text: 'hello' })}${flood.join('')}\thalf a li`);
  expect(caughtUp(new TranscriptFeed(file, undefined), 2)).toEqual({
    lines: ['line 49998', 'line 49999'],
    skipped: 49_999,
  });
  const quiet = new TranscriptFeed(file, '');
  expect(caughtUp(quiet, 2)).toEqual({ lines: ['hello'], skipped: 0 });
  appendFileSync(file, 'ne\n');
  expect(caughtUp(quiet, 2)).toEqual({ lines: ['half a line'], skipped: 0 });
});
