import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(PROJECT, 'dist', 'cli.js');

export function agentScript(name) {
  return join(PROJECT, 'test', 'bench', 'agents', `${name}.sh`);
}

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

export function linesOf(file) {
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
}

/** A repository with `files` committed, and a HOME of its own. Nothing of the person's environment but PATH gets in. */
export async function inSandbox(files, use) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster-bench-')));
  const [root, home, calls] = ['repo', 'home', 'calls'].map((name) => join(dir, name));
  const env = { PATH: process.env.PATH, HOME: home, BENCH_CALLS: calls, MUSTER_AGENT_COMMAND: agentScript('muster') };
  const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', maxBuffer: 1e9 }).trim();

  /** Runs a program to its end, with its output in files, and gives how long it took. A failure throws. */
  async function time(command, args, moreEnv = {}) {
    const outputs = ['stdout', 'stderr'].map((name) => join(dir, name));
    const fds = outputs.map((file) => openSync(file, 'w'));
    const start = performance.now();
    const child = spawn(command, args, { cwd: root, env: { ...env, ...moreEnv }, stdio: ['ignore', ...fds] });
    const [code] = await once(child, 'exit');
    const seconds = (performance.now() - start) / 1000;
    for (const fd of fds) closeSync(fd);
    const [stdout, stderr] = outputs.map((file) => readFileSync(file, 'utf8'));
    if (code !== 0) throw new Error(`${args.join(' ')} exited ${code}:\n${stdout.slice(-2000)}${stderr.slice(-2000)}`);
    return { seconds, stdout };
  }

  async function muster(args, moreEnv) {
    const { seconds, stdout } = await time(process.execPath, [CLI, ...args, '--json'], moreEnv);
    return { seconds, value: JSON.parse(stdout) };
  }

  try {
    writeFiles(home, { '.gitconfig': '[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n' });
    writeFiles(root, { 'README.md': '# Bench\n', 'src/first.txt': 'first\n', ...files });
    git('init', '--quiet', '--initial-branch=main');
    git('add', '--force', '.');
    git('commit', '--quiet', '--message', 'Start');
    return await use({ dir, root, home, env, git, time, muster, calls: () => linesOf(calls) });
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}
