import { InputError } from '../problem';
import { QUEUE_VARIABLE } from '../processes/environment';

const EXAMPLE = 'redis://:PASSWORD@HOST:6379, or rediss:// for TLS';
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1)$/;

export const OPEN_DOOR = 'Whoever can write to the queue can run code on the workers';

export interface QueueAddress {
  host: string;
  port: number;
  db: number;
  tls: boolean;
  username?: string;
  password?: string;
  isLoopback: boolean;
  /** This names the server in messages, and holds no password. */
  shown: string;
}

/** Throws an `InputError` that never quotes the URL, since a mistyped one may hold the password anywhere. */
export function queueAddress(env: NodeJS.ProcessEnv): QueueAddress {
  const text = env[QUEUE_VARIABLE]?.trim();
  if (!text) throw new InputError(`Workers need a Valkey or Redis server. Set ${QUEUE_VARIABLE} to ${EXAMPLE}.`);
  const address = parse(text);
  if (!address) {
    throw new InputError(
      `${QUEUE_VARIABLE} is not a URL like ${EXAMPLE}. In a password, write any of / ? # % as %2F %3F %23 %25.`,
    );
  }
  if (!address.isLoopback && !address.password) throw lacksPassword(address);
  return address;
}

export function lacksPassword({ shown }: QueueAddress): InputError {
  return new InputError(
    `The queue at ${shown} has no password. ${OPEN_DOOR}, so start the server with --requirepass, and set ${QUEUE_VARIABLE} to ${EXAMPLE}.`,
  );
}

function parse(text: string): QueueAddress | undefined {
  try {
    const url = new URL(text);
    const db = /^\/?(\d{0,5})$/.exec(url.pathname)?.[1];
    if (!/^rediss?:$/.test(url.protocol) || !url.hostname || db === undefined || url.search || url.hash)
      return undefined;
    const host = url.hostname.replace(/^\[|\]$/g, '').toLowerCase();
    const port = Number(url.port || 6379);
    return {
      host,
      port,
      db: Number(db),
      tls: url.protocol === 'rediss:',
      username: decodeURIComponent(url.username) || undefined,
      password: decodeURIComponent(url.password) || undefined,
      isLoopback: LOOPBACK.test(host),
      shown: `${url.hostname}:${port}`,
    };
  } catch {
    return undefined;
  }
}
