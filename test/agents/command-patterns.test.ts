import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { permittedBy } from '../../src/core/agents/guard';
import { isAllowed, patternsToSave, runsOutside } from '../../src/core/shell/command-patterns';
import { scratch } from './harness';

function permitted() {
  const root = scratch({ 'app/a.txt': '' });
  symlinkSync(scratch(), join(root, 'app', 'out'));
  return permittedBy({ root, allow: () => ['npm test *', 'npm run lint *'], exact: ['sh check.sh'] });
}

test.each([
  'npm test 2>&1 | tail -20',
  'npm run lint && npm test -- -t a || true',
  'cd app && npm test 2>/dev/null | grep -E "pass|fail" | sort | uniq -c',
  'git status --short; git diff --stat | cat',
  'sh check.sh | head',
  'find . -name "*.ts" | wc -l\nsed -n 1,20p app/a.txt',
])('%j runs, since each part is allowed or only reads', (line) => expect(isAllowed(line, permitted())).toBe(true));

test.each([
  ...[
    'cat ~/.ssh/id',
    'cat ../a',
    'grep -f/etc/passwd a',
    'cat {/etc/passwd,a}',
    'cat app/out/a',
    'cd app && cat out/a',
  ],
  ...['cd', 'cd -', 'cd ..', 'find . -delete', 'find . -exec rm a +', 'sort -o a', 'sort --output=a', 'uniq a b'],
  ...['sed -i s/a/b/ a', 'sed -n "1w a" b', 'sed -n 1p a -i', 'git diff --output=a', 'git -c core.pager=x log'],
  ...['rg --pre x a', './cat a', 'echo a > a', 'cat < a', 'sh check.sh --fix', '(ls)', 'ls &'],
])('%j is asked about, even after an allowed command', (part) => {
  expect(isAllowed(`npm test && ${part}`, permitted())).toBe(false);
});

test.each([
  ['npm run check:type -- --pretty | tail -5', ['npm run check:type *']],
  ['npx tsc --noEmit && npm test && cargo test parser', ['npx tsc *', 'cargo test *']],
  ['python3 -m pytest tests/a.py -k "a or b"', ['python3 -m pytest *']],
  ['node scripts/build.js --fast', ['node scripts/build.js *']],
  ['./scripts/lint.sh src', ['./scripts/lint.sh *']],
  ['node -e "1 + 1"', [`node -e '1 + 1'`]],
  ['uv run python a.py', ['uv run python a.py']],
  ['rm -rf build', ['rm -rf build']],
  ['make test', ['make test']],
  ['echo $HOME > a', ['echo $HOME > a']],
  ['rm *.log', []],
])('"always" on %j saves %j', (line, saved) => {
  const before = permitted();
  expect(patternsToSave(line, before)).toEqual(saved);
  expect(isAllowed(line, { ...before, patterns: [...before.patterns, ...saved] })).toBe(saved.length > 0);
});

test.each([
  ['docker ps -a', true],
  ['docker logs db 2>&1 | grep -i error | tail -n 5', true],
  ['docker ps; cat secret', false],
  ['docker ps | grep -r key ~', false],
  ['docker ps | grep -r key', false],
  ['docker ps > out', false],
  ['docker ps $(touch a)', false],
  ['tail', false],
])('whether %j runs outside the sandbox is %s', (line, outside) => {
  expect(runsOutside(line, ['docker *'], '/work')).toBe(outside);
});
