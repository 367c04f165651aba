import { join } from 'node:path';
import { digest } from '../digest';
import { findSecrets } from '../find-secrets';
import { isCommitId } from '../git/commit-id';
import { RUN_ID } from '../journal/paths';
import { messageOf } from '../problem';
import { userEnvironment } from '../processes/environment';
import { MARK_VARIABLE } from '../processes/tree';
import { Halted } from '../runner/halt';
import type { AgentDone, CommandsDone, Order, Receipt } from '../runner/orders';
import { redact } from '../secrets';
import { callAgent } from './agent-order';
import { atBench } from './bench';
import { Clone } from './clone';
import { runCommands } from './command-order';
import { GivenUp, type Line } from './line';
import { type Machine, Site } from './site';

/** A run's launchers stand by for this long after its last order. */
const IDLE_MS = 60_000;

interface OpenSite {
  site: Site;
  users: number;
  closing?: NodeJS.Timeout;
}

/** Does orders in a worker's folder. */
export class Workshop {
  private readonly clones = new Map<string, Clone>();
  private readonly sites = new Map<string, OpenSite>();
  private serial = 0;

  constructor(
    private readonly dir: string,
    private readonly machine: Machine,
    private readonly mark: string,
  ) {}

  /** Never throws, since BullMQ would store the error's text and stack with no key taken out. */
  async serve(ticket: string, line: Line): Promise<Receipt<AgentDone | CommandsDone>> {
    const worker = this.machine.name;
    try {
      const order = await line.post.get<Order>('order');
      if (!order || line.stopped.aborted) return { worker };
      const { run, repository, head, tip, work } = order;
      if (!RUN_ID.test(run.id) || !/^\w[\w.-]*$/.test(repository.name) || ![head, tip].every(isCommitId)) {
        throw new Error('The order is damaged.');
      }
      const clone = this.cloneOf(repository.name);
      await clone.fetch(order, line);
      const preferred = work.kind === 'agent' ? clone.conversations.get(work.opening.resume ?? '') : undefined;
      const done = await this.atSite(clone, order, (site) =>
        atBench<AgentDone | CommandsDone>(site, order, line, { ticket, preferred }, (bench) =>
          work.kind === 'agent'
            ? callAgent(site, bench, { ...order, work }, line, ticket)
            : runCommands(bench, { ...order, work }),
        ),
      );
      return { worker, done };
    } catch (error) {
      if (error instanceof GivenUp || error instanceof Halted || line.stopped.aborted) return { worker };
      return { worker, error: redact(messageOf(error), findSecrets(this.machine.env)) };
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.sites].map(([key, open]) => this.closeSite(key, open)));
  }

  private cloneOf(name: string): Clone {
    const env = { ...userEnvironment(this.machine.env), [MARK_VARIABLE]: `${this.mark}/git` };
    const clone = this.clones.get(name) ?? new Clone(join(this.dir, name), env);
    this.clones.set(name, clone);
    return clone;
  }

  /** A resume may change a run's settings, and the run then gets another site. */
  private async atSite<T>(clone: Clone, order: Order, use: (site: Site) => Promise<T>): Promise<T> {
    const key = digest(JSON.stringify([order.repository.name, order.run.id, order.run.settings]), 16);
    const open = this.sites.get(key) ?? {
      site: new Site(this.machine, clone, order, `${this.mark}/${this.serial++}`),
      users: 0,
    };
    this.sites.set(key, open);
    clearTimeout(open.closing);
    open.users++;
    try {
      await open.site.ready;
      return await use(open.site);
    } catch (error) {
      // Whoever mends the cause, as by adding a file to the checkout, must not meet what was found before.
      if (this.sites.get(key) === open) this.sites.delete(key);
      throw error;
    } finally {
      if (--open.users === 0) {
        const idle = (): unknown => this.closeSite(key, open).then(() => clone.tidy().catch(() => {}));
        open.closing = setTimeout(idle, this.sites.get(key) === open ? IDLE_MS : 0).unref();
      }
    }
  }

  private async closeSite(key: string, open: OpenSite): Promise<void> {
    if (this.sites.get(key) === open) this.sites.delete(key);
    clearTimeout(open.closing);
    await open.site.close().catch(() => {});
  }
}
