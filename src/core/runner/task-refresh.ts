import { existsSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { amendRecord } from '../backlog/edits';
import { type BacklogOptions, readBacklogInSlices } from '../backlog/reader';
import { readRecords, type TaskRecord, versionOf } from '../backlog/records';
import { inSlices } from '../backlog/steps';
import { checkoutGit } from '../git/checkout';
import type { Git } from '../git/git';
import { withLandings } from '../git/landed';
import { runPaths } from '../journal/paths';
import { stateIfReadable } from '../journal/runs';
import { awaitsLanding, type RunState } from '../journal/state';
import type { Project } from '../project';

/**
 * Brings the records of taken tasks up to what the person has done with git. It changes nothing in the checkout, so
 * that a stash can still be popped.
 */
export async function refreshTasks(project: Project, options: BacklogOptions, env = process.env): Promise<void> {
  const records = await inSlices(readRecords(project.root));
  if (records.length === 0) return;
  const git = checkoutGit(project.root, env);
  await learnOldVersions(project, options, git);
  await followLandings(project, records, git);
}

/** A version that was committed before the task was taken is no word of the person's on its run. */
export async function learnOldVersions({ root }: Project, options: BacklogOptions, git: Git): Promise<void> {
  for (const { record, copies, movedByHand } of (await readBacklogInSlices(root, options)).taken) {
    const [copy] = copies;
    if (!copy || !movedByHand || record.versions.includes(versionOf(copy))) continue;
    const path = ['--', `:(literal)${copy.file}`];
    const [edited, committed] = await Promise.all([
      git.attempt(['diff', '--quiet', '--no-ext-diff', 'HEAD', ...path]),
      git.attempt(['log', '--max-count=1', '--no-show-signature', '--format=%ct', ...path]),
    ]);
    if (edited.exitCode === 0 && Number.parseInt(committed.stdout, 10) * 1000 <= record.takenAt)
      await amendRecord(root, record, { versions: [...record.versions, versionOf(copy)] });
  }
}

/** A task whose run has finished is done for as long as the target holds its work. */
async function followLandings(project: Project, records: TaskRecord[], git: Git): Promise<void> {
  const following: TaskRecord[] = [];
  const runs = new Map<string, RunState | undefined>();
  for (const record of records.filter(({ discarded }) => !discarded)) {
    const { status } = record.task;
    // A task is taken just before its run's journal is made.
    if (status !== 'active' && !existsSync(runPaths(project, record.run).journal))
      await amendRecord(project.root, record, { discarded: true });
    if (record.byPerson || (status !== 'active' && status !== 'done')) continue;
    const run = stateIfReadable(project, record.run);
    if (run?.status !== 'done') continue;
    const { parent } = run.spec;
    runs.set(run.id, run);
    if (parent && !runs.has(parent)) runs.set(parent, stateIfReadable(project, parent));
    following.push(record);
    await nextTurn();
  }
  const readable = [...runs.values()].filter((run) => run !== undefined);
  for (const run of await withLandings(git, readable)) runs.set(run.id, run);
  for (const record of following) {
    const run = runs.get(record.run) as RunState;
    const status = statusOf(run, runs.get(run.spec.parent ?? ''));
    if (status && status !== record.task.status)
      await amendRecord(project.root, record, { task: { ...record.task, status } });
  }
}

/** A scheduler's task lands with the scheduler's branch or by itself. Until the scheduler has it, nothing is known. */
function statusOf(run: RunState, scheduler: RunState | undefined): 'active' | 'done' | undefined {
  const queued = scheduler?.queue.find((entry) => entry.run === run.id)?.status;
  if (queued === 'running') return undefined;
  if (queued === 'done') return 'done';
  const hasLanded = run.landed !== undefined && run.landed.form !== 'pr' && !awaitsLanding(run);
  if (hasLanded) return 'done';
  return queued === 'awaiting-landing' || awaitsLanding(run) || run.landed ? 'active' : 'done';
}
