import { existsSync } from 'node:fs';
import type { Taken } from '../backlog/taken';
import type { BacklogTask } from '../backlog/task';
import { checkoutGit } from '../git/checkout';
import { missingParts } from '../git/landed';
import { Journal } from '../journal/journal';
import { runPaths } from '../journal/paths';
import { stateIfReadable } from '../journal/runs';
import type { RunState } from '../journal/state';
import { tryLock, unlock } from '../locks/lock';
import type { Project } from '../project';
import { drain, post } from './inbox';

// A task is done once its pull request is merged, which happens away from the scheduler and the person's checkout.

/** Marks a task done in the queue of the scheduler that opened its pull request. */
export function tellScheduler(project: Project, { id: run, spec, own, landed }: RunState): void {
  const paths = spec.parent ? runPaths(project, spec.parent) : undefined;
  if (!paths || !own.parts.some(({ onGitHub }) => onGitHub) || !existsSync(paths.journal)) return;
  const { title, backlogId: task = '' } = spec.assignment;
  post(paths.inbox, {
    type: 'record',
    facts: [{ kind: 'queue.changed', task, title, run, status: 'done', reason: landed?.url }],
  });
  // A scheduler that is working takes it from its inbox.
  if (!tryLock(paths.owner)) return;
  try {
    const journal = new Journal(paths.journal);
    drain(paths.inbox, journal);
    journal.close();
  } finally {
    unlock(paths.owner);
  }
}

/** Returns the ids of merged tasks that others depend on, and whose work the person has not pulled yet. */
export async function unpulledTasks(project: Project, tasks: BacklogTask[], taken: Taken[]): Promise<Set<string>> {
  const needed = new Set(tasks.flatMap(({ status, dependencies }) => (status === 'backlog' ? dependencies : [])));
  const merged = taken.flatMap(({ record: { task, run: id } }) => {
    const run = task.status === 'done' && needed.has(task.id) ? stateIfReadable(project, id) : undefined;
    const parts = run?.own.parts.flatMap(({ onGitHub, ...part }) => (onGitHub ? part : [])) ?? [];
    return run ? { id: task.id, run, parts } : [];
  });
  const missing = await missingParts(
    checkoutGit(project.root, process.env),
    merged.map(({ run, parts }) => [run, parts]),
  );
  return new Set(merged.flatMap(({ id }, at) => (missing[at]?.length ? id : [])));
}
