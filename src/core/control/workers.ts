import { InputError } from '../problem';
import { queueAddress } from '../queue/address';
import { type Presence, readRoster, refusalOf } from '../queue/roster';
import { withServer } from '../queue/server';
import type { Settings } from '../settings/settings';

export const NO_WORKER = 'No worker is there. Start one with "muster worker", in an empty folder.';

export interface ListedWorker extends Presence {
  /** This says why the worker is given no work. */
  refused?: string;
}

export async function listWorkers(env: NodeJS.ProcessEnv): Promise<ListedWorker[]> {
  const roster = await withServer(queueAddress(env), readRoster);
  return roster.map((worker) => ({ ...worker, refused: refusalOf(worker) }));
}

/** Throws an `InputError` if the run is for workers and their queue cannot be used. */
export async function requireQueue({ workers }: Settings, env: NodeJS.ProcessEnv): Promise<void> {
  if (!workers) return;
  try {
    await withServer(queueAddress(env), async () => {});
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${error.message} With --no-workers, the run works on this machine.`);
  }
}
