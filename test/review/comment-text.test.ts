import fc from 'fast-check';
import markdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { literalMarkdown } from '../../src/extension/review/comment-text';

const permissive = markdownIt({ html: true, linkify: true });
permissive.validateLink = () => true;

test('a comment reads as it was written, with its code set as code', () => {
  expect(permissive.render(literalMarkdown('Use `a<b>` for *x*,\nnot [y](z).\n```js\nvec![1]\n```\nDone'))).toBe(
    '<p>Use <code>a&lt;b&gt;</code> for *x*,<br>\nnot [y](z).</p>\n<pre><code class="language-js">vec![1]\n</code></pre>\n<p>Done</p>\n',
  );
});

test('no text becomes an image, a link or HTML', () => {
  const pieces = ['![a](https://example.invalid/a.png)', '[a](command:a)', '<img src=a>', '<https://example.invalid>'];
  const marks = ['`', '``', '```', '\n```\n', '~~~', '\\', '\n', '\n\n', '\r', '    ', '|', '> ', 'a'];
  const texts = fc
    .array(fc.constantFrom(...pieces, ...marks), { maxLength: 14, size: 'max' })
    .map((all) => all.join(''));
  fc.assert(
    fc.property(texts, (text) => {
      expect(permissive.render(literalMarkdown(text))).not.toMatch(/<(img|a) /);
    }),
    { seed: 4, numRuns: 5000 },
  );
});
