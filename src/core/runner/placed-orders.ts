import { join } from 'node:path';
import { namesIn, textOf } from '../files';
import { runPaths } from '../journal/paths';
import type { Project } from '../project';
import { queueAddress } from '../queue/address';
import { Post } from '../queue/post';
import { withServer } from '../queue/server';
import type { Down, Up } from './orders';

/** This holds a file for each call of a run, from before its order is placed until its end is in the journal. */
export function ordersDir(project: Project, run: string): string {
  return join(runPaths(project, run).dir, 'orders');
}

/** Stops the agents that a dead runner has left at work on workers, if their queue can be reached. */
export async function stopOrders(project: Project, run: string, env: NodeJS.ProcessEnv): Promise<void> {
  const dir = ordersDir(project, run);
  const names = namesIn(dir);
  if (names.length === 0) return;
  try {
    await withServer(queueAddress(env), (redis) =>
      Promise.allSettled(
        names.map(async (name) => {
          const { id } = JSON.parse(textOf(join(dir, name)) ?? '');
          await new Post<Down, Up>(redis, id, 'down').send({ type: 'stop' });
        }),
      ),
    );
  } catch {
    // They then end by themselves, within their own limits.
  }
}
