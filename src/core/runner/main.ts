import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { findSecrets } from '../find-secrets';
import { runPaths } from '../journal/paths';
import { holderOf } from '../locks/lock';
import { redact } from '../secrets';
import type { Session } from './context';
import { hostRun } from './host-run';

// Whoever starts a runner takes the run's lock in its name, then sends the session and closes its input.

async function main(): Promise<void> {
  const handed = await text(process.stdin);
  if (handed === '') return;
  const session: Session = JSON.parse(handed);
  const paths = runPaths(session.project, session.id);
  if (holderOf(paths.owner)?.pid !== process.pid) return;

  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort());
  process.on('SIGHUP', () => {});
  // The journal is whole whenever this happens, so the run reads as interrupted and can be resumed.
  process.on('uncaughtException', (error) => {
    try {
      appendFileSync(join(paths.dir, 'crash.log'), redact(`${error.stack}\n`, findSecrets(process.env)));
    } finally {
      process.exit(1);
    }
  });
  await hostRun(session, stop.signal);
}

void main().then(() => process.exit(0));
