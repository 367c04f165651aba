import { count, oneLine } from '../wording';
import type { Outcome, QueuedStatus } from './events';

interface Attempt {
  task: string;
  status: QueuedStatus;
  reason?: string;
}

/** Sums up a scheduler's tasks. A task that a person sent back to the backlog counts by its last attempt. */
export function tally(attempts: Attempt[]): Outcome {
  const queue = [...new Map(attempts.map((entry) => [entry.task, entry])).values()];
  const having = (status: QueuedStatus): Attempt[] => queue.filter((entry) => entry.status === status);
  const [blocked, waiting] = [having('blocked'), having('awaiting-landing')];
  const parts = [
    `${count(having('done').length, 'task')} done`,
    waiting.length > 0 && `${waiting.length} awaiting landing`,
    blocked.length > 0 &&
      `${blocked.length} blocked (${blocked.map(({ task, reason }) => `${task}: ${oneLine(reason ?? '')}`).join('; ')})`,
  ];
  const message = queue.length > 0 ? parts.filter(Boolean).join(', ') : 'The backlog has no task that can be taken';
  return { ok: blocked.length === 0, message };
}
