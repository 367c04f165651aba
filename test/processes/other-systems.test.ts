import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { textOf } from '../../src/core/files';
import { scratch, until } from '../agents/harness';

// These tests run the code for Windows and macOS on real Linux processes. Only the system's own list is stood in for:
// by a script that reads /proc, and leaves out what that system is documented to leave out.

const stand = vi.hoisted(() => ({ program: '' }));
vi.mock('node:child_process', async (original) => {
  const real = await original<typeof import('node:child_process')>();
  const { promisify } = await import('node:util');
  const swap = (command: string) => (/powershell\.exe$|^\/bin\/ps$/.test(command) ? stand.program : command);
  const swapped =
    (start) =>
    (command: string, ...rest) =>
      start(swap(command), ...rest);
  const execFile = Object.assign(swapped(real.execFile), { [promisify.custom]: swapped(promisify(real.execFile)) });
  return { ...real, spawn: swapped(real.spawn), spawnSync: swapped(real.spawnSync), execFile };
});

const LISTER = `#!${process.execPath}
const fs = require('fs');
fs.appendFileSync(__dirname + '/starts', '.');
if (fs.existsSync(__dirname + '/broken')) process.exit(1);
const boot = Number(fs.readFileSync(__dirname + '/boot', 'utf8'));
const read = (pid, name) => fs.readFileSync('/proc/' + pid + '/' + name, 'utf8');
const table = (only, line) => (only ? [only] : fs.readdirSync('/proc').filter(Number)).map((pid) => {
  try {
    const [state, parent, group, ...rest] = read(pid, 'stat').replace(/^.*\\) /s, '').split(' ');
    return state === 'Z' ? '' : line({ pid, parent, group, at: boot + rest[16] * 10 });
  } catch { return ''; }
}).join('');
const args = process.argv.slice(2);
const windows = ({ pid, parent, at }) => pid + ' ' + parent + ' ' + (at + 11644473600000) + '0000\\r\\n';
const macos = ({ pid, parent, group, at }) => {
  const [day, date, month, year, time] = new Date(at).toUTCString().replace(',', '').split(' ');
  const isSystem = /^(bash|sh|sleep)$/m.test(read(pid, 'comm'));
  const mark = isSystem ? [] : read(pid, 'environ').split('\\0').filter((entry) => /^(MUSTER_MARK|PATH)=/.test(entry));
  const command = [read(pid, 'cmdline').replace(/[\\0\\n]/g, ' '), ...mark].join(' ');
  return [pid, parent, group, 'S', day, month, date, time, year, command].join(' ') + '\\n';
};
if (args.includes('-o')) process.stdout.write(table(args[0] === '-p' && args[1], macos));
else if (args.at(-1) !== '-') process.stdout.write(table(/ProcessId=(\\d+)/.exec(args.at(-1))[1], windows));
else require('readline').createInterface({ input: process.stdin }).on('line', (line) =>
  process.stdout.write(line.startsWith("'") ? line.slice(1, -1) + '\\r\\n' : table('', windows)));
`;

/** Loads the modules afresh, as a new process of Muster on that system would. */
async function on(platform: 'win32' | 'darwin') {
  const boot = Date.now() - Math.round(Number.parseFloat(readFileSync('/proc/uptime', 'utf8')) * 1000);
  const dir = scratch({ 'lister.cjs': LISTER, boot: String(boot) });
  stand.program = join(dir, 'lister.cjs');
  vi.resetModules();
  const modules = {
    ...(await import('../../src/core/processes/identity')),
    ...(await import('../../src/core/processes/tree')),
    ...(await import('../../src/core/processes/shell-command')),
    ...(await import('../../src/core/processes/windows-table')),
    ...(await import('../../src/core/locks/lock')),
  };
  const was = process.platform;
  Object.defineProperty(process, 'platform', { value: platform });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: was }));
  return {
    ...modules,
    dir,
    starts: () => textOf(join(dir, 'starts'))?.length ?? 0,
    breakLooks: () => writeFileSync(join(dir, 'broken'), ''),
  };
}

