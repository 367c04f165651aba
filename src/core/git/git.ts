import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, InputError } from '../problem';
import { gitProgram } from '../processes/path-search';
import { GitError, isBusy, purposeOf, quotingGit, wayOn } from './failure';

interface GitResult {
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

interface GitOptions {
  input?: string | Buffer;
  encoding?: 'utf8' | 'latin1';
  env?: NodeJS.ProcessEnv;
  /** Output past this is dropped, and the command is ended. */
  maxBytes?: number;
  /** The command is not tried again when another program is in its way. */
  once?: boolean;
}

export interface GitLimits {
  signal?: AbortSignal;
  /** This limits a commit or a merge, which run the user's hooks and signing program. */
  hookMs?: number;
  /** This is called before each command. */
  hooks?: () => GitHooks | undefined;
}

/** A folder of hooks that stand in for the repository's own, and the variables that they need. */
export interface GitHooks {
  path: string;
  env: NodeJS.ProcessEnv;
}

const SETTINGS = [
  ...['gc.auto=0', 'maintenance.auto=false', 'core.longpaths=true', 'core.quotePath=false'],
  // The journal names commits, so they must outlast a power cut as it does.
  'core.fsync=loose-object,reference',
  // A new worktree has no submodule to recurse into yet, and git fails on trying.
  'submodule.recurse=false',
].flatMap((setting) => ['-c', setting]);
/** Nobody can answer a prompt. Messages must be in English, because `failure.ts` matches them. */
const UNATTENDED = { GIT_TERMINAL_PROMPT: '0', GIT_EDITOR: 'true', GIT_MERGE_AUTOEDIT: 'no', LANGUAGE: 'en' };
/** A checkout, a filter or a push that takes longer is stuck. */
const LONGEST_MS = 60 * 60_000;
export const BUSY_WAITS_MS = [50, 100, 200, 400, 800, 1500, 3000, 4000];
/** A process that a hook left behind may keep the output open for this long. */
const PIPE_GRACE_MS = 1000;

/** Any command that reads the index starts the repository's fsmonitor program, unless it is given this. */
export const NO_FSMONITOR = ['-c', 'core.fsmonitor=false'];

/** These make a diff show what is in the commits, whatever the repository's settings and attributes would run. */
export const PLAIN_DIFF = [
  '--no-color',
  '--no-ext-diff',
  '--no-textconv',
  '--submodule=short',
  '--src-prefix=a/',
  '--dst-prefix=b/',
];

/** Runs git in one folder. It spawns git directly: a run makes hundreds of calls, and a wrapper's cost adds up. */
export class Git {
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly dir: string,
    env: NodeJS.ProcessEnv,
    private readonly limits: GitLimits = {},
  ) {
    this.env = { ...env, ...UNATTENDED };
  }

  at(dir: string): Git {
    return new Git(dir, this.env, this.limits);
  }

  /** Returns this git without its signal, for what must still be done after a stop. */
  unstoppable(): Git {
    return new Git(this.dir, this.env, { ...this.limits, signal: undefined });
  }

  /** Returns the output without its last line end. A failure throws a `GitError`. */
  async run(args: string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.exitCode !== 0) throw gitFailure(args, result);
    return result.stdout.replace(/\n$/, '');
  }

  /** Returns a failure instead of throwing it. It waits a while for another git program, and never removes a lock. */
  async attempt(args: string[], options: GitOptions = {}): Promise<GitResult> {
    for (const wait of BUSY_WAITS_MS) {
      const result = await this.spawn(args, options);
      if (options.once || result.exitCode === 0 || !isBusy(result.stderr)) return result;
      await sleep(wait);
    }
    return this.spawn(args, options);
  }

  /** Returns the entries that a command with `-z` prints. */
  async list(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split('\0').filter(Boolean);
  }

  /** Returns the output, or undefined if the command exits with 1 to say that it found nothing. */
  async find(args: string[]): Promise<string | undefined> {
    const result = await this.attempt(args);
    if (result.exitCode !== 0 && result.exitCode !== 1) throw gitFailure(args, result);
    return result.exitCode === 0 ? result.stdout.trim() : undefined;
  }

  commitOf(ref: string): Promise<string | undefined> {
    return this.find(['rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`]);
  }

  async contains(descendant: string, ancestor: string): Promise<boolean> {
    return descendant === ancestor || (await this.find(['merge-base', '--is-ancestor', ancestor, descendant])) === '';
  }

  private spawn(args: string[], { input, encoding, env, maxBytes = 256e6 }: GitOptions): Promise<GitResult> {
    return new Promise((resolve, reject) => {
      const hooks = this.limits.hooks?.();
      // A file system monitor is a hook too, and may be a script of the repository.
      const hookSettings = hooks ? ['-c', `core.hooksPath=${hooks.path}`, ...NO_FSMONITOR] : [];
      const child = spawn(gitProgram(this.env), [...SETTINGS, ...hookSettings, ...args], {
        cwd: this.dir,
        env: env || hooks ? { ...this.env, ...hooks?.env, ...env } : this.env,
        stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
        signal: this.limits.signal,
        timeout: (/^(commit|merge|cherry-pick)$/.test(args[0] ?? '') ? this.limits.hookMs : undefined) ?? LONGEST_MS,
        windowsHide: true,
      });
      const stdout: Buffer[] = [];
      let bytes = 0;
      let stderr = '';
      let grace: NodeJS.Timeout | undefined;
      const finish = (): void => {
        clearTimeout(grace);
        resolve({ exitCode: child.exitCode, stdout: Buffer.concat(stdout).toString(encoding, 0, maxBytes), stderr });
      };
      child.stdout?.on('data', (chunk: Buffer) => {
        if (bytes > maxBytes) child.kill();
        else stdout.push(chunk);
        bytes += chunk.length;
      });
      child.stderr?.setEncoding('utf8').on('data', (text: string) => {
        stderr = (stderr + text).slice(-16_000);
      });
      // Git's exit code and message say more than the broken pipe does.
      child.stdin?.on('error', () => {}).end(input);
      child.on('error', (error) => {
        const missing = codeOf(error) === 'ENOENT';
        reject(missing ? new InputError(`Git could not be started in ${this.dir}. Is it on PATH?`) : error);
      });
      child.on('exit', () => {
        grace = setTimeout(() => setImmediate(finish), PIPE_GRACE_MS);
      });
      child.on('close', finish);
    });
  }
}

export function gitOutput({ stdout, stderr, exitCode }: GitResult): string {
  const ended = exitCode === null ? 'It was ended before it finished.' : '';
  return [stdout.slice(-4000), stderr, ended].join('\n').trim();
}

/** Says what failed and what to put right, with git's own explanation below. `otherwise` is for an unknown fault. */
export function gitFailure(
  args: string[],
  result: GitResult,
  otherwise = 'Put right what stopped it, and try again.',
): GitError {
  const text = `Git could not ${purposeOf(args)}. ${wayOn(result.stderr) ?? otherwise}`;
  return new GitError(quotingGit(text, gitOutput(result)));
}

/** Returns paths in the form that a command with `-z` reads. */
export function nulTerminated(paths: string[]): string {
  return paths.map((path) => `${path}\0`).join('');
}

/** Passes paths on standard input, which keeps them off the command line. Git reads none of them as a glob. */
export function onPaths(args: string[], paths: string[]): [string[], GitOptions] {
  const input = nulTerminated(paths);
  return [['--literal-pathspecs', ...args, '--pathspec-from-file=-', '--pathspec-file-nul'], { input }];
}
