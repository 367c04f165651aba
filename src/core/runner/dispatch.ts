import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { digest } from '../digest';
import { textOf } from '../files';
import { isSecretName } from '../find-secrets';
import type { Git } from '../git/git';
import { withBundle } from '../git/transfer';
import { reportsDir, runsDir } from '../journal/paths';
import { within } from '../processes/child';
import { queueAddress } from '../queue/address';
import { Post } from '../queue/post';
import { type Lane, QueueServer } from '../queue/server';
import { redactAll } from '../secrets';
import type { Settings } from '../settings/settings';
import type { RunContext } from './context';
import { Halted } from './halt';
import type { Down, Folders, Order, Receipt, Repository, Up } from './orders';
import { WorkerWatch } from './worker-watch';

type Context = Pick<RunContext, 'project' | 'state' | 'journal' | 'halt' | 'git' | 'secrets' | 'logs'>;

const LOOK_MS = 1000;
/** After a stop, a worker has this long to send back what its agent has done. */
const LAST_WORDS_MS = 10_000;

/** This names an order's job. With `worker`, only that one may take it. */
export interface Ticket {
  id: string;
  lane: Lane;
  worker?: string;
}

/** The order is for the files of this worktree. */
export interface Source {
  git: Git;
  head: string;
  tip: string;
}

interface Following {
  source: Source;
  /** The worker is told to stop when this fires. */
  stop: AbortSignal;
  /** When this fires, an order that no worker has begun is taken back. */
  recall: AbortSignal;
  onMessage?(message: Up): void;
}

/** Puts a run's orders on the queue, and follows each to its end. */
export class Dispatch {
  readonly watch: WorkerWatch;
  private repository?: Promise<Repository>;
  private readonly checked = new Set<string>();
  private readonly clearing = new Set<Promise<unknown>>();

  private constructor(
    private readonly context: Context,
    private readonly server: QueueServer,
  ) {
    this.watch = new WorkerWatch(context, server);
  }

  static async open(context: Context, env: NodeJS.ProcessEnv): Promise<Dispatch> {
    return new Dispatch(context, await QueueServer.open(queueAddress(env)));
  }

  newTicket(lane: Lane, worker?: string): Ticket {
    return { id: randomUUID(), lane, worker };
  }

  postOf({ id }: Ticket): Post<Down, Up> {
    return new Post(this.server.redis, id, 'down');
  }

  foldersAt(worktree: string): Folders {
    const { project, state } = this.context;
    return { worktree, runs: runsDir(project), reports: reportsDir(project, state) };
  }

  async place(ticket: Ticket, title: string, { git, head, tip }: Source, work: Order['work']): Promise<void> {
    const { state, secrets } = this.context;
    this.repository ??= this.describeRepository();
    // With the plan in each, a run's orders would grow as the square of its tasks.
    const run = { id: state.id, spec: { ...state.spec, plan: undefined }, settings: withoutKeys(state.settings) };
    const order: Order = { run, repository: await this.repository, folders: this.foldersAt(git.dir), head, tip, work };
    const post = this.postOf(ticket);
    await this.reach(async () => {
      await Promise.all([post.put('order', redactAll(order, secrets)), post.listen()]);
      const label = redactAll({ run: state.id, title }, secrets);
      await this.server.queue(ticket.lane, ticket.worker).add(work.kind, label, { jobId: ticket.id });
    });
  }

  /** Waits for something that needs the server, and shows the wait. It gives up soon after `stop`. */
  async reach<T>(action: () => Promise<T>, stop = this.context.halt.stopSignal): Promise<T> {
    const over = new AbortController();
    const givenUp = new Promise<never>((_, reject) => {
      const giveUp = (): unknown =>
        sleep(LAST_WORDS_MS, undefined, { signal: over.signal }).then(
          () => reject(new Halted()),
          () => {},
        );
      if (stop.aborted) giveUp();
      else stop.addEventListener('abort', giveUp, { signal: over.signal });
    });
    return this.watch.during(Promise.race([action(), givenUp])).finally(() => over.abort());
  }

  isFinished({ id, lane, worker }: Ticket): Promise<boolean> {
    return this.reach(async () => (await this.server.queue(lane, worker).getJobState(id)) === 'completed');
  }

