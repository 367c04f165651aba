import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { pathsBetween } from '../git/checkout';
import { commitWork } from '../git/commit';
import type { Git } from '../git/git';
import { merge, whyNotMerged } from '../git/merge';
import { protectCommit } from '../git/refs';
import { gitFile, headOf } from '../git/status';
import type { Fact } from '../journal/events';
import type { RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { byHandReport } from '../prompts/by-hand';
import { compose } from '../prompts/sections';
import type { Entry } from '../runner/inbox';
import { ANYWHERE } from '../scopes/scope';
import { short } from '../wording';
import { labelOf } from '../workflows/stages/work';
import { markLeased } from '../worktrees/location';
import { hasEdits, listOpened, uncommittedIn } from '../worktrees/opened';
import { currentRun, editedWorktrees, grantsFor, knownCommits, type Place, placeOf } from './by-hand';
import type { Host } from './host';
import { type Surroundings, withSurroundings } from './open';
import { actOn } from './resume';

/** Git is in the middle of something while one of these is in a worktree's git folder. */
const UNDER_WAY = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

export class NoEdits extends InputError {}

/**
 * Commits what the person has changed in an opened worktree, and has the run test, review and merge it. With no `task`,
 * it takes the one worktree that has edits. Returns the id of the run that goes on.
 */
export async function takeEdits(
  project: Project,
  id: string,
  { task, message }: { task?: string; message?: string },
  host: Host,
): Promise<string> {
  const run = await currentRun(project, id, host.env);
  const place = placeOf(project, run, task ?? (await onlyEditedTask(project, run, host)));
  return takeFrom(project, place, message, host);
}

export async function takeFrom(
  project: Project,
  place: Place,
  message: string | undefined,
  host: Host,
): Promise<string> {
  const { run, subject } = place;
  const blocked = run.tasks.find(({ id, status }) => id === subject && status === 'blocked');
  const entry = await withSurroundings(project, run, host, async (around) => {
    const git = await commitEdits(around, place, message ?? `Edit ${subject || 'the result'} by hand`);
    return blocked ? forTask(git, place) : forResult(git, place);
  });
  // The opened worktree began with the edits of the one that was kept, so that is no longer needed.
  const kept = blocked && run.leases.get(`work-${subject}`);
  if (kept) markLeased(kept.dir, false);
  return actOn(project, run, entry, {}, host);
}

/** Returns undefined for the run's result. */
async function onlyEditedTask(project: Project, run: RunState, host: Host): Promise<string | undefined> {
  const names = (await editedWorktrees(project, run, host.env)).map(({ name }) => name);
  if (names.includes('result')) return undefined;
  const tasks = names.map((name) => name.replace(/^task-/, ''));
  if (tasks.length > 1) throw new InputError(`You have edited ${tasks.join(' and ')}. Name the task to take in.`);
  return tasks[0];
}

/** Returns git in the worktree, whose HEAD then holds all the edits. */
async function commitEdits(around: Surroundings, { run, name }: Place, message: string): Promise<Git> {
  const opened = (await listOpened(around.project, around.git, run.id)).find((each) => each.name === name);
  if (!opened?.dir) throw new NoEdits(`No worktree of run ${run.id} is open, so there are no edits. Open it first.`);
  const none = new NoEdits(`${opened.dir} has no edits that the run lacks.`);
  const git = around.git.at(opened.dir);
  if (UNDER_WAY.some((file) => existsSync(gitFile(git, file))))
    throw new InputError(`Git is in the middle of a merge or a rebase in ${git.dir}. Finish or abort that first.`);
  const result = await commitWork(git, {
    parent: await headOf(git),
    message,
    step: `${run.id}/by-hand-${randomUUID().slice(0, 8)}`,
    scopes: [ANYWHERE],
    setupFiles: (await uncommittedIn(git)).made,
    conflicts: [],
    secrets: around.secrets,
    objection: async () => undefined,
    setAside: () => {},
    leaveOut: () => {},
  });
  if (result.kind === 'rejected')
    throw new InputError(`${result.output}\nYour edits are still in ${git.dir}. Put that right, and take them again.`);
  if (!(await hasEdits(git, { ...opened, branch: undefined }, knownCommits(run)))) throw none;
  return git;
}

async function forResult(git: Git, { run, subject }: Place): Promise<Entry> {
  const head = await headOf(git);
  if (run.jobs.some(({ job, outcome }) => job.kind === 'edits' && job.range?.head === head && !outcome))
    return { type: 'record', facts: [] };
  const base = await git.find(['merge-base', head, run.head ?? run.spec.base ?? head]);
  if (!base) throw new InputError(`The branch in ${git.dir} has no commit in common with the run's.`);
  const paths = await pathsBetween(git, base, head);
  await protectCommit(git, run.id, head);
  const job = { kind: 'edits' as const, subject, range: { base, head } };
  return { type: 'record', facts: subject ? grantsFor(run, subject, paths) : [], job };
}

/** The edits become the blocked task's latest commit, from which its retry goes on to the tests and the review. */
async function forTask(git: Git, { run, subject, commit }: Place): Promise<Entry> {
  const merged = await merge(git, commit, `Merge the newer work of ${subject}`);
  if (!('head' in merged)) {
    throw new InputError(
      `${subject} has moved on since you opened it, and ${whyNotMerged(merged)}. Your edits are committed in ${git.dir}. Run "git merge ${short(commit)}" there, and take them again.`,
    );
  }
  const { head } = merged;
  const paths = await pathsBetween(git, commit, head);
  const name = `${labelOf(subject)}-report.md`;
  const facts: Fact[] = [
    ...grantsFor(run, subject, paths),
    { kind: 'work.handed', subject, base: commit, head },
    { kind: 'report.written', name, text: compose(run.reports.get(name), byHandReport(paths)) },
    { kind: 'task.retried', subject },
  ];
  await protectCommit(git, run.id, head);
  return { type: 'record', facts };
}
