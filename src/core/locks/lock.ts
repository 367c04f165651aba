import { linkSync, mkdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { namesIn, textOf } from '../files';
import { codeOf } from '../problem';
import { identify, isAlive, type ProcessId } from '../processes/identity';

// A lock is a folder of numbered files, and belongs to the process named in the highest one. It is taken by linking a
// complete file to the next number, which only one process can do. Lock libraries instead delete a stale file, which
// races, or rely on a heartbeat, which misfires after the machine has slept.

/** Node has its first time of day at most this long after its process has started. */
const START_MS = 600_000;

let self: ProcessId | undefined;

export function thisProcess(): ProcessId {
  self ??= identify(process.pid, performance.timeOrigin - START_MS);
  if (!self) throw new Error('Muster cannot read the start time of its own process.');
  return self;
}

function processIn(file: string): ProcessId | undefined {
  const [, pid, started] = /^(\d+) (.*)\n$/.exec(textOf(file) ?? '') ?? [];
  return started === undefined ? undefined : { pid: Number(pid), started };
}

/** Returns the process that a lock or ticket file names, or undefined if that process has ended. */
export function livingHolder(file: string): ProcessId | undefined {
  const id = processIn(file);
  const isSelf = id?.pid === process.pid && id.started === thisProcess().started;
  return id && (isSelf || isAlive(id)) ? id : undefined;
}

export function holderText({ pid, started }: ProcessId): string {
  return `${pid} ${started}\n`;
}

function latest(dir: string): number {
  return Math.max(0, ...namesIn(dir).map(Number).filter(Number.isInteger));
}

export function holderOf(dir: string): ProcessId | undefined {
  return livingHolder(join(dir, String(latest(dir))));
}

/** Takes the lock for `holder`, unless a living process has it. */
export function tryLock(dir: string, holder: ProcessId = thisProcess()): boolean {
  mkdirSync(dir, { recursive: true });
  const last = latest(dir);
  if (livingHolder(join(dir, String(last)))) return false;
  const draft = join(dir, `draft-${process.pid}`);
  try {
    writeFileSync(draft, holderText(holder));
    linkSync(draft, join(dir, String(last + 1)));
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  // A process that stalled may have linked a number that was used and cleared away meanwhile.
  const won = latest(dir) === last + 1;
  rmSync(join(dir, String(won ? last : last + 1)), { force: true });
  return won;
}

/** Only the holder may call this. It empties the file, which works on a full disk too. */
export function unlock(dir: string): void {
  truncateSync(join(dir, String(latest(dir))));
}

export async function withLock<T>(dir: string, action: () => Promise<T> | T): Promise<T> {
  while (!tryLock(dir)) await sleep(5 + Math.random() * 20);
  try {
    return await action();
  } finally {
    unlock(dir);
  }
}
