import { LONGEST_TIMER_MS } from '../processes/child';
import type { AgentRequest } from './driver';

type Limits = Pick<AgentRequest, 'agentMs' | 'idleMs'>;

/** The two clocks of a call. Both stand still while a person is being asked. */
export class TimeLimits {
  readonly #limits: Limits;
  readonly #toolOpen: () => boolean;
  readonly #reached: (message: string) => void;
  #began = performance.now();
  #heard = this.#began;
  #questions = 0;
  #pausedAt = 0;
  #stopped = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(limits: Limits, toolOpen: () => boolean, reached: (message: string) => void) {
    this.#limits = limits;
    this.#toolOpen = toolOpen;
    this.#reached = reached;
    this.#schedule();
  }

  heard(): void {
    this.#heard = performance.now();
  }

  async pausedFor<T>(question: () => Promise<T>): Promise<T> {
    if (this.#questions++ === 0) this.#pausedAt = performance.now();
    clearTimeout(this.#timer);
    try {
      return await question();
    } finally {
      if (--this.#questions === 0) {
        this.#began += performance.now() - this.#pausedAt;
        this.heard();
        this.#schedule();
      }
    }
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#stopped) return;
    const due = Math.min(this.#began + this.#limits.agentMs, this.#heard + this.#limits.idleMs);
    const wait = Math.min(Math.max(due - performance.now(), 1), LONGEST_TIMER_MS);
    // Output that is already waiting is read first, so that a busy runner does not take an agent for silent.
    this.#timer = setTimeout(() => setImmediate(() => this.#check()), wait);
  }

  #check(): void {
    if (this.#stopped || this.#questions > 0) return;
    if (this.#toolOpen()) this.heard();
    const { agentMs, idleMs } = this.#limits;
    const now = performance.now();
    if (now - this.#began >= agentMs)
      this.#reached(`The agent was still working after ${minutes(agentMs)} (agentMinutes).`);
    else if (now - this.#heard >= idleMs) this.#reached(`The agent was silent for ${minutes(idleMs)} (idleMinutes).`);
    else this.#schedule();
  }
}

function minutes(ms: number): string {
  return `${Number((ms / 60_000).toPrecision(3))} min`;
}
