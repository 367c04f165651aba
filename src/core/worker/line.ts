import { randomUUID } from 'node:crypto';
import { within } from '../processes/child';
import { Post } from '../queue/post';
import { BEAT_MS, type QueueServer } from '../queue/server';
import type { Down, Reply, Request, Up } from '../runner/orders';

/** The order is given up, and its runner may place it again. */
export class GivenUp extends Error {}

/** Connects a worker with the runner of one order, which may die and be followed by another. */
export class Line {
  readonly post: Post<Up, Down>;
  /** This fires when the runner asks for a stop, the job's lock is lost, or the worker shuts down. */
  readonly stopped: AbortSignal;
  private readonly stopping = new AbortController();
  /** A new runner is sent these again. */
  private readonly standing = new Set<Up>();
  private readonly waiting = new Map<string, (reply: Reply) => void>();
  private readonly early: Down[] = [];
  private take = (message: Down): unknown => this.early.push(message);
  private readonly reader: ReturnType<QueueServer['connect']>;

  constructor(
    private readonly server: QueueServer,
    ticket: string,
    ends: AbortSignal[],
  ) {
    this.post = new Post(server.redis, ticket, 'up');
    this.stopped = AbortSignal.any([this.stopping.signal, ...ends]);
    this.send({ type: 'taken' });
    this.reader = server.connect();
    this.listen().catch(() => this.stopping.abort());
  }

  /** Wakes the runner once the job's result is stored, which it would otherwise find a moment later. */
  static announceEnd({ redis }: QueueServer, ticket: string): void {
    new Post<Up, Down>(redis, ticket, 'up').sendIfOpen({ type: 'ended' }).catch(() => {});
  }

  send(message: Up): void {
    if (message.type === 'started') this.standing.add(message);
    this.post.send(message).catch(() => {});
  }

  /** Passes on the runner's other messages, and first those that came before now. */
  onMessage(take: (message: Down) => void): void {
    this.take = take;
    for (const message of this.early.splice(0)) take(message);
  }

  /** Calls `action` at the stop, or now if that is past. */
  onStop(action: () => void): void {
    if (this.stopped.aborted) action();
    else this.stopped.addEventListener('abort', action);
  }

  /** Returns undefined if the request is withdrawn, or no runner is left to answer it. */
  async request<T extends Reply>(request: Request, withdrawn = this.stopped): Promise<T | undefined> {
    const id = randomUUID();
    const message = { ...request, id };
    const reply = new Promise<Reply | undefined>((resolve) => {
      this.waiting.set(id, resolve);
      if (withdrawn.aborted) resolve(undefined);
      withdrawn.addEventListener('abort', () => resolve(undefined));
    });
    this.standing.add(message);
    this.send(message);
    try {
      while (!(await within(BEAT_MS, reply))) {
        if (!(await Promise.race([this.post.hasListener(), reply.then(() => true)]))) return undefined;
      }
      return (await reply) as T | undefined;
    } finally {
      this.standing.delete(message);
      if (this.waiting.delete(id)) this.send({ type: 'withdraw', id });
    }
  }

  close(): void {
    this.server.disconnect(this.reader);
  }

  private async listen(): Promise<void> {
    for (;;) await this.post.receive(this.reader, BEAT_MS, (message) => this.receive(message));
  }

  private receive(message: Down): void {
    if (message.type === 'stop') this.stopping.abort();
    else if (message.type === 'hello') for (const each of this.standing) this.send(each);
    else if (message.type !== 'reply') this.take(message);
    else {
      this.waiting.get(message.id)?.(message.reply);
      this.waiting.delete(message.id);
    }
  }
}
