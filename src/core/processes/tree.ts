import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessId } from './identity';
import { listProcesses, type ProcessRow, startedSince } from './process-table';

/** Every descendant inherits this variable, so it finds orphans and daemons whose parent is gone. */
export const MARK_VARIABLE = 'MUSTER_MARK';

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
  const known = new Set(tree.root ? [keyOf(tree.root)] : []);
  const asked = new Set<string>();
  for (let pause = 2; ; pause = Math.min(pause * 2, 100)) {
    // All are listed before any is signalled, since a parent's death hides its children.
    const members = membersOf(tree, known, await listProcesses());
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
  const holder = rows.find((row) => row.pid === root?.pid);
  const leader = fresh && (!holder || holder.started === root?.started) ? root?.pid : undefined;
  const members = new Set(rows.filter((row) => known.has(keyOf(row)) || row.leader === leader || hasMark(row, mark)));
  for (const member of members) {
    for (const row of rows) {
      const below = row.parent === member.pid || row.leader === member.pid;
      if (below && startedSince(row.started, member.started)) members.add(row);
    }
  }
  return members;
}

function hasMark(row: ProcessRow, mark: string): boolean {
  const found = row.variable(MARK_VARIABLE);
  return Boolean(found) && `${found}/`.startsWith(`${mark}/`);
}

function keyOf({ pid, started }: ProcessId): string {
  return `${pid}@${started}`;
}

/** Returns false for a process that has just ended, or that belongs to another user. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
