import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { identify } from '../../src/core/processes/identity';
import { runShell } from '../../src/core/processes/shell-command';
import { scratch, until } from '../agents/harness';

const shell = (command: string, options = {}) =>
  runShell({
    command,
    cwd: scratch(),
    env: { PATH: process.env.PATH },
    mark: `test-${process.pid}`,
    timeoutMs: 60_000,
    ...options,
  });

test('a command gives its exit code and both streams in order', async () => {
  expect(await shell('for n in 1 2; do echo out$n; echo err$n >&2; done; exit 3')).toEqual({
    exitCode: 3,
    timedOut: false,
    output: 'out1\nerr1\nout2\nerr2\n',
  });
});

test('a command can write to /dev/stdout and /dev/stderr by name', async () => {
  expect(await shell('echo a > /dev/stderr && echo b | tee /dev/stdout')).toMatchObject({
    exitCode: 0,
    output: 'a\nb\nb\n',
  });
});

test('a command has no input and no terminal to wait on', async () => {
  const { output } = await shell('cat; (: < /dev/tty) 2> /dev/null || echo none');
  expect(output).toBe('none\n');
});

test('a syntax error and a missing folder are told', async () => {
  expect(await shell('if (')).toMatchObject({ exitCode: 2, output: expect.stringContaining('syntax error') });
  expect(await shell('ls', { cwd: '/nowhere' })).toMatchObject({
    exitCode: null,
    output: expect.stringContaining('/nowhere'),
  });
});

test('a command that is over before the reader of its output has started loses none of it', async () => {
  const BASH_ENV = join(scratch(), 'slow-subshells');
  writeFileSync(BASH_ENV, `set -T; trap '[ $BASH_SUBSHELL = 0 ] || sleep 0.3' DEBUG`);
  expect((await shell('echo quick', { env: { PATH: process.env.PATH, BASH_ENV } })).output).toBe('quick\n');
});

test('a command does not ignore SIGTERM, as that reader does', async () => {
  expect((await shell('kill -TERM $$; echo alive')).output).not.toContain('alive');
});

test('long output keeps its head and tail, whole characters only, and says what was cut', async () => {
  const { output } = await shell('echo first; yes 日本語 | head -n 3000000; echo last');
  expect(output).toMatch(/^first\n日本語.*\[… 29983627 bytes of output cut …\].*日本語\nlast\n$/s);
  expect(output).not.toContain('\uFFFD');
  expect(Buffer.byteLength(output)).toBeLessThan(16_500);
});

test.each([
  ['in the background', 'sleep 600'],
  ['in its own session', 'setsid sleep 600'],
  ['with no environment', 'env -i sleep 600'],
])('a child left %s, holding the output open, is ended', async (_, child) => {
  const { exitCode, output } = await shell(`${child} & echo $!; sleep 0.1`);
  expect([exitCode, Number(output) > 0, identify(Number(output))]).toEqual([0, true, undefined]);
});

test('a command past its time has not passed, even if it then exits with 0', async () => {
  const result = await shell(`trap 'exit 0' TERM; sleep 600 & wait`, { timeoutMs: 300 });
  expect(result).toMatchObject({ exitCode: null, timedOut: true });
});

test('an aborted command is ended with its children, and one aborted beforehand never starts', async () => {
  const [cwd, abort] = [scratch(), new AbortController()];
  const running = shell('sleep 600 & echo $!; touch started; wait', { cwd, signal: abort.signal });
  await vi.waitFor(() => expect(existsSync(join(cwd, 'started'))).toBe(true), until);
  abort.abort();
  const { output, ...rest } = await running;
  expect([rest, identify(Number.parseInt(output, 10))]).toEqual([{ exitCode: null, timedOut: false }, undefined]);
  await shell('touch late', { cwd, signal: abort.signal });
  expect(existsSync(join(cwd, 'late'))).toBe(false);
});

test('two commands with one mark do not end each other', async () => {
  const [slow] = await Promise.all([shell('sleep 0.5; echo done'), shell('true')]);
  expect(slow).toMatchObject({ exitCode: 0, output: 'done\n' });
});
