import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTextFile } from '../../src/core/documents/text-file';
import { folderWith } from './folders';

const refusal = (cause: string) => ({
  problem: { line: 1, severity: 'error', message: expect.stringContaining(cause) },
});

test('drops a byte order mark and keeps line ends', () => {
  const root = folderWith({ a: '\uFEFFé 日本\r\n' });
  expect(readTextFile(join(root, 'a'), 100)).toEqual({ text: 'é 日本\r\n' });
});

test.each([Buffer.from('\uFEFFa: 1', 'utf16le'), Buffer.from('café', 'latin1')])(
  'refuses what is not UTF-8',
  (bytes) => {
    expect(readTextFile(join(folderWith({ a: bytes }), 'a'), 100)).toMatchObject(refusal('Save it as UTF-8'));
  },
);

test('reads a file at the limit, and refuses a larger one by its size alone', () => {
  const file = join(folderWith({ a: 'x'.repeat(1024) }), 'a');
  expect(readTextFile(file, 1024)).toHaveProperty('text');
  truncateSync(file, 1025);
  expect(readTextFile(file, 1024)).toMatchObject(refusal('2 KB, and the limit is 1 KB'));
});

test('names a missing file and a folder as such', () => {
  const root = folderWith();
  expect(readTextFile(join(root, 'a'), 1)).toMatchObject(refusal('does not exist'));
  expect(readTextFile(root, 1)).toMatchObject(refusal('a folder'));
});

test.skipIf(process.platform === 'win32')('never opens a pipe, which would block', () => {
  const pipe = join(folderWith(), 'pipe');
  execFileSync('mkfifo', [pipe]);
  expect(readTextFile(pipe, 1)).toMatchObject(refusal('not a regular file'));
});
