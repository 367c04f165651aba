import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { bytesHeldBy } from '../disk-use';
import { namesIn } from '../files';
import { checkoutGit } from '../git/checkout';
import type { Git } from '../git/git';
import { withLanding } from '../git/landed';
import { branchRef, checkoutWith, deleteRefs } from '../git/refs';
import { branchOf, checkoutOf, logFile, type RunName, reportsDir, runPaths } from '../journal/paths';
import { findRunId, findWork, recordedPrefix, schedulerOf, stateIfReadable } from '../journal/runs';
import { awaitsLanding, isLive, type RunState } from '../journal/state';
import { holderOf } from '../locks/lock';
import { InputError } from '../problem';
import { endProcesses } from '../processes/tree';
import type { Project } from '../project';
import { refuseLinks } from '../reports/own-folder';
import { moveBacklogTask } from '../runner/backlog-status';
import { markOf } from '../runner/context';
import { endLeftovers } from '../runner/leftovers';
import { stopOrders } from '../runner/placed-orders';
import { refreshTasks } from '../runner/task-refresh';
import { clearSandboxTemp } from '../sandbox/temp';
import { loadSettings } from '../settings/reader';
import { count } from '../wording';
import { isMadeBy } from '../worktree-records';
import { removeWorktrees, runFolder, worktreesOf } from '../worktrees/location';
import { hasEdits, listOpened, removeOpened } from '../worktrees/opened';
import { knownCommits } from './by-hand';
import { choose, type Host } from './host';
import { asOwner } from './launch';

interface DiscardOptions {
  yes?: boolean;
  /** This is called in place of the question about lost work, when no work would be lost. */
  confirmSafe?(): Promise<void>;
}

export interface Discarded {
  /** This leaves out the run's commits, which git collects in its own time. */
  freedBytes: number;
  /** These worktrees or branches hold edits of the person's that the run never had. */
  kept: string[];
}

/** Removes a run with its branch, worktrees, reports and logs. For a scheduler it also removes its tasks' runs. */
export async function discardRun(
  project: Project,
  id: string,
  options: DiscardOptions,
  host: Host,
): Promise<Discarded> {
  const run = stateIfReadable(project, findRunId(project, id));
  if (!run) return discardDamaged(project, findRunId(project, id), options.yes, host);
  const all = [...run.queue.flatMap((entry) => stateIfReadable(project, entry.run) ?? []), run];
  const scheduler = schedulerOf(project, run);
  if (scheduler)
    throw new InputError(`The scheduler ${scheduler.id} is in the middle of this run. Discard that instead.`);
  const git = checkoutGit(project.root, host.env);
  const losses: string[] = [];
  for (const each of all) {
    if (isLive(each)) throw new InputError(`Run ${each.id} is still running. Stop it first.`);
    await refuseCheckedOut(git, each);
    if (existsSync(runPaths(project, each.id).landing))
      losses.push('A landing that was cut off, which landing again finishes');
    const head = (await git.commitOf(branchRef(each))) ?? each.head;
    losses.push(...unlanded(project, await withLanding(git, { ...each, head })));
  }

  if (losses.length === 0) await options.confirmSafe?.();
  else if (!options.yes) await confirm(run.id, losses.join('\n'), host);
  // Whether a task is done or goes back to the backlog can be read from git only while its run is there.
  await refreshTasks({ ...project, root: checkoutOf(project, run) }, run.settings.backlog, host.env);
  const removed: Discarded[] = [];
  for (const each of all) {
    const own = { ...project, root: checkoutOf(project, each) };
    removed.push(await asOwner(project, each.id, () => remove(own, each, host)));
  }
  return {
    freedBytes: removed.reduce((sum, { freedBytes }) => sum + freedBytes, 0),
    kept: removed.flatMap(({ kept }) => kept),
  };
}

async function confirm(id: string, detail: string, { person }: Host): Promise<void> {
  const text = `Run ${id} has work that is not landed, and would be lost.`;
  if (!person) throw new InputError(`${text}\n${detail}\nPass --yes to discard it.`);
  await choose(person, { text, detail, choices: [{ id: 'discard', label: 'Discard' }] });
}

