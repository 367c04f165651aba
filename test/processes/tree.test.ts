import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { identify, isAlive, type ProcessId } from '../../src/core/processes/identity';
import { endProcesses, MARK_VARIABLE } from '../../src/core/processes/tree';
import { scratch, until } from '../agents/harness';

/** Starts a script, and gives it and the process whose pid it prints first. */
async function launch(script: string, mark?: string) {
  const env = { PATH: process.env.PATH, [MARK_VARIABLE]: mark };
  const child = spawn('sh', ['-c', script], { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const root = identify(child.pid as number) as ProcessId;
  const pid = Number(await once(child.stdout, 'data'));
  const named = identify(pid) as ProcessId;
  onTestFinished(() => {
    for (const id of [root, named]) if (id && isAlive(id)) process.kill(id.pid, 'SIGKILL');
  });
  return { root, named, pid, child };
}

const SLEEPER = 'echo $$; exec sleep 600';

test('a process is known by its pid and its start together', () => {
  const self = identify(process.pid) as ProcessId;
  expect([isAlive(self), isAlive({ ...self, started: `${self.started}0` })]).toEqual([true, false]);
  expect([0, -1, 1.5, Number.NaN, 2 ** 30].map(identify)).toEqual(Array(5).fill(undefined));
});

test('a zombie is dead', async () => {
  const { pid } = await launch('sleep 0.2 & echo $!; exec sleep 600');
  await vi.waitFor(() => expect(identify(pid)).toBeUndefined(), until);
  expect(process.kill(pid, 0)).toBe(true);
});

test('a mark covers the marks below it, and no others', async () => {
  const mark = randomUUID();
  const all = await Promise.all([mark, `${mark}/7`, `${mark}d`, undefined].map((each) => launch(SLEEPER, each)));
  await endProcesses({ mark });
  expect(all.map(({ root }) => isAlive(root))).toEqual([false, false, true, true]);
});

test('an orphan in its own session that ignores SIGTERM is ended', async () => {
  const mark = randomUUID();
  const { root, named } = await launch(`setsid sh -c 'trap "" TERM; ${SLEEPER}' & sleep 0.1`, mark);
  await vi.waitFor(() => expect(isAlive(root)).toBe(false), until);
  expect(isAlive(named)).toBe(true);
  await endProcesses({ root, mark });
  expect(isAlive(named)).toBe(false);
});

test('a child with no mark is ended though its parent dies first', async () => {
  const { root, named } = await launch(`env -i sh -c 'trap "" TERM; ${SLEEPER}' & wait`);
  await endProcesses({ root, mark: randomUUID() });
  expect([isAlive(root), isAlive(named)]).toEqual([false, false]);
});

test('a process may clean up before it is killed', async () => {
  const { root, child } = await launch(`trap 'exit 7' TERM; echo $$; while :; do sleep 0.05; done`);
  const exit = once(child, 'exit');
  await endProcesses({ root, mark: randomUUID() });
  expect((await exit)[0]).toBe(7);
});

test('a process that only has the recorded pid is left alone', async () => {
  const { root } = await launch(SLEEPER);
  for (const started of [root.started.replace(/\d+$/, '1'), `another-boot${root.started}`]) {
    await endProcesses({ root: { pid: root.pid, started }, mark: randomUUID(), fresh: true });
  }
  expect(isAlive(root)).toBe(true);
});

test('the caller survives its own mark', async () => {
  const [mark, outfile] = [randomUUID(), join(scratch(), 'end.cjs')];
  const contents = `require('./tree').endProcesses({ mark: '${mark}' }).then(() => process.exit(3))`;
  const resolveDir = join(import.meta.dirname, '../../src/core/processes');
  buildSync({ stdin: { contents, resolveDir }, bundle: true, platform: 'node', outfile });
  const caller = spawn(process.execPath, [outfile], { env: { [MARK_VARIABLE]: mark }, stdio: 'ignore' });
  expect((await once(caller, 'exit'))[0]).toBe(3);
});
