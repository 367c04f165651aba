import { expect, test } from 'vitest';
import { table } from '../src/cli/table';

test.each([
  ['日本語', 6],
  ['한글', 4],
  ['ＡＢ、', 6],
  ['ｶﾀｶﾅ', 4],
  ['✅', 2],
  ['👩‍👩‍👧', 2],
  ['🇯🇵', 2],
  ['cafe\u0301', 4],
  ['✔ a…', 4],
  ['\u001b[32mdone\u001b[39m', 4],
])('the cell %j takes %i columns', (cell, width) => {
  const rows = [
    [cell, 'x'],
    ['12345678', 'y'],
  ];
  expect(table(rows)).toEqual([`${cell}${' '.repeat(10 - width)}x`, '12345678  y']);
});
