import { expect, test } from 'vitest';
import { passageText } from '../../src/extension/commands/handed-text';

const passage = { name: 'a.md', language: 'markdown', from: 3, to: 4, text: 'x\n```\n', problems: [] };

test('a passage is quoted with its place and its problems, and cannot close its own fence', () => {
  expect(passageText({ ...passage, problems: [{ line: 4, source: 'lint', message: 'Unclosed' }] })).toBe(
    'This is about a.md, lines 3 to 4:\n\n````markdown\nx\n```\n````\n\nThe editor reports there:\n- Line 4, from lint: Unclosed',
  );
});

test('a selection past the limit is refused with a way on', () => {
  expect(() => passageText({ ...passage, text: 'x'.repeat(50_001) })).toThrow(/hand over the whole file/);
});
