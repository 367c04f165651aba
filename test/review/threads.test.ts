import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { Commits } from '../../src/extension/review/commits';
import { changeDrafts, commentOf, type Draft, readDrafts } from '../../src/extension/review/drafts';
import { mapLine } from '../../src/extension/review/line-map';
import { overviewText } from '../../src/extension/review/overview';
import { type Anchor, positionOf } from '../../src/extension/review/placement';
import { type ReviewTarget, rangeName, rangeOf, rangesOf } from '../../src/extension/review/ranges';
import { threadViews } from '../../src/extension/review/thread-views';
import { commit, madeUpRun, planText } from '../panel/made-up-run';

const ODD_NAME = 'src/-a "b"\t:[é]*.js';
const lines = (...names: (string | number)[]) => names.map((name) => `this is line ${name}\n`).join('');

let root: string;
let commits: Commits;
let base: string;
let first: string;
let fixed: string;
let last: string;

function git(...args: string[]) {
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  return execFileSync('git', [...identity, ...args], { cwd: root, env, encoding: 'utf8' }).trim();
}

function commitFiles(files: Record<string, string | null>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (text === null) rmSync(join(root, path));
    else writeFileSync(join(root, path), text);
  }
  git('add', '-A');
  git('commit', '-q', '--allow-empty', '-m', 'Change');
  return git('rev-parse', 'HEAD');
}

beforeAll(() => {
  root = mkdtempSync(join(tmpdir(), 'muster-review-'));
  git('init', '-q');
  base = commitFiles({
    'a.js': lines(1, 2, 3, 4, 5, 6),
    'gone.js': 'gone\n',
    'old.js': lines('x', 'y'),
    'same.js': 'same\n',
  });
  first = commitFiles({
    'a.js': lines(1, 2, 'new', 3, 4, 5, 6),
    'gone.js': null,
    'old.js': null,
    [ODD_NAME]: lines('x', 'y'),
    'logo.png': '\0\x01\x02',
  });
  fixed = commitFiles({ 'a.js': lines('top', 1, 2, 'new', 3, 'four', 5, 6) });
  last = commitFiles({ 'a.js': null, 'lib/b.js': lines('over', 'top', 1, 2, 'new', 3, 'four', 5, 6) });
  commits = new Commits(root);
});

afterAll(() => rmSync(root, { recursive: true, force: true }));

function fixedRun() {
  const run = madeUpRun('pipeline', { base });
  run.plan('plan.approved', planText(['', '']));
  run.record(
    { kind: 'task.started', subject: 'T1', base },
    { kind: 'work.committed', subject: 'T1', round: 0, base, head: first },
    { kind: 'work.committed', subject: 'T1', round: 1, base: first, head: fixed },
    { kind: 'task.done', subject: 'T1' },
    { kind: 'branch.moved', head: last },
  );
  const threads = (target: ReviewTarget, drafts: Draft[] = []) => {
    const range = rangeOf(run.state, target);
    if (!range) throw new Error('no range');
    return threadViews(run.state, drafts, range, commits);
  };
  return { ...run, threads };
}

