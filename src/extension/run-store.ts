import * as vscode from 'vscode';
import { RUN_ID } from '../core/journal/paths';
import type { LiveActivity } from '../core/journal/runs';
import type { RunState } from '../core/journal/state';
import { InputError, messageOf } from '../core/problem';
import type { Project } from '../core/project';
import { count } from '../core/wording';
import { log } from './log';
import { type IndexedRun, RunIndex } from './run-index';

/** This is plain JSON, so it can be a command's argument or a panel's saved state. */
export interface RunRef {
  project: Project;
  id: string;
}

export interface ListedRun extends IndexedRun {
  ref: RunRef;
}

const LIVE_MS = 100;
const SWEEP_MS = 1000;
const SLICE_MS = 8;

/** A run is the same run from every worktree of its repository. */
export function keyOf({ project, id }: RunRef): string {
  return `${project.gitDir}/${id}`;
}

/** Keeps every run of the window up to date. It polls the journals, because file watchers miss events. */
export class RunStore implements vscode.Disposable {
  private readonly indexes = new Map<string, RunIndex>();
  private readonly changes = new vscode.EventEmitter<RunRef>();
  private readonly listChanges = new vscode.EventEmitter<void>();
  private listed: Project[] = [];
  private timer?: NodeJS.Timeout;
  private lookedAt = 0;
  private sweptAt = 0;
  private loadingSince?: number = performance.now();

  /** Fires when a run's state or activity changes, or the run is gone. A live run fires up to ten times a second. */
  readonly onDidChange = this.changes.event;
  /** The listed projects have changed, or their runs have all been read. */
  readonly onDidChangeList = this.listChanges.event;

  /** Reads the run now if it has not been read. The state may be changed in place as the run goes on. */
  get(ref: RunRef): RunState | undefined {
    return this.entry(ref)?.state;
  }

  require(ref: RunRef): RunState {
    const run = this.get(ref);
    if (!run) throw new InputError(`Run ${ref.id} has been discarded, or its journal cannot be read.`);
    return run;
  }

  activity(ref: RunRef): LiveActivity {
    return this.entry(ref)?.activity ?? {};
  }

  /** Catches up with a run without waiting for the next poll, as after acting on it. */
  refresh(ref: RunRef): void {
    const index = this.indexOf(ref.project);
    index.look(false);
    index.read(ref.id);
    this.schedule(0);
  }

  /** Sets the projects whose runs `list` gives. */
  follow(projects: Project[]): void {
    this.listed = projects.filter((one, at) => projects.findIndex(({ gitDir }) => gitDir === one.gitDir) === at);
    for (const gitDir of this.indexes.keys()) {
      if (!projects.some((project) => project.gitDir === gitDir)) this.indexes.delete(gitDir);
    }
    for (const project of this.listed) this.indexOf(project);
    this.loadingSince ??= performance.now();
    this.lookedAt = 0;
    this.listChanges.fire();
    this.schedule(0);
  }

  get loading(): boolean {
    return this.loadingSince !== undefined;
  }

  /** Returns the runs read so far, newest first. */
  list(): ListedRun[] {
    return this.listed
      .flatMap((project) =>
        this.indexOf(project)
          .runs()
          .map(({ id, state, activity, damage }) => ({ id, state, activity, damage, ref: { project, id } })),
      )
      .filter((run) => run.state || run.damage)
      .sort(newestFirst);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.changes.dispose();
    this.listChanges.dispose();
  }

  private entry({ project, id }: RunRef): IndexedRun | undefined {
    return RUN_ID.test(id) ? this.indexOf(project).get(id) : undefined;
  }

  private indexOf(project: Project): RunIndex {
    let index = this.indexes.get(project.gitDir);
    if (!index) {
      index = new RunIndex(project, (id) => this.changes.fire({ project, id }));
      this.indexes.set(project.gitDir, index);
      this.schedule(0);
    }
    return index;
  }

  private schedule(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.poll(), ms);
  }

  private poll(): void {
    const now = performance.now();
    const look = now - this.lookedAt >= LIVE_MS / 2;
    const sweep = look && now - this.sweptAt >= SWEEP_MS;
    if (look) this.lookedAt = now;
    if (sweep) this.sweptAt = now;
    let behind = false;
    for (const index of this.indexes.values()) {
      const warn = (error: unknown): void =>
        log().warn(`The runs of ${index.project.root} cannot be listed: ${messageOf(error)}`);
      try {
        if (look) index.look(sweep);
        if (sweep && vscode.workspace.isTrusted) index.readLandings().catch(warn);
        behind = index.work(now + SLICE_MS) || behind;
      } catch (error) {
        if (sweep) warn(error);
      }
    }
    if (this.loadingSince !== undefined && !behind) {
      log().info(
        `Read ${count(this.list().length, 'run')} in ${Math.round(performance.now() - this.loadingSince)} ms.`,
      );
      this.loadingSince = undefined;
      this.listChanges.fire();
    }
    const busy = [...this.indexes.values()].some((index) => index.busy);
    this.schedule(behind ? 0 : busy ? LIVE_MS : SWEEP_MS / 2);
  }
}

/** An id holds its run's start, to the second. */
function newestFirst(a: ListedRun, b: ListedRun): number {
  const [first, second] = [a.id.slice(0, -5), b.id.slice(0, -5)];
  if (first !== second) return first < second ? 1 : -1;
  return (b.state?.startedAt ?? 0) - (a.state?.startedAt ?? 0);
}
