import { statSync } from 'node:fs';
import { runsDir } from '../core/journal/paths';
import { type LiveActivity, RunWatcher, runIds } from '../core/journal/runs';
import { isLive, type RunState } from '../core/journal/state';
import { messageOf } from '../core/problem';
import type { Project } from '../core/project';
import { Landings } from './landings';

/** Any run can be resumed from elsewhere. Each sweep reads this many of the newest, and as many others in turn. */
const SWEEP = 40;
const SLICE_BYTES = 256 * 1024;

export interface IndexedRun {
  id: string;
  /** This is unset until the journal has a first line. */
  state?: RunState;
  activity: LiveActivity;
  /** This says why the journal cannot be read. */
  damage?: string;
}

interface Entry extends IndexedRun {
  watcher: RunWatcher;
}

/** Reads the runs of one repository a few at a time, so that no call takes long however many there are. */
export class RunIndex {
  private readonly entries = new Map<string, Entry>();
  /** These have begun on a journal that is not yet read to its end. */
  private readonly begun = new Map<string, RunWatcher>();
  private readonly live = new Set<string>();
  private readonly due = new Set<string>();
  private readonly landings: Landings;
  private ids: string[] = [];
  private listedAt?: number;
  private turn = 0;

  constructor(
    readonly project: Project,
    private readonly changed: (id: string) => void,
  ) {
    this.landings = new Landings(project);
  }

  get busy(): boolean {
    return this.live.size > 0;
  }

  /** Returns the runs read so far, newest first. */
  runs(): IndexedRun[] {
    return this.ids.flatMap((id) => this.entries.get(id) ?? []);
  }

  get(id: string): IndexedRun {
    return this.entries.get(id) ?? this.take(id).entry;
  }

  /** Queues the live runs and the new ones, and with `sweep` some that have no runner. */
  look(sweep: boolean): void {
    const modified = statSync(runsDir(this.project), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    // Some file systems keep times to the second, so a recent time may hide a later change.
    if (modified !== this.listedAt || (sweep && Date.now() - modified < 5000)) this.list();
    this.listedAt = modified;
    for (const id of this.live) this.read(id);
    if (!sweep) return;
    this.turn = this.turn + SWEEP < this.ids.length ? this.turn + SWEEP : 0;
    for (const id of [...this.ids.slice(0, SWEEP), ...this.ids.slice(this.turn, this.turn + SWEEP)]) this.due.add(id);
  }

  /** Reads queued runs until `deadline`, a `performance.now()` time. Returns whether any are left. */
  work(deadline: number): boolean {
    for (const id of this.due) {
      while (this.readsOn(id)) if (performance.now() >= deadline) return true;
      this.read(id);
      if (performance.now() >= deadline) break;
    }
    return this.due.size > 0;
  }

  /** Reads one more slice of a journal that is new to the index, and says whether there is more. */
  private readsOn(id: string): boolean {
    if (this.entries.has(id)) return false;
    const watcher = this.begun.get(id) ?? new RunWatcher(this.project, id);
    this.begun.set(id, watcher);
    return watcher.readAhead(SLICE_BYTES);
  }

  read(id: string): void {
    if (this.take(id).changed) this.changed(id);
  }

  /** Asks git which runs have landed, since the person can make or undo a landing without Muster. */
  async readLandings(): Promise<void> {
    const runs = [...this.entries.values()].flatMap(({ watcher }) => (watcher.state?.head ? watcher.state : []));
    for (const id of await this.landings.read(runs)) {
      if (!this.entries.has(id)) continue;
      this.take(id);
      this.changed(id);
    }
  }

  private list(): void {
    this.ids = runIds(this.project);
    const present = new Set(this.ids);
    for (const id of this.ids) if (!this.entries.has(id)) this.due.add(id);
    for (const id of [...this.entries.keys()].filter((known) => !present.has(known))) {
      for (const collection of [this.entries, this.live, this.due]) collection.delete(id);
      this.changed(id);
    }
  }

  private take(id: string): { entry: Entry; changed: boolean } {
    const entry = this.entries.get(id) ?? {
      id,
      watcher: this.begun.get(id) ?? new RunWatcher(this.project, id),
      activity: {},
    };
    this.begun.delete(id);
    this.entries.set(id, entry);
    this.due.delete(id);
    let changed: boolean;
    try {
      changed = entry.watcher.refresh() || entry.damage !== undefined;
      const activity = entry.watcher.activity();
      changed ||= JSON.stringify(activity) !== JSON.stringify(entry.activity);
      const { state } = entry.watcher;
      Object.assign(entry, { state: state && this.landings.correct(state), activity, damage: undefined });
    } catch (error) {
      changed = entry.damage !== messageOf(error);
      // A fresh watcher notices when the person has repaired the file.
      const watcher = new RunWatcher(this.project, id);
      Object.assign(entry, { watcher, state: undefined, activity: {}, damage: messageOf(error) });
    }
    if (entry.state && isLive(entry.state)) this.live.add(id);
    else this.live.delete(id);
    return { entry, changed };
  }
}
