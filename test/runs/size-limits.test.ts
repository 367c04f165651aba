import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitPackage } from '../../src/core/git/review-package';
import { pipelineProject } from '../support/pipeline';
import { makeProject } from '../support/project';
import { DONE, planOf } from '../support/roles';

/** Every Node process of Muster's dies past this heap, and the test's own time limit caps the time. */
const CAPPED = { NODE_OPTIONS: '--max-old-space-size=128' };

const BOMB = [...'abcdefghi']
  .map((name, index, names) => `${name}: &${name} [${Array(9).fill(index ? `*${names[index - 1]}` : 'x')}]`)
  .join('\n');
const YAML = {
  'of 50 MB': `title: ${'x'.repeat(50e6)}`,
  'with an alias bomb': BOMB,
  'nested 20,000 deep': `title: ${'['.repeat(20_000)}`,
};
const READERS = [
  ['.formation/unit/big.yaml', ['run', '--skill', 'big', '--task', 'x']],
  ['.formation/config.yaml', ['run', '--task', 'x']],
  ['.collaboration/tasks/backlog/TASK_1_a.yaml', ['run', '--task', 'TASK_1']],
];
const PLANS = {
  'of 50 MB': planOf({ T1: { accept: 'x'.repeat(50e6) } }),
  'of 1,001 tasks': planOf(Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`T${index + 1}`, {}]))),
  'with a glob that could take for ever': planOf({ T1: { writable: '*a'.repeat(40) } }),
};

test.each([
  ...READERS.flatMap(([file, args]) => Object.entries(YAML).map(([kind, text]) => ({ file, kind, text, args }))),
  ...Object.entries(PLANS).map(([kind, text]) => ({ file: 'plan.md', kind, text, args: ['run', '--plan', 'plan.md'] })),
])('$file $kind is refused at a line, and starts nothing', async ({ file, text, args }) => {
  const p = await makeProject({ env: CAPPED, agent: () => 'Done.' });
  p.write({ [file]: text });
  const { code, stderr } = await p.muster(...args);
  expect([code, p.calls, stderr.length < 2000]).toEqual([2, [], true]);
  expect(stderr).toMatch(new RegExp(`${file}:\\d+: `));
});

test('a diff past the limit blocks its task with the reason, is never reviewed in part, and is kept', async () => {
  const implementer = async (call) => (await call.shell('seq 10000000 > T1.txt')) && DONE;
  const p = await pipelineProject({ T1: {} }, { implementer }, { env: CAPPED, config: { permissions: 'trust' } });
  expect([(await p.runPlan()).json.tasks[0].reason, p.cast()]).toEqual([
    expect.stringContaining('over 8 MB'),
    ['implementer T1'],
  ]);
  expect(p.git('cat-file', '-s', `${p.state().tasks[0].head}:T1.txt`)).toBe('78888897');
});

test('a command that prints without end is cut, and its end is what the fixer sees', async () => {
  const verify = 'grep fixed T1.txt || { seq 20000000; echo the cause; false; }';
  const p = await pipelineProject({ T1: { verify } }, {}, { env: CAPPED, config: { proof: false } });
  expect((await p.runPlan()).code).toBe(0);
  expect([p.calls[1].prompt.length < 30_000, p.calls[1].prompt.includes('20000000\nthe cause')]).toEqual([true, true]);
});

test('the parts of a review package add up to the whole, and none is over the size', () => {
  const piece = fc.oneof(fc.constantFrom('\ndiff --git a b', '\n@@ 1 @@', '\n'), fc.string({ maxLength: 80 }));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 60 }), fc.integer({ min: 1, max: 100 }), (pieces, size) => {
      const parts = splitPackage(pieces.join(''), size);
      expect(parts.join('')).toBe(pieces.join(''));
      expect(parts.filter((part) => part.length > size)).toEqual([]);
    }),
    { seed: 6 },
  );
});
