import { existsSync } from 'node:fs';
import { messageOf } from '../problem';
import { BoundedOutput } from './bounded-output';
import { type Child, type Exit, type Launch, startChild, within } from './child';
import { MARK_VARIABLE } from './process-row';
import { findGitBash } from './windows';

/**
 * Node gives a child sockets, which Linux cannot open by name, so `echo x > /dev/stderr` would fail. This puts a real
 * pipe between. Its reader outlasts SIGTERM, to pass on the last of the output. It inherits that from the shell, since
 * a quick command can be over before the reader has run a line of its own.
 */
const THROUGH_PIPE = `trap '' TERM; exec > >(exec /bin/cat); trap - TERM; `;

const LOOKUP_MS = 10_000;

interface Limits {
  timeoutMs: number;
  signal?: AbortSignal;
  /** This takes the output as it comes, and gives the result's text. */
  output?: Pick<BoundedOutput, 'add' | 'text'>;
}

interface ShellResult {
  /** This is null if the command was killed, or never started. */
  exitCode: number | null;
  timedOut: boolean;
  /** This holds stdout and stderr. By default, past 16 kB the middle is cut, and a line says so. */
  output: string;
}

/** Runs a command line with no input and no terminal, in the shell that agents use. Nothing that it starts outlives it. */
export async function runShell({ command, ...rest }: Omit<Launch, 'args'> & Limits): Promise<ShellResult> {
  const shell =
    process.platform === 'win32' ? findGitBash(rest.env) : existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh';
  if (!shell) return notStarted('Git Bash was not found. Install Git for Windows, or set CLAUDE_CODE_GIT_BASH_PATH.');
  const pipe = process.platform === 'linux' && shell === '/bin/bash' ? THROUGH_PIPE : '';
  // macOS hides a shell's environment and shows its arguments, so there the outer shell stays, with the mark as its name.
  // One channel for both streams is the only way to keep their order.
  const outer =
    process.platform === 'darwin'
      ? ['"$@" 2>&1; exit', `${MARK_VARIABLE}=${rest.mark}`]
      : [`${pipe}exec "$@" 2>&1`, shell];
  return runProgram({ ...rest, command: shell, args: ['-c', ...outer, shell, '-c', command] });
}

/** Asks the shell, which knows its own built-in commands and, on Windows, its own folders. No answer counts as yes. */
export async function isProgram(name: string, launch: Pick<Launch, 'cwd' | 'env' | 'mark'>): Promise<boolean> {
  const env = { ...launch.env, MUSTER_PROGRAM: name };
  const { exitCode } = await runShell({
    ...launch,
    env,
    command: 'command -v -- "$MUSTER_PROGRAM"',
    timeoutMs: LOOKUP_MS,
  });
  return !exitCode;
}

/** Does what `runShell` does, for a program and its arguments. */
export async function runProgram({
  timeoutMs,
  signal,
  output = new BoundedOutput(),
  ...launch
}: Launch & Limits): Promise<ShellResult> {
  if (signal?.aborted) return notStarted('');
  let child: Child;
  try {
    child = startChild(launch, 'ignore');
  } catch (error) {
    return notStarted(`Could not start ${launch.command}: ${messageOf(error)}`);
  }
  child.process.stdout?.on('data', (chunk) => output.add(chunk));
  child.process.stderr?.on('data', (chunk) => output.add(chunk));

  let abort = (): void => {};
  const outcome = new Promise<Exit>((resolve) => {
    abort = () => resolve({ code: null });
    child.exited.then(resolve);
  });
  signal?.addEventListener('abort', abort);
  const timedOut = !(await within(timeoutMs, outcome));
  signal?.removeEventListener('abort', abort);
  // The outcome is fixed before the processes are ended, because a command that exits 0 on SIGTERM has not passed.
  abort();
  await child.end();
  const { code, error } = await outcome;
  return { exitCode: code, timedOut, output: error ?? output.text() };
}

function notStarted(output: string): ShellResult {
  return { exitCode: null, timedOut: false, output };
}
