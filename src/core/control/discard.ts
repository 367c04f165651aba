import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { namesIn } from '../files';
import { checkoutGit } from '../git/checkout';
import { branchRef, checkoutWith, deleteRefs } from '../git/refs';
import { branchOf, checkoutOf, logFile, reportsDir, runPaths } from '../journal/paths';
import { readRun } from '../journal/runs';
import { awaitsLanding, isLive, type RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { refuseLinks } from '../reports/own-folder';
import { count } from '../reports/wording';
import { moveBacklogTask } from '../runner/backlog-status';
import { endLeftovers } from '../runner/leftovers';
import { removeIfEmpty, removeWorktree, runFolder, worktreesIn } from '../worktrees/location';
import { schedulerOf } from './family';
import { Cancelled, type Host } from './host';
import { asOwner } from './launch';

/** Removes a run with its branch, worktrees, reports and logs. A scheduler takes the runs that it started with it. */
export async function discardRun(project: Project, id: string, { yes }: { yes?: boolean }, host: Host): Promise<void> {
  const run = readRun(project, id);
  const children = run.queue.filter((entry) => existsSync(runPaths(project, entry.run).journal));
  const all = [...children.map((entry) => readRun(project, entry.run)), run];
  const scheduler = schedulerOf(project, run);
  if (scheduler)
    throw new InputError(`The scheduler ${scheduler.id} is in the middle of this run. Discard that instead.`);
  const git = checkoutGit(project.root, host.env);
  const losses: string[] = [];
  for (const each of all) {
    if (isLive(each)) throw new InputError(`Run ${each.id} is still running. Stop it first.`);
    const checkout = await checkoutWith(git, branchRef(each.id));
    if (checkout)
      throw new InputError(`${branchOf(each.id)} is checked out in ${checkout}. Switch to another branch first.`);
    losses.push(...unlanded({ ...each, head: (await git.commitOf(branchRef(each.id))) ?? each.head }));
  }

  if (losses.length > 0 && !yes) {
    const [text, detail] = [`Run ${run.id} has work that is not landed, and would be lost.`, losses.join('\n')];
    if (!host.person) throw new InputError(`${text}\n${detail}\nPass --yes to discard it.`);
    if (!(await host.person.choose({ text, detail, choices: [{ id: 'discard', label: 'Discard' }] })))
      throw new Cancelled();
  }
  for (const each of all)
    await asOwner(project, each.id, () => remove({ ...project, root: checkoutOf(project, each) }, each, host));
}

function unlanded(run: RunState): string[] {
  const merged = (subject: string): boolean =>
    run.history.some((fact) => fact.kind === 'work.merged' && fact.subject === subject);
  const apart = new Set(
    run.history.flatMap((fact) => (fact.kind === 'work.committed' && !merged(fact.subject) ? [fact.subject] : [])),
  );
  return [
    ...(awaitsLanding(run) ? [`The branch ${branchOf(run.id)}`] : []),
    ...(apart.size > 0
      ? [`Commits that were never merged: ${[...apart].map((subject) => subject || run.id).join(', ')}`]
      : []),
    ...(run.leases.size > 0 ? [`The edits in ${count(run.leases.size, 'worktree')}`] : []),
  ];
}

/** The journal goes last, so that a discard which is cut short can be done again. */
async function remove(project: Project, run: RunState, host: Host): Promise<void> {
  await endLeftovers(project, run);
  const taken = run.queue
    .filter(({ status }) => status === 'running' || status === 'awaiting-landing')
    .map(({ task }) => task);
  const own = run.spec.parent ? undefined : run.spec.assignment.backlogId;
  for (const task of own === undefined ? taken : [own])
    await moveBacklogTask(project, run, task, 'backlog', { from: 'active' });

  const folder = runFolder(project, run.id, run.settings, host.env);
  const dirs = new Set([...worktreesIn(folder), ...[...run.leases.values()].map(({ dir }) => dir)]);
  for (const dir of dirs) await removeWorktree(project, dir);
  removeIfEmpty(folder);
  await deleteRefs(checkoutGit(project.root, host.env), run.id);

  const logs = dirname(logFile(project, run, ''));
  const files = namesIn(logs).filter((name) => name.endsWith(`_${run.id}.log`));
  for (const path of [reportsDir(project, run), ...files.map((name) => join(logs, name))]) {
    refuseLinks(project.root, dirname(path));
    await rm(path, { recursive: true, force: true });
  }
  await rm(runPaths(project, run.id).dir, { recursive: true, force: true });
}
