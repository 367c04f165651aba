import { LONGEST_TIMER_MS } from '../processes/child';
import type { AgentRequest } from './driver';

type Limits = Pick<AgentRequest, 'agentMs' | 'idleMs'>;

/** Limits a call's total time and its silence. Both limits are paused while a person is being asked. */
export class TimeLimits {
  private began = performance.now();
  private lastOutputAt = this.began;
  private questions = 0;
  private pausedAt = 0;
  private stopped = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly limits: Limits,
    private readonly toolOpen: () => boolean,
    private readonly reached: (message: string) => void,
  ) {
    this.schedule();
  }

  resetIdle(): void {
    this.lastOutputAt = performance.now();
  }

  async pausedFor<T>(question: () => Promise<T>): Promise<T> {
    if (this.questions++ === 0) this.pausedAt = performance.now();
    clearTimeout(this.timer);
    try {
      return await question();
    } finally {
      if (--this.questions === 0) {
        this.began += performance.now() - this.pausedAt;
        this.resetIdle();
        this.schedule();
      }
    }
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.stopped) return;
    const due = Math.min(this.began + this.limits.agentMs, this.lastOutputAt + this.limits.idleMs);
    const wait = Math.min(Math.max(due - performance.now(), 1), LONGEST_TIMER_MS);
    // Waiting output is read first, so that a busy runner does not mistake an agent for a silent one.
    this.timer = setTimeout(() => setImmediate(() => this.check()), wait);
  }

  private check(): void {
    if (this.stopped || this.questions > 0) return;
    if (this.toolOpen()) this.resetIdle();
    const { agentMs, idleMs } = this.limits;
    const now = performance.now();
    if (now - this.began >= agentMs)
      this.reached(`The agent was still working after ${minutes(agentMs)} (agentMinutes).`);
    else if (now - this.lastOutputAt >= idleMs)
      this.reached(`The agent was silent for ${minutes(idleMs)} (idleMinutes).`);
    else this.schedule();
  }
}

function minutes(ms: number): string {
  return `${Number((ms / 60_000).toPrecision(3))} min`;
}
