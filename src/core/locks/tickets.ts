import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { namesIn } from '../files';
import { holderText, livingHolder, thisProcess, withLock } from './lock';

// A ticket reserves a slot or a range of ports. It is a file that names a process, and it lapses when that dies.

export interface Ticket {
  name: string;
  giveBack(): void;
}

/** `choose` gets the names of the tickets that are taken, and returns the name of the one to take. */
function take(dir: string, choose: (taken: string[]) => string | undefined): Promise<Ticket | undefined> {
  return withLock(join(dir, 'lock'), () => {
    const tickets = join(dir, 'out');
    mkdirSync(tickets, { recursive: true });
    const taken = namesIn(tickets).filter((name) => {
      if (livingHolder(join(tickets, name))) return true;
      rmSync(join(tickets, name), { force: true });
      return false;
    });
    const name = choose(taken);
    if (name === undefined) return undefined;
    writeFileSync(join(tickets, name), holderText(thisProcess()));
    return { name, giveBack: () => rmSync(join(tickets, name), { force: true }) };
  });
}

let serial = 0;

/** Waits for one of `max` slots that all processes share. */
export async function takeSlot(dir: string, max: number, signal: AbortSignal): Promise<Ticket> {
  for (;;) {
    const ticket = await take(dir, (taken) => (taken.length < max ? `${process.pid}-${serial++}` : undefined));
    if (ticket) return ticket;
    await sleep(100, undefined, { signal });
  }
}

/** These ports lie below those that operating systems hand out by themselves. */
const FIRST_PORT = 20_000;
const RANGES = 1200;
const PORTS_IN_RANGE = 10;
let range = Math.floor(Math.random() * RANGES);

/** Reserves ten ports that no other run of this user has. The ticket's name is the first port. */
export async function takePorts(dir: string): Promise<Ticket> {
  for (let tries = 0; tries < RANGES; tries++) {
    const port = FIRST_PORT + (range++ % RANGES) * PORTS_IN_RANGE;
    if (!(await isFree(port))) continue;
    const ticket = await take(dir, (taken) => (taken.includes(String(port)) ? undefined : String(port)));
    if (ticket) return ticket;
  }
  throw new Error('No free port was found for a worktree.');
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
