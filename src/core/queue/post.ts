import { createReadStream } from 'node:fs';
import type { Redis } from 'ioredis';
import { KEPT_SECONDS, SILENCE_MS } from './server';

/** A larger value would hold up the renewal of locks, which shares its connection. */
const PIECE_BYTES = 1024 * 1024;

/** Messages go up from the worker to the runner, and down the other way. */
type Way = 'up' | 'down';

/** Holds what a runner and a worker pass to each other for one job: messages in order, and parcels by name. */
export class Post<Sent, Received> {
  private last = '0';

  constructor(
    private readonly redis: Redis,
    private readonly ticket: string,
    private readonly sends: Way,
  ) {}

  /** Messages arrive in the order of these calls. After a broken connection, one may arrive twice. */
  async send(message: Sent): Promise<void> {
    const key = this.key(this.sends);
    await Promise.all([this.redis.xadd(key, '*', 'm', JSON.stringify(message)), this.redis.expire(key, KEPT_SECONDS)]);
  }

  /** Sends nothing if the runner has cleared the post, so that no key is left behind. */
  async sendIfOpen(message: Sent): Promise<void> {
    await this.redis.xadd(this.key(this.sends), 'NOMKSTREAM', '*', 'm', JSON.stringify(message));
  }

  /** Passes on the messages that have come, and waits `ms` for one if there are none. `reader` must have no other user. */
  async receive(reader: Redis, ms: number, take: (message: Received) => void): Promise<void> {
    const key = this.key(this.sends === 'up' ? 'down' : 'up');
    const read = await (ms > 0
      ? reader.xread('BLOCK', ms, 'STREAMS', key, this.last)
      : reader.xread('STREAMS', key, this.last));
    const entries = read?.[0]?.[1] ?? [];
    for (const [id, [, text = '']] of entries) {
      this.last = id;
      take(JSON.parse(text));
    }
    // What is left is then what no runner has seen.
    if (entries.length > 0) this.redis.call('XDEL', [key, ...entries.map(([id]) => id)]).catch(() => {});
  }

  async put(name: string, value: unknown): Promise<void> {
    const bytes = Buffer.from(JSON.stringify(value));
    const length = Math.ceil(bytes.length / PIECE_BYTES);
    const pieces = Array.from({ length }, (_, at) => bytes.subarray(at * PIECE_BYTES, (at + 1) * PIECE_BYTES));
    await this.store(name, pieces);
  }

  putFile(name: string, file: string): Promise<void> {
    return this.store(name, createReadStream(file, { highWaterMark: PIECE_BYTES }));
  }

  /** Returns undefined if the server no longer has it. */
  async get<T>(name: string): Promise<T | undefined> {
    const bytes = await this.getBytes(name);
    return bytes && JSON.parse(bytes.toString());
  }

  async getBytes(name: string): Promise<Buffer | undefined> {
    const key = this.key('parcels');
    const count = await this.redis.hget(key, name);
    const pieces: Buffer[] = [];
    for (let at = 0; at < Number(count); at++) {
      const piece = await this.redis.hgetBuffer(key, `${name}/${at}`);
      if (!piece) return undefined;
      pieces.push(piece);
    }
    return count === null ? undefined : Buffer.concat(pieces);
  }

  /** The runner calls this again and again, so that a worker knows whether to wait for an answer. */
  async listen(): Promise<void> {
    await this.redis.set(this.key('runner'), '', 'PX', SILENCE_MS);
  }

  async hasListener(): Promise<boolean> {
    return (await this.redis.exists(this.key('runner'))) > 0;
  }

  async clear(): Promise<void> {
    await this.redis.unlink(['up', 'down', 'parcels', 'runner'].map((part) => this.key(part)));
  }

  private async store(name: string, pieces: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<void> {
    const key = this.key('parcels');
    let count = 0;
    for await (const piece of pieces) {
      await Promise.all([this.redis.hset(key, `${name}/${count++}`, piece), this.redis.expire(key, KEPT_SECONDS)]);
    }
    await this.redis.hset(key, name, count);
  }

  private key(part: string): string {
    return `muster-post:${this.ticket}:${part}`;
  }
}
