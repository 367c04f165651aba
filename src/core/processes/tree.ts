import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf, type ProcessId } from './identity';
import { MARK_VARIABLE, type ProcessRow } from './process-row';
import { isSameStart, listProcesses, startedSince } from './process-table';

export { MARK_VARIABLE };

const GRACE_MS = 2000;
/** A process stuck in the kernel outlasts SIGKILL, and must not hold up the caller for good. */
const GIVE_UP_MS = 10_000;

interface ProcessTree {
  /** Processes older than this one are not searched for the mark. */
  root?: ProcessId;
  /** A mark covers the marks below it: `abc` covers `abc/7`, and not `abcd`. */
  mark: string;
  /** Set this if `root` was alive a moment ago. Its pid is then not reused yet, so its orphans can be found by it. */
  fresh?: boolean;
}

/** Ends `root`, each process with the mark, and their descendants, with SIGTERM and then SIGKILL. It spares itself. */
export async function endProcesses(tree: ProcessTree): Promise<void> {
  const began = performance.now();
  const known = new Set<string>();
  const asked = new Set<string>();
  for (let pause = 2; ; pause = Math.min(pause * 2, 100)) {
    // All are listed before any is signalled, since a parent's death hides its children.
    const members = membersOf(tree, known, await listProcesses().catch(listProcesses));
    const elapsed = performance.now() - began;
    let left = false;
    for (const member of members) {
      const key = keyOf(member);
      known.add(key);
      if (elapsed > GRACE_MS) left = send(member.pid, 'SIGKILL') || left;
      else left = send(member.pid, asked.has(key) ? 0 : 'SIGTERM') || left;
      asked.add(key);
    }
    if (!left || elapsed > GIVE_UP_MS) return;
    await sleep(pause);
  }
}

function membersOf({ root, mark, fresh }: ProcessTree, known: Set<string>, table: ProcessRow[]): Set<ProcessRow> {
  const rows = table.filter((row) => row.pid !== process.pid && (!root || startedSince(row.started, root.started)));
  const holder = table.find((row) => row.pid === root?.pid);
  const living = root && holder && isSameStart(holder.started, root.started) ? holder : undefined;
  const leader = fresh && (living || !holder) ? root?.pid : undefined;
  const isBelow = (row: ProcessRow, pid?: number): boolean => row.parent === pid || row.leader === pid;
  const members = new Set(
    rows.filter((row) => row === living || known.has(keyOf(row)) || isBelow(row, leader) || hasMark(row, mark)),
  );
  const ownGroup = table.find((row) => row.pid === process.pid)?.leader;
  for (const member of members) {
    for (const row of rows) {
      if (isBelow(row, member.pid) && startedSince(row.started, member.started)) members.add(row);
      // A process whose mark cannot be seen is known by its group.
      if (row.hidden && row.leader === member.leader && row.leader !== ownGroup) members.add(row);
    }
  }
  return members;
}

function hasMark(row: ProcessRow, mark: string): boolean {
  const found = row.variable(MARK_VARIABLE);
  return Boolean(found) && `${found}/`.startsWith(`${mark}/`);
}

/** Returns false for a process that has just ended, or that belongs to another user. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