describe('reading commits', () => {
  test('gives added, deleted, renamed and binary files, whatever their names', async () => {
    const changes = await commits.changes(base, first);
    expect(changes.map(({ before, after, binary }) => [before?.path, after?.path, binary])).toEqual([
      ['a.js', 'a.js', false],
      ['gone.js', undefined, false],
      [undefined, 'logo.png', true],
      ['old.js', ODD_NAME, false],
    ]);
    const contents = changes.map(async (change) => change.after && String(await commits.content(change, change.after)));
    expect((await Promise.all(contents)).slice(2)).toEqual([
      expect.stringMatching(/^Binary file, 3 bytes/),
      lines('x', 'y'),
    ]);
  });

  test('shows a submodule and a change of mode, which have no text', async () => {
    git('update-index', '--add', '--cacheinfo', `160000,${base},vendor`);
    git('update-index', '--chmod=+x', 'same.js');
    const head = git('commit-tree', '-m', 'Link', git('write-tree'));
    git('read-tree', 'HEAD');
    const changes = await commits.changes(last, head);
    const [, vendor] = changes;
    expect(vendor?.after && String(await commits.content(vendor, vendor.after))).toBe(`Submodule at commit ${base}\n`);
    expect(overviewText(fixedRun().state, { subject: '', base: last, head }, changes)).toContain(
      'same.js: mode 100644 → 100755',
    );
  });

  test("starts none of the repository's diff programs, and works while the index is locked", async () => {
    const program = 'touch ran; cat';
    const settings = {
      'diff.external': program,
      'diff.own.textconv': program,
      'diff.interHunkContext': '9',
      'color.ui': 'always',
    };
    for (const [key, value] of Object.entries(settings)) git('config', key, value);
    writeFileSync(join(root, '.git/info/attributes'), '* diff=own\n');
    writeFileSync(join(root, '.git/index.lock'), '');
    try {
      const place = await positionOf(
        new Commits(root),
        { subject: '', base, head: fixed },
        { commit: first, file: 'a.js', line: 3 },
      );
      expect([place.line, place.changed, existsSync(join(root, 'ran'))]).toEqual([4, false, false]);
    } finally {
      for (const file of ['index.lock', 'info/attributes']) rmSync(join(root, '.git', file));
      for (const key of Object.keys(settings)) git('config', '--unset', key);
    }
  });

  test('maps every line that is kept to the same text', async () => {
    const edits = fc.array(fc.constantFrom('keep', 'keep', 'drop', 'rewrite', 'insert'), {
      minLength: 1,
      maxLength: 12,
    });
    const stored = (names: (string | number)[]) => {
      writeFileSync(join(root, '.git/blob'), lines(...names));
      return { path: 'blob', mode: '100644', object: git('hash-object', '-w', '.git/blob') };
    };
    await fc.assert(
      fc.asyncProperty(edits, async (all) => {
        const after = all.flatMap(
          (edit, at) => ({ keep: [at], drop: [], rewrite: [`r${at}`], insert: [`i${at}`, at] })[edit],
        );
        const hunks = await commits.hunks(stored([...all.keys()]), stored(after));
        for (const at of all.keys()) {
          const { line, changed } = mapLine(hunks, at + 1);
          expect(changed).toBe(!after.includes(at));
          if (changed) expect(line).toBeLessThanOrEqual(Math.max(after.length, 1));
          else expect(after[line - 1]).toBe(at);
        }
      }),
      { seed: 4, numRuns: 40 },
    );
  });
});

