import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { withStrictPipes } from '../../src/core/shell/strict-pipes';

const cwd = mkdtempSync(join(tmpdir(), 'muster-pipes-'));
afterAll(() => rmSync(cwd, { recursive: true }));
// The test prints more than a pipe holds, so a reader that ends early would cut it off before its verdict.
writeFileSync(join(cwd, 't.sh'), 'set -e; echo PASS first; seq 40000; [ $CODE = 0 ] || echo FAIL last; exit $CODE\n');

const run = (shell: string, line: string, code = 0) =>
  spawnSync(shell, ['-c', withStrictPipes(line)], {
    cwd,
    env: { PATH: process.env.PATH, CODE: `${code}` },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 20_000,
  });
const verdicts = (shell: string, line: string) => [0, 3].map((code) => run(shell, line, code).status === 0);

describe.each(['bash', 'sh'])('in %s', (shell) => {
  test.each([
    'sh t.sh 2>&1 | tail -5',
    'sh t.sh | head -1',
    'sh t.sh | grep -q PASS',
    'sh t.sh | grep -m1 PASS && echo fine',
    'sh t.sh | sed 1q',
    'sh t.sh | grep nothing | sort | tee /dev/null | head -1',
    'yes | A=1 sh t.sh |\n  tail -1 # the end',
    '(cd . && sh t.sh | cat) | tail -1 && true',
    '{ sh t.sh; } 2>&1 | tail -1 || exit 1',
    '(set -e; sh t.sh; true) | tail -1',
    'set -e\nsh t.sh | head -1\necho done',
    'for n in 1 2; do sh t.sh | head -1 || exit; done | tail -1',
    'if sh t.sh | tail -1; then echo fine; else exit 1; fi',
    'case a in b|c) true;; a|d) sh t.sh | tail -1;; esac',
    'f() { sh t.sh | tail -1; }; f',
    'sh <<EOF | tail -1\nsh t.sh # a | b\nEOF',
    `sh -c 'sh t.sh | head -1'`,
    'env A=1 bash -ec "sh t.sh | tail -1" | cat',
    '! sh t.sh | grep FAIL',
    '! (sh t.sh | grep FAIL)',
    'if sh t.sh | grep FAIL; then exit 1; fi',
    'sh t.sh | grep FAIL && exit 1 || true',
    'sh t.sh | grep FAIL; test $? = 1',
  ])('%j is green only if the test passes', (line) => {
    expect(verdicts(shell, line)).toEqual([true, false]);
  });

  test.each([
    ['yes | head -1', 'y\n'],
    ['while true; do echo y; done | head -1', 'y\n'],
    ['cat /dev/zero | tr "\\0" a | head -c 2', 'aa'],
    ['grep nothing t.sh | wc -l | tr -d " "', '0\n'],
    ['echo t.sh | xargs grep nothing | cat', ''],
    ['ls nothing 2>/dev/null | cat', ''],
    ['(sh t.sh || true) | grep FAIL', 'FAIL last\n'],
    ['sh t.sh | tail -1 || true', 'FAIL last\n'],
    [`env echo 'a | b' "|" \\| $(env echo c | cat) $((1|2)) \${A:-d|e} | cat`, 'a | b | | c 3 d|e\n'],
    ['env echo a | { read word; echo $word$word; }', 'aa\n'],
    ['(env echo up; sleep 2 2>&- &) | head -1', 'up\n'],
  ])('%j still passes', (line, stdout) => {
    expect(run(shell, line, 3)).toMatchObject({ status: 0, stdout, stderr: '' });
  });

  test('the exit code is the test’s, and a search that finds nothing still fails', () => {
    expect(run(shell, 'sh t.sh | tail -1', 3)).toMatchObject({ status: 3, stdout: 'FAIL last\n', stderr: '' });
    expect(run(shell, 'sh t.sh | grep -q nothing').status).toBe(1);
    expect(run(shell, 'sh t.sh | grep -q FAIL', 3).stderr).toContain('(COMMAND || true)');
  });
});

test.each([
  'sh t.sh |& tail -1',
  'time sh t.sh | tail -1',
  'set -euo pipefail; sh t.sh | head -1',
  'a=(1 2); [[ a =~ (a|b) || -z a ]] && (( 1|2 )) && sh t.sh | tail -1',
  'for ((n=0; n<1; n++)); do sh t.sh; done | tail -1',
  `sh t.sh | tail -1; exit \${PIPESTATUS[0]}`,
])('bash’s own %j is green only if the test passes', (line) => {
  expect(verdicts('bash', line)).toEqual([true, false]);
});

test.each(['npm test', 'a || b', 'a | (b', 'a | ) b', 'if a | b', '| a', `${'( '.repeat(9999)}a | b`])(
  'a line with no pipe, or with a syntax error, is left as it is (%#)',
  (line) => {
    expect(withStrictPipes(line)).toBe(line);
  },
);
