import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Failure } from '../agents/driver';
import type { RunState } from '../journal/state';
import { isBusy } from '../journal/work-time';
import { takeSlot } from '../locks/tickets';
import { isDiskFull } from '../problem';
import { dollars, duration, oneLine } from '../wording';
import type { RunContext } from './context';
import type { Halted } from './halt';

const MINUTE = 60_000;
const FIRST_RETRY_MS = 2000;
/** An outage ends without notice. A usage limit lasts for hours, and each try may count against it. */
const LONGEST_RETRY_MS = { outage: 2 * MINUTE, 'usage-limit': 15 * MINUTE };
const RESET_MARGIN_MS = 1000;

export interface Admission {
  /** The call may spend this much. */
  budgetUsd?: number;
  /** Call this once the agent has shown that the account works. */
  accountWorks(): void;
}

/** Decides when an agent may start: the parallel limits, the run's budget and time, and the account's state. */
export class Gate {
  private readonly limit: LimitFunction;
  /** After a usage limit or an outage, one agent tries the account before the others do. */
  private probing = false;
  /** This counts the waits with no known end since the model last answered. */
  private waits = { count: 0, ms: 0 };
  private workedMs = 0;
  private workingSince?: number = performance.now();

  constructor(private readonly context: Pick<RunContext, 'project' | 'state' | 'journal' | 'halt'>) {
    this.limit = pLimit(context.state.settings.limits.maxParallel);
    context.journal.onEvent(() => this.keepTime());
  }

  admit<T>(call: (admission: Admission) => Promise<T>): Promise<T> {
    const { project, state, halt, journal } = this.context;
    return this.limit(async () => {
      this.checkLimits();
      let probe = await this.waitOutHold();
      const slot = await takeSlot(
        join(project.gitDir, 'muster', 'agents'),
        state.settings.limits.maxAgents,
        halt.signal,
      );
      const hold = state.hold;
      const endProbe = (): void => {
        if (!probe) return;
        probe = this.probing = false;
        if (state.hold === hold) journal.append({ type: 'run.held' });
      };
      const accountWorks = (): void => {
        if (state.hold === hold) this.waits = { count: 0, ms: 0 };
        endProbe();
      };
      try {
        this.checkLimits();
        const { budgetUsd } = state.settings.limits;
        return await call({ budgetUsd: budgetUsd === null ? undefined : budgetUsd - state.costUsd, accountWorks });
      } finally {
        slot.giveBack();
        if (halt.ending) endProbe();
        else accountWorks();
      }
    });
  }

  /** Holds or pauses the run if the account, the service, the budget or the disk failed. Returns false otherwise. */
  absorb({ kind, message, resetsAt }: Failure): boolean {
    const { halt, state } = this.context;
    switch (kind) {
      case 'sign-in':
      case 'billing':
        halt.pause(kind, message);
        return true;
      case 'budget':
        pauseForBudget(this.context);
        return true;
      case 'outage':
        this.hold(kind, message);
        return true;
      case 'usage-limit':
        if (state.settings.limits.waitOutUsageLimit) this.hold(kind, message, resetsAt);
        else {
          const when = resetsAt ? ` It resets at ${new Date(resetsAt).toLocaleString()}.` : '';
          halt.pause(kind, `A usage limit was reached: ${message}${when}`);
        }
        return true;
      default:
        if (!isDiskFull(message)) return false;
        halt.fail(`The disk is full. Make room, then resume. ${message}`, { kind: 'disk-full' });
        return true;
    }
  }

  /** With no time at which it ends, the model is tried again soon, then less and less often, and at last the run pauses. */
  private hold(kind: 'outage' | 'usage-limit', message: string, resetsAt = 0): void {
    const { state, journal, halt } = this.context;
    const now = Date.now();
    let until = resetsAt + RESET_MARGIN_MS;
    if (resetsAt <= now) {
      // Agents that work side by side all meet the same outage.
      if (state.hold && state.hold.until > now) return;
      const { waitMinutes } = state.settings.limits;
      const left = waitMinutes * MINUTE - this.waits.ms;
      if (left <= 0) {
        halt.pause(
          kind,
          `The model has not answered through ${duration(this.waits.ms)} of waiting (waitMinutes). Resume to try again. ${message}`,
        );
        return;
      }
      const wait = Math.ceil(Math.min(FIRST_RETRY_MS * 2 ** this.waits.count++, LONGEST_RETRY_MS[kind], left));
      this.waits.ms += wait;
      until = now + wait;
    }
    journal.append({
      type: 'run.held',
      hold: { kind, until, cause: kind === 'outage' ? oneLine(message, 120) : undefined },
    });
  }

  /** Says whether this agent is the one to try the account. */
  private async waitOutHold(): Promise<boolean> {
    const { state, halt } = this.context;
    while (state.hold && state.hold.kind !== 'schedule') {
      const waits = state.hold.kind === 'outage' || state.settings.limits.waitOutUsageLimit;
      const over = Date.now() >= state.hold.until || !waits;
      if (over && !this.probing) {
        this.probing = true;
        return true;
      }
      await halt.sleepUntil(over ? Date.now() + 100 : state.hold.until);
    }
    return false;
  }

  private checkLimits(): void {
    const { state, halt } = this.context;
    const { runMinutes } = state.settings.limits;
    halt.check();
    checkBudget(this.context);
    this.keepTime();
    // A scheduler's time limit is for each of its tasks.
    if (runMinutes !== null && !state.spec.taskSkill && this.workedMs >= runMinutes * MINUTE) {
      throw halt.pause(
        'time',
        `The time limit was reached (runMinutes: ${runMinutes}). Resume to give it as long again.`,
      );
    }
  }

  /** Time in which the run only waits, for a person or the model, does not count. */
  private keepTime(): void {
    const now = performance.now();
    if (this.workingSince !== undefined) this.workedMs += now - this.workingSince;
    this.workingSince = isBusy(this.context.state) ? now : undefined;
  }
}

export function checkBudget(context: Pick<RunContext, 'state' | 'halt'>): void {
  const { costUsd, settings } = context.state;
  if (settings.limits.budgetUsd !== null && costUsd >= settings.limits.budgetUsd) throw pauseForBudget(context);
}

export function pauseForBudget({ state, halt }: Pick<RunContext, 'state' | 'halt'>): Halted {
  return halt.pause('budget', budgetReason(state));
}

export function budgetReason({ costUsd, settings }: RunState): string {
  const spent = `${dollars(costUsd)} of ${dollars(settings.limits.budgetUsd ?? 0)} is spent`;
  return `The budget was reached (budgetUsd): ${spent}. Resume with a higher one.`;
}
