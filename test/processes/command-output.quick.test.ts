import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CommandOutput } from '../../src/core/processes/command-output';
import { scratch } from '../agents/harness';

const KEY = 'dummy-key-0123456789';
const lines = (count: number, line: (number: number) => string) =>
  Array.from({ length: count }, (_, number) => `${line(number)}\n`).join('');

function taking(text: string, chunkBytes = 4099, file = join(scratch(), 'output', 'all.log')) {
  const output = new CommandOutput(file, [KEY]);
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkBytes) output.add(bytes.subarray(at, at + chunkBytes));
  return { excerpt: output.text(), file: output.file, path: file };
}

test('short output is given whole, with no file, even if a chunk ends inside a key or a character', () => {
  const { excerpt, file, path } = taking(`日本語 \u001b[31m${KEY}\u001b[0m\nend`, 1);
  expect([excerpt, file, existsSync(path)]).toEqual(['日本語 [redacted]\nend', undefined, false]);
});

test.each([
  'not ok 2001 - adds',
  'AssertionError: expected 3 to be 4',
  '--- FAIL: TestAdd (0.00s)',
  "thread 'adds' panicked at src/lib.rs:9:5:",
  'src/a.ts(3,1): error TS2322: no',
  'the sum failed',
])('%j comes first from the middle of a long output', (failure) => {
  const passing = lines(2000, (number) => `ok ${number} - reports an error when case ${number} fails to load`);
  const all = `first\n${passing}${failure}\n  got 3\n${passing}last\n`;
  const { excerpt, file } = taking(all);
  expect(excerpt.slice(0, 300)).toContain(`2002: ${failure}\n2003:   got 3`);
  expect(excerpt).toMatch(/\nfirst\n.*\nlast\n$/s);
  expect([excerpt.includes(file), excerpt.length < 17_000, readFileSync(file, 'utf8') === all]).toEqual([
    true,
    true,
    true,
  ]);
});

test('log lines that only mention errors do not crowd out the failure', () => {
  const noise = lines(3000, (number) => `warning: error in cache ${number.toString(36)}`);
  expect(taking(`${noise}FAIL adds\n${noise}`).excerpt.slice(0, 200)).toContain('FAIL adds');
});

test('a key is redacted wherever it lies in a line of megabytes', () => {
  const { excerpt, file } = taking(`${KEY},`.repeat(150_000));
  expect(readFileSync(file, 'utf8') === '[redacted],'.repeat(150_000)).toBe(true);
  expect(excerpt).not.toMatch(/dummy|789/);
});

test('where the file cannot be written, the excerpt still has the failure and names no file', () => {
  const blocker = join(scratch(), 'file');
  writeFileSync(blocker, '');
  const passing = lines(5000, (number) => `ok ${number}`);
  const { excerpt, file } = taking(`${passing}FAIL adds\n${passing}`, 4099, join(blocker, 'all.log'));
  expect([file, excerpt]).toEqual([undefined, expect.stringMatching(/FAIL adds.*could not be saved/s)]);
});