function sleeper() {
  const since = Date.now();
  const child = spawn('sleep', ['600'], { stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, pid: child.pid as number, since };
}

const isRunning = (pid: number) => /^\d+ \(.*\) [^Z]/.test(textOf(`/proc/${pid}/stat`) ?? '');
const launch = (cwd: string) => ({ cwd, env: { PATH: process.env.PATH }, mark: randomUUID(), timeoutMs: 60_000 });

describe.runIf(process.platform === 'linux')('with a stand-in for the list of processes', () => {
  describe.each(['win32', 'darwin'] as const)('on %s', (platform) => {
    /** Another process of Muster has taken the lock, so this one knows its holder only from the file. */
    async function lockedBy(pid: number, since: number) {
      const first = await on(platform);
      const lock = join(first.dir, 'lock');
      expect(first.tryLock(lock, first.identify(pid, since))).toBe(true);
      return { lock, system: await on(platform) };
    }

    test('a look that fails frees no lock, and the holder’s end does', async () => {
      const { child, pid, since } = sleeper();
      const { lock, system } = await lockedBy(pid, since);
      system.breakLooks();
      expect([system.tryLock(lock), system.holderOf(lock)?.pid]).toEqual([false, pid]);
      child.kill();
      await once(child, 'exit');
      expect(system.tryLock(lock)).toBe(true);
    });

    test('a hundred polls of a lock cost one look', async () => {
      const { pid, since } = sleeper();
      const { lock, system } = await lockedBy(pid, since);
      const holders = Array.from({ length: 100 }, () => system.holderOf(lock)?.pid);
      expect([new Set(holders), system.starts()]).toEqual([new Set([pid]), 1]);
    });

    test('a later holder of the pid has no lock and is not ended', async () => {
      const system = await on(platform);
      const { startBetween } = await import('../../src/core/processes/process-table');
      const root = { pid: sleeper().pid, started: startBetween(Date.now() - 60_000, Date.now() - 59_000) };
      await system.endProcesses({ root, mark: randomUUID(), fresh: true });
      expect([system.isAlive(root), isRunning(root.pid)]).toEqual([false, true]);
    });

    test('with no list, a command is still ended and has its result, and a takeover is refused', async () => {
      const system = await on(platform);
      system.breakLooks();
      const command = { ...launch(system.dir), command: 'sh', args: ['-c', 'echo $$; exec sleep 600'], timeoutMs: 500 };
      const { timedOut, output } = await system.runProgram(command);
      expect([timedOut, Number(output) > 0]).toEqual([true, true]);
      await vi.waitFor(() => expect(isRunning(Number(output))).toBe(false), until);
      await expect(system.endProcesses({ mark: command.mark })).rejects.toThrow();
    });
  });

  test('on Windows, ten commands and a stopped one with a child start PowerShell once', async () => {
    const system = await on('win32');
    for (let n = 0; n < 10; n++) await system.runProgram({ ...launch(system.dir), command: 'true', args: [] });
    const args = ['-c', 'sleep 600 & echo $!; wait'];
    const { output } = await system.runProgram({ ...launch(system.dir), command: 'sh', args, timeoutMs: 500 });
    expect([Number(output) > 0, isRunning(Number(output)), system.starts()]).toEqual([true, false, 1]);
  });

  test('on Windows, git is started by its full path, and never from a relative folder', async () => {
    const bin = scratch({ 'git.exe': '#!/bin/sh\necho from PATH' });
    const repository = scratch({ 'git.exe': '#!/bin/sh\necho planted', git: '#!/bin/sh\necho planted' });
    await on('win32');
    const { Git } = await import('../../src/core/git/git');
    expect(await new Git(repository, { PATH: `.:${bin}` }).run(['--version'])).toBe('from PATH');
  });

  test('on Windows, Git Bash’s own table gives the parents and marks that Windows has lost', async () => {
    const system = await on('win32');
    const proc = scratch({
      ...{ '10/ppid': '1\n', '10/winpid': '500\n', '10/environ': 'A=b\nc\0MUSTER_MARK=run/1\0' },
      ...{ '11/ppid': '10\n', '11/winpid': '504\n' },
      ...{ '12/ppid': '1\n', '12/winpid': '508\n', '12/environ': 'NOT_MUSTER_MARK=run/1\0' },
    });
    mkdirSync(join(proc, '13'));
    const known = await system.gitBashTable('/bin/bash', proc);
    const rows = system.parseWindowsTable('500 96 1\r\n504 97 2\r\n508 98 3\r\n600 504 4\r\n', known);
    expect(rows.map((row) => [row.pid, row.leader, row.variable('MUSTER_MARK')])).toEqual([
      [500, 96, 'run/1'],
      [504, 500, undefined],
      [508, 98, undefined],
      [600, 504, undefined],
    ]);
  });

  test('on macOS, a command whose environment is hidden is ended by the mark alone, as after a crash', async () => {
    const system = await on('darwin');
    const options = launch(system.dir);
    const result = system.runShell({ ...options, command: '(sleep 600 & echo $! > orphan); sleep 600; sleep 600' });
    await vi.waitFor(() => expect(textOf(join(system.dir, 'orphan'))).toBeTruthy(), until);
    const stranger = sleeper().pid;
    await system.endProcesses({ mark: options.mark });
    const orphan = Number(textOf(join(system.dir, 'orphan')));
    expect([isRunning(orphan), isRunning(stranger), (await result).timedOut]).toEqual([false, true, false]);
    expect(await system.runShell({ ...options, command: 'echo no >&2; exit 3' })).toMatchObject({
      exitCode: 3,
      output: 'no\n',
    });
  });

  test('on macOS, a hidden process is ended with a marked one in its group', async () => {
    const system = await on('darwin');
    const mark = randomUUID();
    const script = `sleep 600 & echo $! > hidden; '${process.execPath}' -e 'console.log(); setTimeout(() => {}, 6e5)' &`;
    const shell = spawn('sh', ['-c', script], {
      cwd: system.dir,
      env: { PATH: process.env.PATH, MUSTER_MARK: mark },
      detached: true,
    });
    await once(shell.stdout, 'data');
    await system.endProcesses({ mark });
    expect(isRunning(Number(textOf(join(system.dir, 'hidden'))))).toBe(false);
  });
});

describe('in the desktop editor, the runner’s program', () => {
  const shim = (version: string) => `#!/bin/sh\necho '${version}/real/node'\n`;

  test.each([
    ['is the Node behind the one on PATH', { node: shim('22.1.0') }, '/real/node'],
    ['is the editor’s own if that Node is too old', { node: shim('20.9.0') }, process.execPath],
    ['is the editor’s own if that Node is broken', { node: '#!/bin/sh\nexit 1' }, process.execPath],
    ['is the editor’s own if there is no Node', {}, process.execPath],
  ])('%s', async (_, files, program) => {
    const { lastingNode } = await import('../../src/core/processes/node');
    Object.assign(process.versions, { electron: '39.0.0' });
    onTestFinished(() => void delete process.versions.electron);
    expect(await lastingNode({ PATH: scratch(files) })).toBe(program);
  });
});
