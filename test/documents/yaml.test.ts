import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { parseYaml } from '../../src/core/documents/yaml';

function parsed(text: string, firstLine?: number) {
  const result = parseYaml(text, '/f.yaml', firstLine);
  if ('problem' in result) throw new Error(result.problem.message);
  return result;
}

const NESTED = '# Title\n\na: 1\nb:\n  - x\n  - c: 2026-01-02\n    d: [1,\n      2]\n';

test.each([
  ['LF', NESTED],
  ['CRLF and a byte order mark', `\uFEFF${NESTED.replaceAll('\n', '\r\n')}`],
  ['CR', NESTED.replaceAll('\n', '\r')],
])('finds each line, and leaves dates as text, with %s', (_, text) => {
  const { value, lineOf } = parsed(text);
  expect(value).toEqual({ a: 1, b: ['x', { c: '2026-01-02', d: [1, 2] }] });
  expect([['a'], ['b'], ['b', 0], ['b', 1, 'd'], ['b', 1, 'd', 1], ['b', 1, 'absent']].map(lineOf)).toEqual([
    3, 4, 5, 7, 8, 6,
  ]);
});

test('counts from the first line of front matter', () => {
  expect(parsed('a: 1\nb: 2', 2).lineOf(['b'])).toBe(3);
  expect(parseYaml('a: 1\na: 2', '/f.yaml', 2)).toMatchObject({ problem: { file: '/f.yaml', line: 3 } });
});

test.each(['', '# only a comment', '---\n'])('reads %j as nothing', (text) => {
  expect(parsed(text).value).toBeNull();
});

test('follows aliases and merge keys, between document markers', () => {
  expect(parsed('---\na: &a { x: 1 }\nb:\n  <<: *a\n  y: 2\n---\n').value).toEqual({ a: { x: 1 }, b: { x: 1, y: 2 } });
});

const doubling = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');
const deepening = Array.from({ length: 60 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}]`).join('\n');

test.each([
  ['"title" has an unquoted colon', 2, 'id: 1\ntitle: Fix: it\nb: 1'],
  ['indented with a tab', 2, 'a:\n\tb: 1'],
  ['Put a space before it', 3, 'allow: [\n  a,\n]\n'],
  ['Duplicate key "a"', 3, 'a: 1\nb: 2\na: 3'],
  ['never closed', 1, 'a: "x\nb: 1\n'],
  ['never closed', 2, 'a: 1\nb: [x\n\nc: 1\n'],
  ['begins with * must be in quotes', 2, 'a:\n  - **/*.ts'],
  ['Text follows the closing bracket', 1, 'a: [WIP] x'],
  ['backslash', 1, 'a: "C:\\dir"'],
  ['merge conflict', 2, 'a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n'],
  ['code fence', 1, '```yaml\na: 1\n```'],
  ['no-break space', 2, 'a: 1\nb:\u00A02\nc: 3'],
  ['begin it with #', 1, 'My settings\n\na: 1\nb: 2'],
  ['second YAML document', 3, 'a: 1\n---\nb: 2'],
  ['Aliases add more than', 41, `a0: &a0 x\n${doubling}`],
  ['Aliases add more than', 1, 'a: &a [*a]'],
  ['more than 1000 aliases', 2, `a: &a 1\nb: [${Array(1001).fill('*a')}]`],
  ['more than 50 levels', 1, '['.repeat(100_000)],
  ['more than 50 levels', 1, '['.repeat(51) + ']'.repeat(51)],
  ['more than 50 levels', 61, `a0: &a0 x\n${deepening}`],
])('says "%s" at line %i', (cause, line, text) => {
  expect(parseYaml(text, '/f.yaml')).toMatchObject({ problem: { line, message: expect.stringContaining(cause) } });
});

test('reads what is just within the limits', () => {
  expect(parsed(`${'['.repeat(50)}1${']'.repeat(50)}`).value).toHaveLength(1);
  expect(parsed(`a: &a 1\nb: [${Array(1000).fill('*a')}]`).value).toHaveProperty('b.length', 1000);
});

test('reads back any value that was written', () => {
  const property = fc.property(fc.jsonValue({ maxDepth: 4 }), (generated) => {
    const value = JSON.parse(JSON.stringify({ generated }));
    expect(parsed(dump(value)).value).toEqual(value);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('answers any text with a value, or with a problem on one of its lines', () => {
  const piece = fc.constantFrom(...'a|b: |- |\n|\r\n|  |\t|[|]|{|}|,|"|\'|&x |*x|<<: |? |#|---|...|!t |>|:'.split('|'));
  const property = fc.property(fc.array(piece, { maxLength: 25, size: 'max' }), (pieces) => {
    const text = pieces.join('');
    const result = parseYaml(text, '/f.yaml');
    const line = 'problem' in result ? result.problem.line : result.lineOf(['b', 0]);
    expect(line).toBeGreaterThanOrEqual(1);
    expect(line).toBeLessThanOrEqual(text.split('\n').length);
  });
  fc.assert(property, { seed: 2, numRuns: 3000 });
});

test.each([
  ['allow:\t[a, b]', ['a', 'b']],
  ['allow: \t{a:\t1}', { a: 1 }],
  ['allow:\n  -\t[a,\tb]\t# note', [['a', 'b']]],
  ['allow:\t["a\tb", c\td]', ['a\tb', 'c\td']],
  ['allow:\t|\n  a\tb\n  \tc\n', 'a\tb\n\tc\n'],
])('a tab separates like a space, and stays a tab inside a value: %j', (text, allow) => {
  expect(parsed(text).value).toEqual({ allow });
});
