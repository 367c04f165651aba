import { isIP } from 'node:net';
import type { Processor, Queue, Worker } from 'bullmq';
import type { Redis, RedisOptions } from 'ioredis';
import { version } from '../../../package.json';
import { codeOf, InputError, messageOf } from '../problem';
import { QUEUE_VARIABLE } from '../processes/environment';
import { oneLine } from '../wording';
import { lacksPassword, type QueueAddress } from './address';

/** Raise this whenever an order, a result or a message changes its shape. */
const PROTOCOL = 1;
export const VERSION = `${version}+${PROTOCOL}`;

/** A worker or a runner that has been silent for this long counts as gone. */
export const SILENCE_MS = 30_000;
export const BEAT_MS = 5000;
/** The server keeps what no runner has collected for this long. */
export const KEPT_SECONDS = 7 * 24 * 3600;

/** An agent's call that stalls goes back to its runner, which must record it. A command is just given to another worker. */
const STALLS = { agents: 0, commands: 5 };
export type Lane = keyof typeof STALLS;

/** This is all that a job holds. The order itself may be large, and is stored beside it. */
export interface Label {
  run: string;
  title: string;
}

type Libraries = typeof import('./libraries');

/** One process's connections to the queue. Commands wait while the server is away, and go on when it is back. */
export class QueueServer {
  readonly redis: Redis;
  /** This says why the last try to connect failed. */
  private trouble = 'it does not answer';
  private readonly queues = new Map<string, Queue<Label>>();
  private readonly workers: Worker<Label>[] = [];
  private readonly connections = new Set<Redis>();

  private constructor(
    readonly address: QueueAddress,
    private readonly libraries: Libraries,
  ) {
    this.redis = this.connect();
    this.redis.on('error', (error) => {
      this.trouble = causeOf(error);
    });
  }

  static async open(address: QueueAddress): Promise<QueueServer> {
    return new QueueServer(address, await import('./libraries'));
  }

  get away(): string {
    return `The queue at ${this.address.shown} cannot be reached (${this.trouble})`;
  }

  /** Opens one more connection, as a blocking read needs. */
  connect(): Redis {
    const redis = new this.libraries.Redis({
      ...optionsFor(this.address),
      maxRetriesPerRequest: null,
      retryStrategy: (tries) => Math.min(tries * 200, 2000),
      // A cut cable closes no socket. No blocking read lasts this long.
      socketTimeout: 3 * BEAT_MS,
    });
    this.connections.add(redis);
    return redis.on('error', () => {});
  }

  disconnect(redis: Redis): void {
    this.connections.delete(redis);
    redis.disconnect();
  }

  /** With `worker`, this is the queue that only that worker takes from. */
  queue(lane: Lane, worker?: string): Queue<Label> {
    const name = queueName(lane, worker);
    let queue = this.queues.get(name);
    if (!queue) {
      const kept = { age: KEPT_SECONDS };
      const defaultJobOptions = { removeOnComplete: kept, removeOnFail: kept };
      queue = new this.libraries.Queue<Label>(name, { ...this.shared(), defaultJobOptions }).on('error', () => {});
      this.queues.set(name, queue);
    }
    return queue;
  }

  /** Without `process` it takes no job, and only finds those that have stalled, which no worker may be left to do. */
  consume(lane: Lane, worker: string | undefined, process?: Processor<Label>, concurrency = 1): Worker<Label> {
    const consumer = new this.libraries.Worker<Label>(queueName(lane, worker), process, {
      ...this.shared(),
      concurrency,
      autorun: process !== undefined,
      lockDuration: SILENCE_MS,
      lockRenewTime: BEAT_MS,
      stalledInterval: BEAT_MS,
      maxStalledCount: STALLS[lane],
      runRetryDelay: 1000,
    }).on('error', () => {});
    if (!process) consumer.startStalledCheckTimer().catch(() => {});
    this.workers.push(consumer);
    return consumer;
  }

  /** This does not wait, since the server may be away. */
  close(): void {
    for (const worker of this.workers) worker.close(true).catch(() => {});
    for (const queue of this.queues.values()) queue.close().catch(() => {});
    for (const redis of this.connections) this.disconnect(redis);
  }

  private shared(): { connection: Redis; prefix: string; skipVersionCheck: boolean } {
    return { connection: this.redis, prefix: 'muster', skipVersionCheck: true };
  }
}

/** The version is in the name, so a worker of another version is never given a job. */
function queueName(lane: Lane, worker?: string): string {
  return [lane, VERSION, worker].filter(Boolean).join('_');
}

function optionsFor({ host, port, db, username, password, tls }: QueueAddress): RedisOptions {
  // Each job opens connections of its own, so their greeting is kept short.
  const brief = { disableClientInfo: true, maintNotifications: 'disabled' } as const;
  const secure = tls ? { servername: isIP(host) ? undefined : host } : undefined;
  return { ...brief, host, port, db, username, password, tls: secure };
}

function causeOf(error: unknown): string {
  // The server's own words about a login are not shown, since they may quote what it was sent.
  if (isLoginError(error)) return 'it refuses the password';
  return oneLine(messageOf(error) || (codeOf(error) ?? 'no reason given'), 200);
}

function isLoginError(error: unknown): boolean {
  return /WRONGPASS|NOAUTH|invalid password|\bAUTH\b/i.test(messageOf(error));
}

/** Connects once for `use`, or throws an `InputError`. It refuses a server off loopback that asks for no password. */
export async function withServer<T>(address: QueueAddress, use: (redis: Redis) => Promise<T>): Promise<T> {
  const { Redis } = await import('./libraries');
  const once = async <R>(options: RedisOptions, action: (redis: Redis) => Promise<R>): Promise<R> => {
    const redis = new Redis({ ...options, lazyConnect: true, retryStrategy: () => null, socketTimeout: 2 * BEAT_MS });
    let cause: unknown;
    redis.on('error', (error) => {
      cause ??= error;
    });
    try {
      await redis.connect();
      await redis.ping();
      if (cause) throw cause;
      return await action(redis);
    } catch (error) {
      throw cause ?? error;
    } finally {
      redis.disconnect();
    }
  };
  const options = optionsFor(address);
  const stranger = { ...options, username: undefined, password: undefined };
  if (!address.isLoopback && (await once(stranger, async () => true).catch(() => false))) throw lacksPassword(address);
  return once(options, use).catch((error) => {
    const wayOn = isLoginError(error) ? 'Correct it in' : 'Start the server, or correct';
    throw new InputError(
      `The queue at ${address.shown} cannot be used (${causeOf(error)}). ${wayOn} ${QUEUE_VARIABLE}.`,
    );
  });
}
