import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runSummary } from '../../src/cli/run-summary';
import { readRun } from '../../src/core/journal/runs';
import { InputError } from '../../src/core/problem';
import { statusJson } from '../../src/core/reports/status-json';
import { summaryOf } from '../../src/core/reports/summary';
import { makeProject, type TestProject } from '../support/project';
import { idOf, plant, STORED, storedJournal } from './stored-journals';

const ID = '20260101-000000-0000';
const ODD_VALUES = [undefined, null, -1, 1e300, '', 'text', '../../x', true, [], {}, [null]];

const journals = fc.constantFrom(...STORED.map(storedJournal).map((text) => text.replaceAll(idOf(text), ID)));
const linesOf = (text: string) => text.trimEnd().split('\n');
const textOf = (lines: string[]) => `${lines.join('\n')}\n`;
const place = fc.nat(1_000_000);

/** Every key at any depth, with the object that has it. */
function fieldsOf(value: unknown): [Record<string, unknown>, string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[value as never, key], ...fieldsOf(inner)]);
}

const damaged = fc.oneof(
  fc.tuple(journals, place, fc.nat(300), fc.uint8Array({ maxLength: 4 })).map(([text, at, length, noise]) => {
    const bytes = Buffer.from(text);
    return Buffer.concat([bytes.subarray(0, at % bytes.length), noise, bytes.subarray((at % bytes.length) + length)]);
  }),
  fc.tuple(journals, place, place, fc.nat(2), fc.nat(2)).map(([text, from, to, dropped, copied]) => {
    const lines = linesOf(text);
    return textOf(lines.toSpliced(to % lines.length, dropped, ...lines.slice(from % lines.length).slice(0, copied)));
  }),
  {
    weight: 4,
    arbitrary: fc.tuple(journals, place, fc.constantFrom(...ODD_VALUES)).map(([text, at, value]) => {
      const events = linesOf(text).map((line) => JSON.parse(line));
      const fields = events.flatMap(fieldsOf);
      const [owner, key] = fields[at % fields.length];
      owner[key] = value;
      return textOf(events.map((event) => JSON.stringify(event)));
    }),
  },
);

let p: TestProject;
beforeAll(async () => {
  p = await makeProject({ shared: true });
});
afterAll(() => p.close());

function read(journal: string | Buffer) {
  plant(p.project, ID, journal);
  try {
    return readRun(p.project, ID);
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

const options = (numRuns: number) => ({ seed: 6, numRuns, unbiased: true, endOnFailure: true });

test('a journal that is cut at any byte reads as its whole lines do', () => {
  const property = fc.property(journals, place, (text, at) => {
    const first = text.indexOf('\n') + 1;
    const cut = text.slice(0, first + (at % (text.length - first)));
    const run = read(cut);
    expect(run).toEqual(read(cut.slice(0, cut.lastIndexOf('\n') + 1)));
    expect(run).toMatchObject({ status: 'interrupted' });
    expect(run.calls).toHaveLength(cut.match(/^\{"type":"agent\.started".*\n/gm)?.length ?? 0);
  });
  fc.assert(property, options(200));
});

test('a line that is no event is an error at that line', () => {
  const spoiled = fc.constantFrom('half', 'null', '[]', '7', '{}', '{"at":1}', '\0\0\0', '['.repeat(100_000));
  const property = fc.property(journals, place, spoiled, (text, at, line) => {
    const lines = linesOf(text);
    const index = at % lines.length;
    const error = read(textOf(lines.with(index, line === 'half' ? lines[index].slice(0, 30) : line)));
    expect(error).toMatchObject({ problems: [{ file: expect.stringContaining(ID), line: index + 1 }] });
  });
  fc.assert(property, options(200));
});

test.each([
  ['CRLF', (text: string) => text.replaceAll('\n', '\r\n')],
  ['blank lines', (text: string) => text.replaceAll('\n', '\n\n')],
  ['a BOM', (text: string) => `\uFEFF${text}`],
])('a journal that an editor has saved with %s reads like the clean one', (_, save) => {
  expect(read(save(storedJournal('pipeline')))).toEqual(read(storedJournal('pipeline')));
});

test('any damage gives an error with its line, or a run that can be shown', () => {
  const crashes = new Set<string>();
  const outcomes = new Set<boolean>();
  for (const journal of fc.sample(damaged, options(3000))) {
    const run = read(journal);
    outcomes.add(run instanceof InputError);
    if (run instanceof InputError) {
      expect(run.message).toMatch(/journal\.jsonl:\d+: |never started/);
      continue;
    }
    try {
      statusJson(p.project, run);
      runSummary(p.project, run, (_, text) => text);
      summaryOf(run);
    } catch (error) {
      crashes.add(`${error.message} ${error.stack.match(/at .*src.*/)}`);
    }
  }
  expect([[...crashes], outcomes.size]).toEqual([[], 2]);
});

test('status and runs account for every damaged journal, and none hides another', async () => {
  const q = await makeProject();
  const ids = fc.sample(damaged, options(400)).map((journal, index) => {
    const id = ID.replace(/0000$/, index.toString(16).padStart(4, '0'));
    plant(q.project, id, Buffer.from(Buffer.from(journal).toString('latin1').replaceAll(ID, id), 'latin1'));
    return id;
  });
  const [plain, listed] = await Promise.all([q.muster('runs'), q.muster('runs', '--json')]);
  expect([plain.code, listed.code], listed.stderr).toEqual([0, 0]);
  const named = [
    ...listed.json.runs.map(({ id }) => id),
    ...listed.json.problems.map(({ file }) => file.split('/').at(-2)),
  ];
  expect(named.sort()).toEqual(ids);

  for (const id of ids.slice(0, 20)) {
    const { code, stderr } = await q.muster('status', id);
    expect(code === 0 || (code === 2 && /journal\.jsonl:\d+: /.test(stderr)), `${id}: ${stderr}`).toBe(true);
  }
});
