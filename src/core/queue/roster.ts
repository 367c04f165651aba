import type { Redis } from 'ioredis';
import { type Label, SILENCE_MS, VERSION } from './server';

// Every version reads these keys and fields, so that it can name a worker of any other.
const NAMES = 'muster-workers';
const keyOf = (name: string): string => `muster-worker:${name}`;

/** A worker says this about itself, for as long as it lives. */
export interface Presence {
  name: string;
  version: string;
  slots: number;
  sandbox: boolean;
  doing: (Label & { since: number })[];
}

export async function announce(redis: Redis, presence: Presence): Promise<void> {
  const { name } = presence;
  await Promise.all([redis.set(keyOf(name), JSON.stringify(presence), 'PX', SILENCE_MS), redis.sadd(NAMES, name)]);
}

export async function withdraw(redis: Redis, name: string): Promise<void> {
  await Promise.all([redis.del(keyOf(name)), redis.srem(NAMES, name)]);
}

export async function readRoster(redis: Redis): Promise<Presence[]> {
  const names = (await redis.smembers(NAMES)).sort();
  const texts = names.length > 0 ? await redis.mget(names.map(keyOf)) : [];
  const gone = names.filter((_, index) => !texts[index]);
  if (gone.length > 0) await redis.srem(NAMES, gone);
  return texts.flatMap((text) => (text ? JSON.parse(text) : []));
}

/** Returns why a worker is given no work, if that is so. */
export function refusalOf({ name, version }: Presence): string | undefined {
  if (version === VERSION) return undefined;
  return `The worker ${name} is refused: it has Muster ${version}, and this is ${VERSION}. Install the same on both`;
}
