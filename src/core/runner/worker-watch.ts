import { within } from '../processes/child';
import { readRoster, refusalOf } from '../queue/roster';
import type { QueueServer } from '../queue/server';
import type { RunContext } from './context';

const LOOK_MS = 1000;
const ANSWER_MS = 4000;

/** Shows a run as waiting while it needs the queue, and the server or every worker is away. */
export class WorkerWatch {
  private needs = 0;
  private looking = false;
  private closed = false;
  private readonly refused = new Set<string>();
  private readonly timer = setInterval(() => this.look(), LOOK_MS);

  constructor(
    private readonly context: Pick<RunContext, 'state' | 'journal' | 'halt' | 'logs'>,
    private readonly server: QueueServer,
  ) {}

  during<T>(need: Promise<T>): Promise<T> {
    this.needs++;
    return need.finally(() => this.needs--);
  }

  async isThere(worker: string): Promise<boolean> {
    return (await readRoster(this.server.redis)).some((each) => each.name === worker && !refusalOf(each));
  }

  close(): void {
    this.closed = true;
    clearInterval(this.timer);
  }

  private async look(): Promise<void> {
    if (this.looking) return;
    this.looking = true;
    const { state, journal, halt, logs } = this.context;
    try {
      const reason = this.needs > 0 ? await this.whyWaiting() : undefined;
      if (this.closed || reason === state.awaitsWorkers) return;
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'workers.awaited', reason }] });
      if (reason) logs.note('Waiting', reason);
    } catch (error) {
      halt.failOn(error);
    } finally {
      this.looking = false;
    }
  }

  private async whyWaiting(): Promise<string | undefined> {
    const { server, refused, context } = this;
    const reading = readRoster(server.redis).catch(() => undefined);
    const roster = (await within(ANSWER_MS, reading)) ? await reading : undefined;
    if (!roster) return `${server.away}; the run goes on when it is back`;
    const refusals = roster.flatMap((worker) => refusalOf(worker) ?? []);
    if (refusals.length === roster.length) {
      return [`No worker is at ${server.address.shown}. Start one with "muster worker"`, ...refusals].join('. ');
    }
    for (const refusal of refusals.filter((each) => !refused.has(each))) {
      refused.add(refusal);
      context.logs.note('Workers', refusal);
    }
    return undefined;
  }
}
