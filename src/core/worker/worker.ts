import { once, setMaxListeners } from 'node:events';
import type { Job, Worker } from 'bullmq';
import pLimit from 'p-limit';
import { digest } from '../digest';
import { within } from '../processes/child';
import { endProcesses } from '../processes/tree';
import type { QueueAddress } from '../queue/address';
import { announce, type Presence, withdraw } from '../queue/roster';
import { BEAT_MS, type Label, QueueServer, VERSION } from '../queue/server';
import type { WorkerFolder } from './folder';
import { Line } from './line';
import type { Machine } from './site';
import { Workshop } from './workshop';

/** At a shutdown, agents have this long to end and to send back their edits. */
const SHUTDOWN_MS = 15_000;

export interface Shift {
  address: QueueAddress;
  folder: WorkerFolder;
  machine: Machine;
  /** The worker runs this many agents at once, and as many commands. */
  slots: number;
  stop: AbortSignal;
  say(text: string): void;
}

/** Takes orders from the queue until `stop` fires. */
export async function work({ address, folder, machine, slots, stop, say }: Shift): Promise<void> {
  const { name, dir } = folder;
  const mark = `worker-${digest(dir)}`;
  // The agents of a worker that was killed may still be at work here.
  await endProcesses({ mark });
  setMaxListeners(0, stop);
  const server = await QueueServer.open(address);
  const workshop = new Workshop(dir, machine, mark);
  const doing = new Set<Presence['doing'][0]>();
  const beat = (): void => {
    if (stop.aborted || server.redis.status !== 'ready') return;
    const presence = { name, version: VERSION, slots, sandbox: machine.tools !== undefined, doing: [...doing] };
    announce(server.redis, presence).catch(() => {});
  };

  const serve = async ({ id = '', data }: Job<Label>, lockLost?: AbortSignal): Promise<unknown> => {
    const line = new Line(server, id, lockLost ? [stop, lockLost] : [stop]);
    const entry = { ...data, since: Date.now() };
    doing.add(entry);
    beat();
    say(`Began ${data.title}, for run ${data.run}`);
    const receipt = await workshop.serve(id, line);
    const outcome = receipt.error ? 'Failed' : receipt.done && !line.stopped.aborted ? 'Ended' : 'Gave up';
    say(`${outcome} ${data.title}, for run ${data.run}${receipt.error ? `: ${receipt.error}` : ''}`);
    line.close();
    doing.delete(entry);
    beat();
    return receipt;
  };

  // Conversations come through the worker's own queue, and take their slots from the shared one.
  const agents = pLimit(slots);
  let continuing = 0;
  const shared = server.consume('agents', undefined, (job, _, lost) => agents(() => serve(job, lost)), slots);
  const goOn = async (job: Job<Label>, _?: string, lost?: AbortSignal): Promise<unknown> => {
    shared.concurrency = Math.max(1, slots - ++continuing);
    return agents(() => serve(job, lost)).finally(() => {
      shared.concurrency = Math.max(1, slots - --continuing);
    });
  };
  const consumers: Worker<Label>[] = [
    shared,
    server.consume('agents', name, goOn, slots),
    server.consume('commands', undefined, (job, _, lost) => serve(job, lost), slots),
  ];
  for (const consumer of consumers) {
    consumer.on('lockRenewalFailed', (ids) => {
      for (const id of ids) consumer.cancelJob(id);
    });
    consumer.on('completed', ({ id = '' }) => Line.announceEnd(server, id));
  }

  let isAway = false;
  server.redis.on('reconnecting', () => {
    if (!isAway) say(`Waiting for the queue at ${address.shown}`);
    isAway = true;
  });
  server.redis.on('ready', () => {
    if (isAway) say('The queue is back');
    isAway = false;
    beat();
  });
  const beating = setInterval(beat, BEAT_MS);
  beat();

  if (!stop.aborted) await once(stop, 'abort');
  clearInterval(beating);
  const closing = [withdraw(server.redis, name), ...consumers.map((consumer) => consumer.close())];
  await within(isAway ? 0 : SHUTDOWN_MS, Promise.allSettled(closing));
  await workshop.close();
  await endProcesses({ mark });
  server.close();
}
