import { codeOf } from '../problem';
import { isOfThisBoot, isSameStart, lookAt, startBetween } from './process-table';

/** The system reuses pids, so only a pid with its start time identifies a process. */
export interface ProcessId {
  pid: number;
  started: string;
}

/** Outside Linux a look starts a program, so a process that was there this recently is known by its pid alone. */
const TRUSTED_MS = 30_000;

/** Holds when each process was last seen, or `ended`. */
const seen = new Map<string, number | 'ended'>();

/**
 * Returns undefined for a process that has ended, even if its parent has not yet collected it. `since` is a time just
 * before it started. With that, Windows needs no look, and a look that fails elsewhere does no harm.
 */
export function identify(pid: number, since = 0): ProcessId | undefined {
  if (!exists(pid)) return undefined;
  const look = process.platform === 'win32' && since > 0 ? undefined : lookAt(pid);
  if (look === 'ended' || (!look && !exists(pid))) return undefined;
  const id = { pid, started: look?.started ?? startBetween(since, Date.now()) };
  if (process.platform !== 'linux') seen.set(keyOf(id), performance.now());
  return id;
}

/** A look that fails never counts as an end, since that would free a living process's lock. */
export function isAlive(id: ProcessId, trustedMs = TRUSTED_MS): boolean {
  const last = seen.get(keyOf(id));
  if (last === 'ended') return false;
  const there = exists(id.pid);
  if (there && last !== undefined && (id.pid === process.pid || performance.now() - last < trustedMs)) return true;
  const look = there ? lookAt(id.pid) : 'ended';
  const alive = look
    ? look !== 'ended' && isSameStart(look.started, id.started)
    : isOfThisBoot(id.started) && exists(id.pid);
  if (process.platform !== 'linux') seen.set(keyOf(id), alive ? performance.now() : 'ended');
  return alive;
}

export function keyOf({ pid, started }: ProcessId): string {
  return `${pid}@${started}`;
}

function exists(pid: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