/** This always asks, as no journal says what has landed. It keeps the reports, which may be all that is left. */
async function discardDamaged(project: Project, id: string, yes: boolean | undefined, host: Host): Promise<Discarded> {
  const { dir, owner } = runPaths(project, id);
  const git = checkoutGit(project.root, host.env);
  const run = await nameOfDamaged(project, git, id);
  const { worktrees, text } = findWork(project, id, run.spec?.branchPrefix);
  if (holderOf(owner)) throw new InputError(`Run ${id} is still running. Stop it first.`);
  await refuseCheckedOut(git, run);
  if (!yes) await confirm(id, text, host);
  await endProcesses({ mark: markOf(project, id) });
  const folders = worktrees.filter((each) => isMadeBy(id, each)).map(dirname);
  const dirs = [...new Set([...worktrees, ...folders.flatMap((folder) => worktreesOf(project, id, folder))])];
  const opened = await clearOpened(project, git, id, [branchRef(run)]);
  const freedBytes = opened.freedBytes + (await bytesHeldBy([...dirs, dir]));
  await removeWorktrees(project, dirs);
  await deleteRefs(git, run);
  await rm(dir, { recursive: true, force: true });
  return { ...opened, freedBytes };
}

/** Tries only the names that Muster would have given, since a person's own branch may end in the run's id too. */
async function nameOfDamaged(project: Project, git: Git, id: string): Promise<RunName> {
  const prefixes = [recordedPrefix(project, id), 'muster/', 'muster-', loadSettings(project.root).value.branchPrefix];
  for (const branchPrefix of prefixes) {
    const run = { id, spec: { branchPrefix } };
    if (await git.commitOf(branchRef(run))) return run;
  }
  return { id };
}

async function refuseCheckedOut(git: Git, run: RunName): Promise<void> {
  const checkout = await checkoutWith(git, branchRef(run));
  if (checkout) throw new InputError(`${branchOf(run)} is checked out in ${checkout}. Switch to another branch first.`);
}

function unlanded(project: Project, run: RunState): string[] {
  const unmerged = new Set<string>();
  for (const fact of run.history) {
    if (fact.kind === 'work.committed') unmerged.add(fact.subject);
    if (fact.kind === 'work.merged') unmerged.delete(fact.subject);
  }
  const patches = namesIn(runPaths(project, run.id).attachments);
  return [
    ...(awaitsLanding(run) ? [`The branch ${branchOf(run)}`] : []),
    ...(unmerged.size > 0
      ? [`Commits that were never merged: ${[...unmerged].map((subject) => subject || run.id).join(', ')}`]
      : []),
    ...(patches.length > 0 ? [`Edits that were taken out: ${patches.join(', ')}`] : []),
    ...(run.leases.size > 0 ? [`The edits in ${count(run.leases.size, 'worktree')}`] : []),
  ];
}

/** The journal goes last, so that a discard which is cut short can be done again. */
async function remove(project: Project, run: RunState, host: Host): Promise<Discarded> {
  await Promise.all([endLeftovers(project, run), stopOrders(project, run.id, process.env)]);
  clearSandboxTemp(markOf(project, run.id));
  const taken = run.queue.filter(({ status }) => status !== 'blocked').map(({ task }) => task);
  const own = run.spec.parent ? undefined : run.spec.assignment.backlogId;
  for (const task of own === undefined ? taken : [own])
    await moveBacklogTask(project, run, task, 'backlog', { from: 'active' });

  const git = checkoutGit(project.root, host.env);
  const folder = runFolder(project, run.id, run.settings, host.env);
  const worktrees = worktreesOf(project, run.id, folder);
  const logs = dirname(logFile(project, run, ''));
  const files = namesIn(logs).filter((name) => name.endsWith(`_${run.id}.log`));
  const written = [reportsDir(project, run), ...files.map((name) => join(logs, name))];
  const { dir } = runPaths(project, run.id);
  const opened = await clearOpened(project, git, run.id, knownCommits(run));
  const freedBytes = opened.freedBytes + (await bytesHeldBy([...worktrees, ...written, dir]));

  await removeWorktrees(project, worktrees, folder);
  await deleteRefs(git, run);
  for (const path of written) {
    refuseLinks(project.root, dirname(path));
    await rm(path, { recursive: true, force: true });
  }
  await rm(dir, { recursive: true, force: true });
  return { ...opened, freedBytes };
}

/** Removes the worktrees that the person has opened, but for those with edits. No flag or answer removes those. */
async function clearOpened(project: Project, git: Git, id: string, known: string[]): Promise<Discarded> {
  const cleared: Discarded = { freedBytes: 0, kept: [] };
  for (const opened of await listOpened(project, git, id)) {
    if (await hasEdits(git, opened, known)) cleared.kept.push(opened.dir ?? `the branch ${opened.branch}`);
    else {
      cleared.freedBytes += await bytesHeldBy(opened.dir ? [opened.dir] : []);
      await removeOpened(project, git, opened);
    }
  }
  return cleared;
}
