import { execFileSync, spawn } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { dump } from 'js-yaml';
import { onTestFinished } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { readRun, runIds } from '../../src/core/journal/runs';
import { holderOf } from '../../src/core/locks/lock';
import { endProcesses } from '../../src/core/processes/tree';
import { requireProject } from '../../src/core/project';
import { markOf } from '../../src/core/runner/context';
import { type AgentHandler, startScriptedAgent } from './scripted-agent';

export const INSTALLATION = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(INSTALLATION, 'dist', 'cli.js');
/** With these arguments, git collects at once each commit that no ref holds, whatever the reflogs say. */
export const PRUNE = ['-c', 'gc.reflogExpire=now', '-c', 'gc.reflogExpireUnreachable=now', 'gc', '--prune=now'];

export interface ProjectOptions {
  /** Committed, with a README. */
  files?: Record<string, string>;
  /** `.formation/config.yaml`. */
  config?: object;
  /** A scripted agent: one handler, or one for each role. Without it, `env` must name an agent. */
  agent?: AgentHandler | Record<string, AgentHandler>;
  /** Over a clean environment. */
  env?: Record<string, string>;
  /** For a project that outlives a test: call `close` yourself. */
  shared?: boolean;
}

/** Settings for a test of questions about commands, which the sandbox never asks. */
export const ASKING = { permissions: 'ask' };

/** Settings for a test whose commands leave their traces in the project's home folder. */
export const WRITING_HOME = { sandbox: { writable: ['~'] } };

export type TestProject = Awaited<ReturnType<typeof makeProject>>;

/** Polls until `probe` gives something. */
export async function until<T>(probe: () => T | Promise<T>, what = 'a condition', timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** A promise that the test settles, to hold an agent at a point. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** A real repository with a home of its own, and the built CLI to run in it. */
export async function makeProject({ files = {}, config, agent, env: extra, shared }: ProjectOptions = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster-test-')));
  const root = join(dir, 'repo');
  const home = join(dir, 'home');
  mkdirSync(home);
  const byRole: AgentHandler = (call) => {
    const handler = typeof agent === 'function' ? agent : agent?.[call.role];
    if (!handler) throw new Error(`The test has no ${call.role}.`);
    return handler(call);
  };
  const scripted = agent && (await startScriptedAgent(byRole));
  const env: Record<string, string> = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    MUSTER_HOME: join(dir, 'data'),
    GIT_CONFIG_NOSYSTEM: '1',
    ...(scripted && { MUSTER_AGENT_COMMAND: scripted.command }),
    ...extra,
  };

  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const write = (written: Record<string, string>, mode?: number) => {
    for (const [path, content] of Object.entries(written)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content, { mode });
    }
  };
  const commit = (written: Record<string, string>, message = 'A commit of the user') => {
    write(written);
    git('add', '--all');
    git('commit', '--quiet', '-m', message);
  };
  mkdirSync(root);
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.name', 'tester');
  git('config', 'user.email', 'tester@example.invalid');
  commit({ 'README.md': 'A project.\n', ...files, ...(config && { '.formation/config.yaml': dump(config) }) }, 'Start');
  const project = requireProject(root);

  /** Starts the CLI with no terminal. */
  const start = (...args: string[]) => {
    const child = spawn(process.execPath, [CLI, ...args], { cwd: root, env, stdio: ['ignore', 'pipe', 'pipe'] });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const ended = new Promise<number | null>((resolve) => child.on('close', resolve)).then((code) => ({
      code,
      ...output,
      /** Both streams. */
      text: output.stdout + output.stderr,
      json: args.includes('--json') && output.stdout ? JSON.parse(output.stdout) : undefined,
    }));
    return { child, output, ended };
  };
  const state = (id?: string) => readRun(project, id);
  const runner = (id = state().id) => holderOf(runPaths(project, id).owner);

  const close = async () => {
    for (const id of runIds(project)) {
      await endProcesses({ root: runner(id), mark: markOf(project, id) });
    }
    await scripted?.close();
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  if (!shared) onTestFinished(close);

  return {
    dir,
    root,
    project,
    env,
    git,
    write,
    commit,
    start,
    state,
    runner,
    close,
    /** For calling the core as the editor does. Give it a `person` to make the run attended. */
    host: { installation: INSTALLATION, env, notify: () => {} },
    calls: scripted?.calls ?? [],
    /** The calls so far as `role` or `role subject`. */
    cast: () => (scripted?.calls ?? []).map(({ role, subject }) => `${role} ${subject}`.trim()),
    muster: (...args: string[]) => start(...args).ended,
    read: (path: string) => readFileSync(join(root, path), 'utf8'),
    report: (name: string, id = state().id) => readFileSync(join(root, '.formation', 'reports', id, name), 'utf8'),
    /** A file on the run's branch. */
    shown: (path: string, id = state().id) => git('show', `muster/${id}:${path}`),
    /** Muster's worktrees that are on disk. */
    worktrees: () => {
      const folder = join(env.MUSTER_HOME, 'worktrees');
      const runs = existsSync(folder) ? readdirSync(folder) : [];
      return runs.flatMap((run) => readdirSync(join(folder, run)).map((name) => join(folder, run, name)));
    },
    /** Waits until the run has no runner, and gives its state. */
    ended: async (id?: string) => {
      await until(() => !['running', 'waiting'].includes(state(id).status) && !runner(id), 'the run to end');
      return state(id);
    },
    /** Kills the runner alone, as a crash would. */
    kill: async (id?: string) => {
      process.kill((await until(() => runner(id), 'a runner')).pid, 'SIGKILL');
      await until(() => !runner(id), 'the runner to die');
    },
  };
}
