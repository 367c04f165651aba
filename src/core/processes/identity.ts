import { codeOf } from '../problem';
import { readProcess } from './process-table';

/** The system reuses pids, so only a pid with its start time identifies a process. */
export interface ProcessId {
  pid: number;
  started: string;
}

/** Returns undefined for a process that has ended, even if its parent has not yet collected it. */
export function identify(pid: number): ProcessId | undefined {
  const row = exists(pid) ? readProcess(pid) : undefined;
  return row && { pid, started: row.started };
}

export function isAlive(id: ProcessId): boolean {
  const now = identify(id.pid);
  return now !== undefined && now.started === id.started;
}

/** Outside Linux, reading a start time starts a program. This cheap check avoids that for a dead process. */
function exists(pid: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
