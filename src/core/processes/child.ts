import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import spawn from 'cross-spawn';
import { codeOf } from '../problem';
import { identify, type ProcessId } from './identity';
import { endProcesses, MARK_VARIABLE } from './tree';

/** A process that could not be ended may hold the output open, so the wait for the last output is limited. */
const DRAIN_MS = 500;
/** Past this, `setTimeout` fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Launch {
  command: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  mark: string;
}

export interface Exit {
  /** This is null if a signal ended the process, or if it never started. */
  code: number | null;
  signal?: string;
  /** This says why the process never started. */
  error?: string;
}

export interface Child {
  process: ChildProcess;
  /** This is unset if the process did not start, or has already ended. */
  id?: ProcessId;
  exited: Promise<Exit>;
  /** Ends the process and all that it started, and reads the last of its output. */
  end(): Promise<void>;
}

let launches = 0;

/** Starts a program in a session of its own, so that it has no terminal. */
export function startChild({ command, args, cwd, env, mark }: Launch, input: 'pipe' | 'ignore'): Child {
  // Each child gets its own mark below the given one, so that ending it never ends another with the same given mark.
  const ownMark = `${mark}/${process.pid}-${++launches}`;
  const since = Date.now();
  const child = spawn(command, args, {
    cwd,
    env: { ...env, [MARK_VARIABLE]: ownMark },
    stdio: [input, 'pipe', 'pipe'],
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
  const closed = new Promise((resolve) => child.once('close', resolve));
  const exited = new Promise<Exit>((resolve) => {
    child.once('exit', (code, signal) => resolve({ code, signal: signal ?? undefined }));
    child.on('error', (error) => {
      const cause = existsSync(cwd) ? (codeOf(error) ?? error.message) : `the folder ${cwd} does not exist`;
      resolve({ code: null, error: `Could not start ${command}: ${cause}` });
    });
  });
  const id = child.pid === undefined ? undefined : identify(child.pid, since);

  async function end(): Promise<void> {
    // If the processes cannot be listed, the result must still count. The run's end looks for the rest again.
    if (child.pid !== undefined)
      await endProcesses({ root: id, mark: ownMark, fresh: true }).catch(() => child.kill('SIGKILL'));
    await within(DRAIN_MS, closed);
    for (const stream of child.stdio ?? []) stream?.destroy();
  }
  return { process: child, id, exited, end };
}

/** Tells whether `work` settled in time. Input that is already waiting is read before the time counts as up. */
export function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => setImmediate(resolve, false), Math.min(ms, LONGEST_TIMER_MS));
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(settled, settled);
  });
}
