import { expect, test } from 'vitest';
import { parseYaml } from '../../src/core/documents/yaml';
import { removeKey, setValue } from '../../src/core/documents/yaml-edit';

const source = (text: string) => ({ text, ...parseYaml(text, 'a.yaml') });

test.each([
  ['a: old # why\n', 'new', 'a: new # why\n'],
  ["a: 'old'\n", "it's", "a: 'it''s'\n"],
  ['a: old\n  and wrapped\nb: 1\n', 'true', 'a: "true"\nb: 1\n'],
  ['a: >-\n  old\nb: 1\n', 'new', 'a: >-\n  new\nb: 1\n'],
  ['{a: old, b: 1}', 'x, y', '{a: "x, y", b: 1}'],
  ['{"b": 1}', 'new', '{"a": "new", "b": 1}'],
  ['b: 1\r\n\r\n# end\r\n', 'new', 'b: 1\r\n\r\n# end\r\na: new\r\n'],
  ['\uFEFFb: 1\n', 'new', '\uFEFFb: 1\na: new\n'],
])('in %j, setting a to %j gives %j', (before, value, after) => {
  expect(setValue(source(before), ['a'], value)).toBe(after);
});

test.each([
  'a: x # why\n',
  'a:\n',
  '"a": "two\n  lines"\n',
  'a: |\n  two\n\n  lines\n',
  'a:\n  - x\n  - y: z\n',
  'a: []\n',
])('removing %j leaves the lines around it', (lines) => {
  expect(removeKey(source(`b: 1\n${lines}\n# about c\nc: 2\n`), 'a')).toBe('b: 1\n\n# about c\nc: 2\n');
});
