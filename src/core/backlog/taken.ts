import { statSync } from 'node:fs';
import { unlessMissing } from '../files';
import type { Problem } from '../problem';
import { type TaskRecord, versionOf } from './records';
import type { Steps } from './steps';
import type { BacklogTask } from './task';

// The file of a task that a run has taken only mirrors Muster's record, since a stash, a reset or a switch can roll it
// back, double it or remove it. A person's own change to the file still counts.

/** This says where the task of a record is on disk. */
export interface Taken {
  record: TaskRecord;
  /** These are as their files have them, the freshest first. With none, the task is listed from its record. */
  copies: BacklogTask[];
  /** A person has given the first copy another status, which counts. */
  movedByHand: boolean;
}

/** Matches the tasks in the files with the records, the latest first. `untaken` are the tasks that have none. */
export function* matchRecords(
  found: BacklogTask[],
  records: TaskRecord[],
): Steps<{ untaken: BacklogTask[]; taken: Taken[] }> {
  const byId = new Map<string, Taken[]>();
  for (const record of records) {
    const id = record.task.id.toLowerCase();
    byId.set(id, [...(byId.get(id) ?? []), { record, copies: [], movedByHand: false }]);
  }
  const untaken: BacklogTask[] = [];
  const inUse = new Set<string>();
  for (const task of found) {
    const known = byId.get(task.id.toLowerCase());
    const own = known && ownerOf(task, known);
    if (known) inUse.add(task.id.toLowerCase());
    if (own) own.copies.push(task);
    else untaken.push(task);
    yield;
  }
  const taken: Taken[] = [];
  for (const [id, known] of byId) {
    const [latest] = known;
    if (!inUse.has(id) && latest && (!latest.record.discarded || latest.record.task.status === 'backlog'))
      taken.push(latest);
    for (const { record, copies } of known.filter(({ copies }) => copies.length > 0)) {
      const isNews = (copy: BacklogTask): boolean => isMovedByHand(copy, record);
      const freshness = (copy: BacklogTask): number =>
        4 * Number(isNews(copy)) + 2 * Number(!isKnown(copy, record)) + Number(copy.status === record.filed.status);
      const [first, ...others] = copies.toSorted((a, b) => freshness(b) - freshness(a)) as [BacklogTask];
      // A second copy with words of its own is a clash for the person to settle.
      const isSpare = (copy: BacklogTask): boolean => isKnown(copy, record) && copy.file !== first.file;
      untaken.push(...others.filter((copy) => !isSpare(copy)));
      taken.push({ record, copies: [first, ...others.filter(isSpare)], movedByHand: isNews(first) });
    }
    yield;
  }
  return { untaken, taken };
}

/** Another task may have got the id. A task that was only given a new title still has the status that Muster wrote. */
function ownerOf(task: BacklogTask, known: Taken[]): Taken | undefined {
  const alike = known.filter(({ record }) => record.task.format === task.format);
  return (
    alike.find(({ record }) => isKnown(task, record)) ??
    alike.find(({ record }) => record.task.title === task.title) ??
    alike.find(({ record }) => task.status !== 'backlog' && record.filed.status === task.status)
  );
}

function isKnown(copy: BacklogTask, { versions }: TaskRecord): boolean {
  return versions.includes(versionOf(copy));
}

/** Git can only bring back a version that has been there, and it writes a new file. A move keeps the time of change. */
function isMovedByHand(copy: BacklogTask, record: TaskRecord): boolean {
  const { task, filed } = record;
  if (copy.status === task.status || copy.status === filed.status) return false;
  return !isKnown(copy, record) || unlessMissing(() => statSync(copy.file))?.mtimeMs === filed.mtimeMs;
}

/** Returns the task as it stands. */
export function standingOf({ record, copies: [copy], movedByHand }: Taken, problems: Problem[] = []): BacklogTask {
  if (copy && movedByHand) return copy;
  const { id, status, reason } = record.task;
  if (!copy) return record.task;
  if (copy.status === 'backlog' && status !== 'backlog') {
    const message = `${id} is ${status}, since run ${record.run} took it, though this file says otherwise. To have it done again, move it with "muster tasks move ${id} backlog" or in the Tasks view.`;
    problems.push({ file: copy.file, line: copy.line, message, severity: 'warning' });
  }
  const { reason: _, ...fields } = copy;
  return copy.status === status ? copy : { ...fields, status, ...(reason && { reason }) };
}
