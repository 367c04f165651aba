import { checkoutGit } from '../git/checkout';
import { branchRef } from '../git/refs';
import type { Fact } from '../journal/events';
import { teammateId } from '../journal/paths';
import { readRun } from '../journal/runs';
import { factsOf, type RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { mayWrite } from '../scopes/lockfiles';
import { ANYWHERE, pathProblem } from '../scopes/scope';
import { scopesOf } from '../workflows/grants';
import { hasEdits, listOpened, type Opened } from '../worktrees/opened';

// Opening, taking in and taking over all need to know where a run's work stands.

/** A place is the work that a person can open: a run's result, or one task's. */
export interface Place {
  /** This run takes the person's edits. */
  run: RunState;
  /** See `Opened`. */
  name: string;
  /** The edits count as work on this task or member, or with an empty subject on the run as a whole. */
  subject: string;
  commit: string;
}

/** Reads a run with the head that git shows, since a person may have committed on its branch. */
export async function currentRun(project: Project, id: string, env: NodeJS.ProcessEnv): Promise<RunState> {
  const run = readRun(project, id);
  return { ...run, head: (await checkoutGit(project.root, env).commitOf(branchRef(run))) ?? run.head };
}

export function placeOf(project: Project, run: RunState, given?: string): Place {
  // A finished task's work is on its scheduler's branch, so that is where edits have to go.
  if (run.spec.parent && run.status === 'done') return queuedPlace(project, readRun(project, run.spec.parent), run.id);
  const result = run.head ?? run.spec.base;
  if (!result) throw new InputError(`Run ${run.id} has no commit to open, since the repository had none.`);
  if (given === undefined) return { run, name: 'result', subject: '', commit: result };

  const isNamed = (id: string): boolean => id.toLowerCase() === given.toLowerCase();
  const queued = run.queue.findLast(({ task }) => isNamed(task));
  if (queued) return placeOf(project, readRun(project, queued.run));
  const task = run.tasks.find(({ id }) => isNamed(id));
  const subject = (task ?? run.members.find(({ id }) => isNamed(id)))?.id;
  if (subject === undefined) {
    const known = [...[...run.tasks, ...run.members].map(({ id }) => id), ...run.queue.map(({ task }) => task)];
    throw new InputError(
      `Run ${run.id} has no task "${given}".${known.length > 0 ? ` It has: ${known.join(', ')}.` : ''}`,
    );
  }
  if (task && task.base === undefined)
    throw new InputError(`${subject} has not started, so it has nothing to open. Open the run's result instead.`);
  const merged = factsOf(run, 'work.merged').findLast((fact) => fact.subject === subject)?.after;
  const committed = factsOf(run, 'work.committed').findLast((fact) => fact.subject === subject)?.head;
  const commit = task && task.status !== 'done' ? (task.head ?? task.base) : (merged ?? committed);
  return { run, name: `task-${teammateId(subject)}`, subject, commit: commit ?? result };
}

function queuedPlace(project: Project, scheduler: RunState, id: string): Place {
  const { head, spec } = readRun(project, id);
  const { commit } = placeOf(project, scheduler);
  const name = `task-${teammateId(spec.assignment.backlogId ?? id)}`;
  return { run: scheduler, name, subject: '', commit: head ?? commit };
}

/** Whatever these commits hold, the run has. */
export function knownCommits({ head, tasks }: RunState): string[] {
  return [head, ...tasks.map((task) => task.head)].filter((commit) => commit !== undefined);
}

/** Lists the opened worktrees that hold edits which the run does not have. */
export async function editedWorktrees(project: Project, run: RunState, env: NodeJS.ProcessEnv): Promise<Opened[]> {
  const git = checkoutGit(project.root, env);
  const edited: Opened[] = [];
  for (const opened of await listOpened(project, git, run.id))
    if (await hasEdits(git, opened, knownCommits(run))) edited.push(opened);
  return edited;
}

/** What a person has changed is never out of scope, so it is granted to the subject that carries their edits. */
export function grantsFor(run: RunState, subject: string, paths: string[]): Fact[] {
  const planned = run.tasks.find(({ id }) => id === subject)?.planned;
  const own = planned?.scope ?? run.members.find(({ id }) => id === subject)?.scope ?? ANYWHERE;
  // Work on the whole of a pipeline has its tasks' scopes.
  const scopes = subject === '' && run.tasks.length > 0 ? run.tasks.map((task) => task.planned.scope) : [own];
  const held = scopesOf(run, subject, scopes);
  return paths
    .filter((path) => !mayWrite(held, path) && !pathProblem(path))
    .map((path) => ({ kind: 'scope.granted', subject, path, why: 'changed by hand', by: 'person' }));
}
