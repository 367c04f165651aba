import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { GitError } from '../git/failure';
import type { Cause, Ending, PauseKind } from '../journal/events';
import { isDiskFull, messageOf } from '../problem';

/** A step throws this when it cannot go on for now. It is not recorded, so the step runs again on resume. */
export class Halted extends Error {}

/** Records why a runner is ending early. After a pause or a fault, working agents finish. A stop ends them. */
export class Halt {
  ending?: Ending;
  private readonly halting = new AbortController();
  private readonly stopping = new AbortController();
  /** Fires on any halt. */
  readonly signal = this.halting.signal;
  readonly stopSignal = this.stopping.signal;

  constructor() {
    setMaxListeners(0, this.signal, this.stopSignal);
  }

  stop(): void {
    this.ending = { status: 'stopped', reason: 'Stopped by a person. Resume to go on.' };
    this.halting.abort();
    this.stopping.abort();
  }

  pause(pause: PauseKind, reason: string): Halted {
    return this.end({ status: 'paused', pause, reason });
  }

  fail(reason: string, cause?: Cause): Halted {
    return this.end({ status: 'failed', reason, cause });
  }

  /** Fails the run for a fault, such as one in git or the disk. */
  failOn(error: unknown): void {
    if (error instanceof Halted) return;
    const message = messageOf(error);
    if (isDiskFull(message)) this.fail(message, { kind: 'disk-full' });
    else this.fail(message, error instanceof GitError ? { kind: 'git' } : undefined);
  }

  check(): void {
    if (this.ending) throw new Halted();
  }

  /** Looks at the clock again and again, since a timer stands still while the machine sleeps. */
  async sleepUntil(time: number): Promise<void> {
    while (Date.now() < time && !this.ending) {
      await sleep(Math.min(time - Date.now(), 30_000), undefined, { signal: this.signal }).catch(() => {});
    }
    this.check();
  }

  private end(ending: Ending): Halted {
    this.ending ??= ending;
    this.halting.abort();
    return new Halted();
  }
}
