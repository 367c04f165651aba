import { type FSWatcher, watch } from 'node:fs';
import { RunWatcher } from '../core/journal/runs';
import type { RunState } from '../core/journal/state';
import { InputError } from '../core/problem';
import type { Project } from '../core/project';

const TICK_MS = 100;
/** Watchers miss events, and a runner's death makes none. */
const POLL_MS = 500;

/** Keeps a run's state current for a loop that shows it. */
export class RunFeed {
  readonly watcher: RunWatcher;
  private readonly id: string;
  private readonly journal?: FSWatcher;
  private readAt = 0;
  private wake?: () => void;

  constructor(project: Project, id: string) {
    this.id = id;
    this.watcher = new RunWatcher(project, id);
    const changed = (): void => {
      this.readAt = 0;
      this.wake?.();
    };
    try {
      this.journal = watch(this.watcher.paths.journal, { persistent: false }, changed).on('error', changed);
    } catch {
      // The system may have no watches left. Polling alone is only slower.
    }
  }

  current(): RunState {
    if (Math.abs(Date.now() - this.readAt) >= POLL_MS) {
      this.readAt = Date.now();
      this.watcher.refresh();
    }
    if (!this.watcher.state) throw new InputError(`Run ${this.id} never started.`);
    return this.watcher.state;
  }

  /** Settles when the journal grows, or after a tick. */
  pause(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.readAt === 0 ? 0 : TICK_MS);
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  close(): void {
    this.journal?.close();
  }
}