describe('a finding', () => {
  test("is at its line in the round's, the task's and the run's diff, through edits and a rename", async () => {
    const run = fixedRun();
    run.raise({ commit: first, file: './a.js', line: 3 });
    const targets = [{ subject: 'T1', round: 0 }, { subject: 'T1', round: 1 }, { subject: 'T1' }, {}];
    const places = await Promise.all(targets.map(async (target) => (await run.threads(target))[0]?.place));
    expect(places.map((place) => `${place?.path}:${place?.line}`)).toEqual([
      'a.js:3',
      'a.js:4',
      'a.js:4',
      'lib/b.js:5',
    ]);
    expect(rangesOf(run.state).map(rangeName)).toEqual(['Whole run', 'T1', 'T1, first version', 'T1, fix round 1']);
  });

  test.each<[string, Partial<Anchor>, string]>([
    ['no file', {}, 'Overview:2 | T1 F1 · Important · Open'],
    ['an unchanged file', { file: 'same.js', line: 1 }, 'Overview:2 | T1 F1 · Important · Open · same.js:1'],
    ['a deleted file', { file: 'gone.js' }, 'Overview:2 | T1 F1 · Important · Open · gone.js'],
    ['a path outside', { file: '../a.js', line: 2 }, 'Overview:2 | T1 F1 · Important · Open · ../a.js:2'],
    ['a lost commit', { commit: commit(7), file: 'a.js' }, 'Overview:2 | T1 F1 · Important · Open · a.js'],
    ['no commit id', { commit: '--help', file: 'a.js' }, 'Overview:2 | T1 F1 · Important · Open · a.js'],
    ['a line past the end', { file: 'a.js', line: 99 }, 'a.js:1 | T1 F1 · Important · Open · a.js:99'],
    ['a binary file', { file: 'logo.png', line: 2 }, 'logo.png:1 | T1 F1 · Important · Open · logo.png:2'],
    ['a rewritten line', { file: 'a.js', line: 5 }, 'a.js:6 | T1 F1 · Important · Open · Line has changed'],
  ])('about %s is still shown', async (_, anchor, shown) => {
    const run = fixedRun();
    run.raise({ commit: first, ...anchor });
    const threads = await run.threads({ subject: 'T1' });
    expect(threads.map(({ place, label }) => `${place.path}:${place.line} | ${label}`)).toEqual([shown]);
  });

  test("is in a round's diff that leaves out the merge repair that followed", () => {
    const run = fixedRun();
    run.record({ kind: 'work.committed', subject: 'T1', round: 1, base: last, head: commit(9) });
    expect(rangeOf(run.state, { subject: 'T1', round: 1 })).toMatchObject({ base: first, head: fixed });
  });

  test("that a person raised resolves with the fix's own lines", async () => {
    const run = fixedRun();
    run.raise({ commit: first, file: 'a.js', line: 5, by: 'person' });
    expect(await run.threads({})).toMatchObject([{ resolved: false, traits: ['dismissible'] }]);
    run.record({
      kind: 'finding.settled',
      subject: 'T1',
      id: 'F1',
      state: 'addressed',
      round: 1,
      evidence: 'Spelt out',
    });
    const [thread] = await run.threads({});
    expect(thread).toMatchObject({ resolved: true, traits: ['fixed'] });
    expect(thread?.comments[1]?.markdown).toMatch(/^Spelt out\n\n```diff\n[^@]*\+this is line four/s);
  });
});

describe('unsent comments', () => {
  const draft = (more: Partial<Draft>): Draft => ({
    id: 'a',
    subject: 'T1',
    commit: first,
    text: 'Why?',
    at: 1,
    ...more,
  });

  test('stay on the side that they were written on, and a reply goes to the fixer with its finding', async () => {
    const run = fixedRun();
    run.raise({ commit: first, problem: 'Too slow' });
    const reply = draft({ finding: 'F1' });
    const threads = await run.threads({ subject: 'T1' }, [
      reply,
      draft({ id: 'b', commit: base, file: 'gone.js', line: 1 }),
    ]);
    expect(threads.map(({ place, comments }) => [place.side, comments.length])).toEqual([
      ['overview', 2],
      ['before', 1],
    ]);
    expect(commentOf(run.state, reply).text).toBe('Why?\n\nIn reply to F1: Too slow');
    expect(commentOf(run.state, draft({ file: '../a.js' }))).toEqual({
      subject: 'T1',
      commit: first,
      text: 'Why?\n\nAbout ../a.js',
    });
  });

  test('are kept on disk, and a file that cannot be read is never written over', () => {
    const ref = { project: { root, gitDir: join(root, '.git') }, id: '20260220-120000-a3f9' };
    const { dir } = runPaths(ref.project, ref.id);
    mkdirSync(dir, { recursive: true });
    changeDrafts(ref, (drafts) => [...drafts, draft({})]);
    expect(readDrafts(ref)).toEqual([draft({})]);
    const file = join(dir, 'unsent-comments.json');
    writeFileSync(file, '[{');
    expect(() => changeDrafts(ref, () => [])).toThrow(file);
    expect(readFileSync(file, 'utf8')).toBe('[{');
  });
});

test("a comment that its fixer sent back stays open, with the fixer's reply", async () => {
  const run = fixedRun();
  run.raise({ by: 'person', problem: 'Remove this secret', commit: first });
  run.record({ kind: 'finding.replied', subject: 'T1', id: 'F1', reply: 'That is no secret' });
  expect(await run.threads({ subject: 'T1' })).toMatchObject([
    { resolved: false, comments: [{ author: 'You' }, { author: 'Fixer', markdown: 'That is no secret' }] },
  ]);
});