  /** Returns undefined if the order was taken back, or was lost with its worker or with the server's data. */
  async follow<Done>(ticket: Ticket, following: Following): Promise<Receipt<Done> | undefined> {
    const { source, stop, recall, onMessage } = following;
    const post = this.postOf(ticket);
    const reader = this.server.connect();
    const over = new AbortController();
    const tellToStop = (): unknown => post.send({ type: 'stop' }).catch(() => {});
    if (stop.aborted) tellToStop();
    else stop.addEventListener('abort', tellToStop, { signal: over.signal });
    this.findStalled(ticket);

    let lookAt = 0;
    let bundling: Promise<unknown> = Promise.resolve();
    let failure: unknown;
    const take = (message: Up): void => {
      if (over.signal.aborted) return;
      if (message.type === 'ended') lookAt = 0;
      else if (message.type === 'note') this.context.logs.note(message.tag, message.detail);
      else if (message.type !== 'want') onMessage?.(message);
      else {
        const { id, had } = message;
        bundling = bundling
          .then(() => withBundle(source.git, source.tip, had, (file) => post.putFile(id, file)))
          .then(() => post.send({ type: 'reply', id, reply: id }))
          .catch((error) => {
            failure = error;
          });
      }
    };
    const untilEnded = async (): Promise<Receipt<Done> | undefined> => {
      for (; !over.signal.aborted; await post.receive(reader, LOOK_MS, take)) {
        if (failure) throw failure;
        if (performance.now() < lookAt) continue;
        lookAt = performance.now() + LOOK_MS / 2;
        const [ended] = await Promise.all([this.endOf<Done>(ticket, recall.aborted), post.listen()]);
        if (!ended) continue;
        await post.receive(reader, 0, take);
        await bundling;
        return ended.receipt;
      }
      return undefined;
    };
    try {
      return await this.reach(untilEnded, stop);
    } catch (error) {
      tellToStop();
      throw error;
    } finally {
      over.abort();
      this.server.disconnect(reader);
    }
  }

  /** Removes all of an order from the server. Call this once its outcome is recorded. */
  forget(ticket: Ticket): void {
    const queue = this.server.queue(ticket.lane, ticket.worker);
    const cleared = Promise.allSettled([queue.remove(ticket.id), this.postOf(ticket).clear()]);
    this.clearing.add(cleared);
    cleared.then(() => this.clearing.delete(cleared));
  }

  async close(): Promise<void> {
    this.watch.close();
    await within(LOOK_MS, Promise.all(this.clearing));
    this.server.close();
  }

  /** Returns undefined while the job goes on. BullMQ takes a result only from the worker that holds the job's lock. */
  private async endOf<Done>(ticket: Ticket, recalled: boolean): Promise<{ receipt?: Receipt<Done> } | undefined> {
    const queue = this.server.queue(ticket.lane, ticket.worker);
    const state = await queue.getJobState(ticket.id);
    if (state === 'active') return undefined;
    const job = await queue.getJob(ticket.id);
    if (!job || state === 'unknown' || state === 'failed') return {};
    if (state === 'completed') return { receipt: job.returnvalue };
    const isOrphan = ticket.worker !== undefined && !(await this.watch.isThere(ticket.worker));
    const isSpent = recalled || isOrphan || job.deferredFailure !== undefined;
    return isSpent && (await queue.remove(ticket.id)) === 1 ? {} : undefined;
  }

  private findStalled({ lane, worker }: Ticket): void {
    const name = `${lane} ${worker}`;
    if (!this.checked.has(name)) this.server.consume(lane, worker);
    this.checked.add(name);
  }

  private async describeRepository(): Promise<Repository> {
    const { git, project, state } = this.context;
    const roots = await git.run(['rev-list', '--max-parents=0', '--first-parent', state.spec.base ?? 'HEAD', '--']);
    const folder = basename(project.root).replace(/^\W+|[^\w.-]+/g, '');
    const shallow = textOf(join(project.gitDir, 'shallow'))?.split('\n').filter(Boolean) ?? [];
    return { name: `${folder.slice(0, 40) || 'project'}-${digest(roots, 6)}`, shallow };
  }
}

/** A worker has its own logins, so an agent's variables that may hold a key stay here. */
function withoutKeys(settings: Settings): Settings {
  const agents = Object.entries(settings.agents).map(([name, agent]) => {
    const harmless = Object.entries(agent.env).filter(([key, value]) => !isSecretName(key) && !value.includes('@'));
    return [name, { ...agent, env: Object.fromEntries(harmless) }];
  });
  return { ...settings, agents: Object.fromEntries(agents) };
}
