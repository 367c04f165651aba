import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { MoveOptions } from '../backlog/rewrite';
import type { TaskStatus } from '../backlog/task';
import { digest } from '../digest';
import { textOf } from '../files';
import { checkoutGit } from '../git/checkout';
import { withLanding } from '../git/landed';
import type { Cause, Ending } from '../journal/events';
import { Journal } from '../journal/journal';
import { runPaths } from '../journal/paths';
import { awaitsLanding, isLive, type RunState } from '../journal/state';
import { tryLock, unlock, withLock } from '../locks/lock';
import { messageOf } from '../problem';
import type { Project } from '../project';
import { commandAdvice } from '../reports/advice';
import type { RunContext } from './context';
import { tellScheduler } from './merged-tasks';

/** Returns the file that names the last run to take a task. */
function holderNote({ gitDir, root }: Project, id: string): string {
  return join(gitDir, 'muster', 'claims', digest(`${root}\n${id}`, 16));
}

/**
 * Makes a task active for the run `holder`. With `from` it is a claim, which is false where someone else has taken the
 * task, and can be repeated after a crash.
 */
export function takeTask(
  { project, state }: Pick<RunContext, 'project' | 'state'>,
  id: string,
  holder: string,
  from?: 'backlog',
): Promise<boolean> {
  const note = holderNote(project, id);
  return withLock(join(dirname(note), 'lock'), async () => {
    const { readBacklog } = await import('../backlog/reader');
    const status =
      from && readBacklog(project.root, state.settings.backlog).tasks.find((task) => task.id === id)?.status;
    if (status !== from) return status === 'active' && textOf(note) === holder;
    writeFileSync(note, holder);
    return move(project, state, id, 'active', { from, by: { run: holder, takes: true } });
  });
}

/** Moves a task that `run` or one of its own runs took, unless another run has taken it since. */
export async function moveBacklogTask(
  project: Project,
  run: RunState,
  id: string,
  status: TaskStatus,
  options: MoveOptions = {},
): Promise<void> {
  const holder = textOf(holderNote(project, id)) ?? run.id;
  if (holder === run.id || run.queue.some((entry) => entry.run === holder))
    await move(project, run, id, status, { ...options, by: { run: holder } });
}

async function move(
  project: Project,
  run: RunState,
  id: string,
  status: TaskStatus,
  options: MoveOptions = {},
): Promise<boolean> {
  const { moveTask } = await import('../backlog/edits');
  const { learnOldVersions } = await import('./task-refresh');
  const { backlog } = run.settings;
  await learnOldVersions(project, backlog, checkoutGit(project.root, process.env));
  return (await moveTask(project.root, id, status, { ...backlog, by: { run: run.id }, ...options })) !== undefined;
}

/** A task's file says why it is blocked, and gives the way on. */
export function blockedReason(run: string, reason: string | undefined, cause: Cause | undefined): string {
  return [reason, commandAdvice(run, cause)].filter(Boolean).join(' ');
}

/** Makes the backlog show how the run stands. A task file that cannot be changed is no reason to fail the run. */
export async function followRun(
  context: Pick<RunContext, 'project' | 'state' | 'logs' | 'scheduled'>,
  ending?: Ending,
): Promise<void> {
  const { project, state, logs, scheduled } = context;
  const id = state.spec.assignment.backlogId;
  try {
    if (state.queue.length > 0) await fileLanded(context);
    if (id === undefined || scheduled) return;
    tellScheduler(project, state);
    await fileUnfiled(context);
    if (!ending) await takeTask(context, id, state.id);
    else if (ending.status === 'failed')
      await moveBacklogTask(project, state, id, 'blocked', {
        reason: blockedReason(state.id, ending.reason, ending.cause ?? state.tasks.find((task) => task.cause)?.cause),
      });
    // Work that has landed settles the task, whoever has taken it since.
    else if (ending.status === 'done') {
      const now = await withLanding(checkoutGit(project.root, process.env), state);
      if (!awaitsLanding(now) && now.landed?.form !== 'pr')
        await move(project, state, id, 'done', { by: { run: state.id, takes: true } });
    }
  } catch (error) {
    logs.note('Backlog', `The task's status was not changed: ${messageOf(error)}`);
  }
}

/** A scheduler's tasks are done once their work has landed, and so are their runs. */
export async function fileLanded({ project, state }: Pick<RunContext, 'project' | 'state'>): Promise<void> {
  const { readBacklog } = await import('../backlog/reader');
  const { learnOldVersions } = await import('./task-refresh');
  const git = checkoutGit(project.root, process.env);
  await learnOldVersions(project, state.settings.backlog, git);
  const { queue, landed } = await withLanding(git, state);
  const active = readBacklog(project.root, state.settings.backlog).tasks.filter(({ status }) => status === 'active');
  for (const { id } of active) {
    const entry = queue.findLast(({ task }) => task === id);
    if (entry?.status !== 'done') continue;
    markLanded(project, entry.run, landed);
    await moveBacklogTask(project, state, id, 'done', { from: 'active' });
  }
  await fileUnfiled({ project, state });
}

/** Writes the statuses that were learnt from git, or that came while a task's file was away, to the files. */
async function fileUnfiled({ project, state }: Pick<RunContext, 'project' | 'state'>): Promise<void> {
  const { readBacklog } = await import('../backlog/reader');
  for (const { record, copies, movedByHand } of readBacklog(project.root, state.settings.backlog).taken) {
    const { id, status } = record.task;
    if (copies.length > 0 && !movedByHand && record.filed.status !== status)
      await move(project, state, id, status, { from: status, by: record.byPerson ? undefined : { run: record.run } });
  }
}

function markLanded(project: Project, id: string, landed: RunState['landed']): void {
  const paths = runPaths(project, id);
  if (!landed || !existsSync(paths.journal) || !tryLock(paths.owner)) return;
  try {
    const journal = new Journal(paths.journal);
    const { state } = journal;
    if (state.head && awaitsLanding(state) && !isLive(state)) {
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'run.landed', ...landed, head: state.head }] });
    }
    journal.close();
  } finally {
    unlock(paths.owner);
  }
}
