import { existsSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { namesIn, textOf } from '../files';
import { holderOf } from '../locks/lock';
import { InputError, type Problem } from '../problem';
import type { Project } from '../project';
import { isMadeBy, worktreeRecords } from '../worktree-records';
import type { RunEvent } from './events';
import { asInterrupted } from './fold';
import { branchOf, RUN_ID, type RunPaths, runPaths, runsDir } from './paths';
import { JournalReader, NewerJournal } from './reader';
import { isLive, type RunState } from './state';
import { LineTail } from './tail';

/** Maps the log name of each working agent to what it is doing, and to when it last printed something. */
export type LiveActivity = Record<string, { doing: string; at: number; command?: true }>;

/** Reads a run from outside its runner. A refresh reads only what has been added to the journal. */
export class RunWatcher {
  readonly paths: RunPaths;
  private readonly reader: JournalReader;
  private ownerless = false;
  /** This is unset until a `refresh` finds the journal. */
  state?: RunState;

  constructor(project: Project, id: string) {
    this.paths = runPaths(project, id);
    this.reader = new JournalReader(this.paths.journal);
  }

  /** Returns whether `state` has changed. Throws an `InputError` for a damaged journal. */
  refresh(): boolean {
    let changed = this.reader.advance();
    const folded = this.reader.state;
    if (!folded) return false;
    let ownerless = isLive(folded) && !this.hasOwner();
    // The runner may have written its last line and left between the two looks.
    if (ownerless && this.reader.advance()) {
      changed = true;
      ownerless = isLive(folded) && !this.hasOwner();
    }
    if (this.state && !changed && ownerless === this.ownerless) return false;
    this.ownerless = ownerless;
    this.state = ownerless ? asInterrupted(folded) : folded;
    return true;
  }

  /** Folds a slice of the journal ahead of the first `refresh`, and says whether there is more. */
  readAhead(bytes: number): boolean {
    try {
      return this.reader.advance(bytes) && this.reader.length < statSync(this.paths.journal).size;
    } catch {
      // The refresh reports the damage.
      return false;
    }
  }

  private hasOwner(): boolean {
    return holderOf(this.paths.owner) !== undefined;
  }

  /** Refreshes and returns the state. Throws an `InputError` if the run has none. */
  current(): RunState {
    this.refresh();
    if (!this.state) throw new InputError(`Run ${basename(this.paths.dir)} never started.`);
    return this.state;
  }

  activity(): LiveActivity {
    return this.state && isLive(this.state) ? JSON.parse(textOf(this.paths.activity) || '{}') : {};
  }
}

/** The ids are sorted newest first, to the second. */
export function runIds(project: Project): string[] {
  return namesIn(runsDir(project))
    .filter((name) => RUN_ID.test(name))
    .sort()
    .reverse();
}

function stateOf(project: Project, id: string): RunState | undefined {
  const watcher = new RunWatcher(project, id);
  watcher.refresh();
  return watcher.state;
}

/** Returns undefined if the journal is damaged or empty. Such a run can still be stopped and discarded. */
export function stateIfReadable(project: Project, id: string): RunState | undefined {
  try {
    return stateOf(project, id);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Returns the scheduler that is working on this run, if there is one. */
export function schedulerOf(project: Project, run: RunState): RunState | undefined {
  const scheduler = run.spec.parent === undefined ? undefined : stateIfReadable(project, run.spec.parent);
  return scheduler?.queue.some((entry) => entry.run === run.id && entry.status === 'running') ? scheduler : undefined;
}

/** Returns the run that this scheduler is working on, if there is one. */
export function currentTaskOf(project: Project, run: RunState): RunState | undefined {
  const entry = run.queue.find(({ status }) => status === 'running');
  return entry && stateIfReadable(project, entry.run);
}

/** Finds a run's work from git's own records, without the journal. */
export function findWork(project: Project, id: string, branchPrefix?: string): { worktrees: string[]; text: string } {
  const worktrees = worktreeRecords(project)
    .filter(({ dir, heldFor }) => (heldFor ? heldFor === id : isMadeBy(id, dir)))
    .map(({ dir }) => dir);
  const places = [`the branch ${branchOf({ id, spec: { branchPrefix } })}`, `refs/muster/${id}/`, ...worktrees];
  return { worktrees, text: `Whatever work it had is kept in:\n${places.map((place) => `  ${place}`).join('\n')}` };
}

/** Finds the beginning of a run's branch name in what is left of a damaged journal. */
export function recordedPrefix(project: Project, id: string): string | undefined {
  return /"branchPrefix":"([^"\\*?[\s\p{C}]+)"/u.exec(textOf(runPaths(project, id).journal) ?? '')?.[1];
}

function unreadable(project: Project, id: string, why: string, problems?: Problem[]): InputError {
  const { text } = findWork(project, id, recordedPrefix(project, id));
  return new InputError(`${why} ${text}`, problems, { kind: 'discard', run: id });
}

/** Lists the runs, newest first. A damaged journal becomes a problem, and the other runs are still listed. */
export function listRuns(project: Project): { runs: RunState[]; problems: Problem[] } {
  const runs: RunState[] = [];
  const problems: Problem[] = [];
  for (const id of runIds(project)) {
    try {
      const run = stateOf(project, id);
      if (run) runs.push(run);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
    }
  }
  return { runs: runs.sort((a, b) => b.startedAt - a.startedAt), problems };
}

/** `name` is a whole id, or an ending that only one id has. */
export function findRunId(project: Project, name: string): string {
  if (RUN_ID.test(name) && existsSync(runPaths(project, name).dir)) return name;
  const [id, ...others] = runIds(project).filter((candidate) => name !== '' && candidate.endsWith(name));
  if (id === undefined) throw new InputError(`There is no run "${name}".`, [], { kind: 'list-runs' });
  if (others.length > 0) throw new InputError(`"${name}" could be any of ${[id, ...others].join(', ')}.`);
  return id;
}

/** With no `name`, reads the run that a person started last. Runs that a scheduler started do not count. */
export function readRun(project: Project, name?: string): RunState {
  const id = name === undefined ? latestRunId(project) : findRunId(project, name);
  let run: RunState | undefined;
  try {
    run = stateOf(project, id);
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof NewerJournal) throw error;
    throw unreadable(project, id, `The journal of run ${id} cannot be read.`, error.problems);
  }
  if (run) return run;
  throw unreadable(project, id, `The journal of run ${id} is empty.`);
}

/** Reads only first lines. A journal whose first line cannot be read counts, so that its damage is seen. */
export function latestRunId(project: Project): string {
  const second = (id: string): string => id.slice(0, -4);
  let latest: { id: string; at: number } | undefined;
  for (const id of runIds(project)) {
    if (latest && second(id) !== second(latest.id)) break;
    const { journal } = runPaths(project, id);
    if (!existsSync(journal)) continue;
    const { at = 0, spec } = firstEventOf(journal) ?? {};
    if (!spec?.parent && at >= (latest?.at ?? 0)) latest = { id, at };
  }
  if (!latest) throw new InputError('There is no run yet. Start one with "muster run".');
  return latest.id;
}

function firstEventOf(journal: string): Partial<Extract<RunEvent, { type: 'run.created' }>> | undefined {
  try {
    return JSON.parse(new LineTail(journal).read(16_000)[0] ?? '');
  } catch {
    return undefined;
  }
}
