import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessMissing } from '../files';
import { Journal } from '../journal/journal';
import { runPaths } from '../journal/paths';
import { RunWatcher } from '../journal/runs';
import { isLive } from '../journal/state';
import { holderText, tryLock, unlock } from '../locks/lock';
import { InputError } from '../problem';
import { identify, isAlive, type ProcessId } from '../processes/identity';
import { lastingNode } from '../processes/node';
import type { Project } from '../project';
import type { Session } from '../runner/context';
import { drain } from '../runner/inbox';
import type { Host } from './host';
import { refuseInsideRun } from './inside-run';

/** A runner that has written its last line still holds the lock for a moment. */
const HANDOVER_MS = 5000;

/** A process with more memory starts children more slowly, and under heavy output V8 would grow this heap by 30 MB. */
const SMALL_HEAP = '--max-semi-space-size=2';

/** The runner is started before it has a run, so that it loads while the request is checked. */
class IdleRunner {
  private readonly id?: ProcessId;
  private readonly child: ChildProcess;
  private readonly spawned: Promise<unknown>;

  constructor(node: string, project: Project, host: Host) {
    const since = Date.now();
    // The program may be the editor's Electron, which then acts as Node.
    this.child = spawn(node, [SMALL_HEAP, join(host.installation, 'dist', 'runner.js')], {
      cwd: project.gitDir,
      env: { ...host.env, ELECTRON_RUN_AS_NODE: '1' },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      windowsHide: true,
    });
    this.id = this.child.pid === undefined ? undefined : identify(this.child.pid, since);
    this.spawned = once(this.child, 'spawn');
    this.spawned.catch(() => {});
    this.child.stdin?.on('error', () => {});
    this.child.unref();
  }

  /**
   * Takes the run's lock in the runner's name, lets `prepare` write to the journal while the runner still waits, and
   * sets it going. So there is one writer at a time, and the run reads as live from the moment that this returns.
   */
  async take(project: Project, id: string, prepare: () => Omit<Session, 'project' | 'id'>): Promise<void> {
    await this.spawned;
    const runner = this.id;
    if (!runner || !isAlive(runner))
      throw new Error('The runner ended as soon as it was started. Install Muster again.');
    const { owner, runner: named } = await claim(project, id, runner);
    try {
      writeFileSync(named, holderText(runner));
      const session: Session = { ...prepare(), project, id };
      await new Promise((resolve) => this.child.stdin?.end(JSON.stringify(session), () => resolve(undefined)));
    } catch (error) {
      unlock(owner);
      throw error;
    }
  }

  /** A runner that was given nothing ends. One that has a run is left alone. */
  dismiss(): void {
    if (!this.child.stdin?.writableEnded) this.child.stdin?.end();
  }
}

export async function withRunner<T>(project: Project, host: Host, use: (runner: IdleRunner) => Promise<T>): Promise<T> {
  refuseInsideRun(host);
  const runner = new IdleRunner(await lastingNode(host.env), project, host);
  try {
    return await use(runner);
  } finally {
    runner.dismiss();
  }
}

export class AlreadyRunning extends InputError {
  constructor(id: string) {
    super(`Run ${id} is already running.`, [], { kind: 'follow', run: id });
  }
}

async function claim(project: Project, id: string, holder?: ProcessId): Promise<ReturnType<typeof runPaths>> {
  const paths = runPaths(project, id);
  const watcher = new RunWatcher(project, id);
  mkdirSync(paths.dir, { recursive: true });
  for (const deadline = Date.now() + HANDOVER_MS; !tryLock(paths.owner, holder); await sleep(10)) {
    watcher.refresh();
    if ((watcher.state && isLive(watcher.state)) || Date.now() > deadline) throw new AlreadyRunning(id);
  }
  return paths;
}

/** Opens the journal and takes in what was left in the inbox. The caller must hold the run's lock. */
export function withJournal<T>(project: Project, id: string, use: (journal: Journal) => T): T {
  const paths = runPaths(project, id);
  const journal = new Journal(paths.journal);
  if (isLive(journal.state)) journal.afterCrash = true;
  try {
    drain(paths.inbox, journal);
    return use(journal);
  } finally {
    journal.close();
  }
}

/** Holds the lock of a run that has no runner, for as long as `use` takes. */
export async function asOwner<T>(project: Project, id: string, use: () => Promise<T> | T): Promise<T> {
  const { owner } = await claim(project, id);
  try {
    return await use();
  } finally {
    unlessMissing(() => unlock(owner));
  }
}
