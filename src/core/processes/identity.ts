import { codeOf } from '../problem';
import { readProcess } from './process-table';

/** A pid alone may have been given to another process since. With its start time it names one process for good. */
export interface ProcessId {
  pid: number;
  started: string;
}

/** Undefined for a process that has ended, even if its parent has not yet collected it. */
export function identify(pid: number): ProcessId | undefined {
  const row = exists(pid) ? readProcess(pid) : undefined;
  return row && { pid, started: row.started };
}

export function isAlive(id: ProcessId): boolean {
  const now = identify(id.pid);
  return now !== undefined && now.started === id.started;
}

/** Outside Linux a start time costs a process, which this spares for the dead. */
function exists(pid: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
