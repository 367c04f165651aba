import { rmSync, statSync } from 'node:fs';
import { oneLine } from './fields';
import { BACKLOG_LIMITS } from './limits';
import { placesOf } from './places';
import { placeOf, readRecords, recordName, removeRecord, saveRecord, type TaskRecord, versionOf } from './records';
import { type MoveOptions, type Mover, rewrite } from './rewrite';
import { inSlices } from './steps';
import type { Taken } from './taken';
import type { BacklogTask, TaskStatus } from './task';

// This moves a task that a run has taken. The caller holds the backlog's lock.

/** Returns the record of a run's task if another task has its id by now, which is none of the run's business. */
export async function replacedRecord(
  root: string,
  found: BacklogTask,
  taken: Taken | undefined,
  { run }: Mover,
): Promise<TaskRecord | undefined> {
  const records = await inSlices(readRecords(root));
  const own = records.find((record) => record.run === run && record.task.id === found.id);
  return own?.name === taken?.record.name ? undefined : own;
}

export function withStatus(task: BacklogTask, status: TaskStatus, options: MoveOptions): BacklogTask {
  const reason = status === 'blocked' && (oneLine(options.reason ?? '', BACKLOG_LIMITS.reasonLength) || task.reason);
  return { ...task, status, reason: reason || undefined };
}

/** The record changes first, and the file follows if it is there. A task that is sent back needs no record any more. */
export async function moveTaken(
  root: string,
  found: BacklogTask,
  taken: Taken | undefined,
  status: TaskStatus,
  { by, ...options }: MoveOptions,
): Promise<boolean> {
  const copies = taken?.copies ?? [found];
  const [copy, ...spares] = copies;
  const earlier = taken?.record;
  const place = earlier?.place ?? placeOf(found, placesOf(root, options));
  const holder = by?.takes && by.run !== earlier?.run ? { run: by.run, takenAt: Date.now() } : (earlier as TaskRecord);
  const record: TaskRecord = {
    name: earlier?.name ?? recordName(found, place),
    task: withStatus(found, status, options),
    place,
    run: holder.run,
    takenAt: holder.takenAt,
    versions: [...new Set([...(earlier?.versions ?? []), ...copies.map(versionOf)])],
    filed: copy ? { status: copy.status } : (earlier as TaskRecord).filed,
    byPerson: !by,
    discarded: !by?.takes && earlier?.discarded,
  };
  saveRecord(root, record);
  if (!copy) return true;

  let written: BacklogTask | undefined;
  try {
    // These are old versions that git has brought back, and one may be where the file is to go.
    for (const spare of spares) rmSync(spare.file, { force: true });
    const from = options.from && copy.status;
    written = await rewrite(root, copy, status, { ...options, from, reason: record.task.reason });
  } finally {
    if (written && status !== 'backlog') {
      const filed = { status, mtimeMs: statSync(written.file, { throwIfNoEntry: false })?.mtimeMs };
      const task = { ...record.task, file: written.file };
      saveRecord(root, { ...record, task, filed, versions: [...new Set([...record.versions, versionOf(written)])] });
    } else if (!written && earlier) saveRecord(root, earlier);
    else removeRecord(root, record);
  }
  return written !== undefined;
}
