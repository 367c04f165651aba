import { sessionFor } from '../../core/control/agents';
import { InsideRun } from '../../core/control/inside-run';
import { listWorkers, NO_WORKER } from '../../core/control/workers';
import { userEnvironment } from '../../core/processes/environment';
import { OPEN_DOOR, queueAddress } from '../../core/queue/address';
import { withServer } from '../../core/queue/server';
import { findSandbox } from '../../core/sandbox/tools';
import { count, duration, oneLine, plain } from '../../core/wording';
import { takeFolder } from '../../core/worker/folder';
import { work } from '../../core/worker/worker';
import { EXIT } from '../exit-codes';
import { hostOf } from '../host';
import { table } from '../table';
import type { Terminal } from '../terminal';

export async function worker(terminal: Terminal, _: [], { slots }: { slots: number }): Promise<number> {
  const host = hostOf(terminal);
  const { env } = host;
  if (env.MUSTER_RUN) throw new InsideRun(env.MUSTER_RUN);
  const address = queueAddress(env);
  await withServer(address, async () => {});
  const folder = takeFolder(process.cwd());
  const { name } = folder;
  const sandbox = await findSandbox(host.installation, userEnvironment(env));
  if ('missing' in sandbox) {
    const effect = 'Agents will ask before shell commands, and tests run unconfined.';
    terminal.notify(`No sandbox works here: ${sandbox.missing}. ${effect} ${sandbox.advice}`);
  }
  if (!address.tls && !address.isLoopback) {
    terminal.notify('The password and the code travel unencrypted. Outside a private network, use rediss://.');
  }
  const tools = 'tools' in sandbox ? sandbox.tools : undefined;
  const machine = { name, env, tools, withoutApiKey: sessionFor(host).withoutApiKey };
  const say = (text: string): void => terminal.say(() => [plain(text)]);
  terminal.catchInterrupt();
  for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => terminal.interrupt());
  say(`The worker ${name} has ${count(slots, 'slot')}, and takes work from ${address.shown}. Ctrl-C ends it.`);
  say(`${OPEN_DOOR}.`);
  await work({ address, folder, machine, slots, stop: terminal.interrupted, say });
  folder.release();
  terminal.result({ worker: name }, () => [`The worker ${name} has ended.`]);
  // A connection to a server that is away would keep the process alive.
  process.stdout.write('', () => process.exit(EXIT.done));
  return EXIT.done;
}

export async function workers(terminal: Terminal): Promise<number> {
  const listed = await listWorkers(process.env);
  const json = listed.map(({ doing, ...worker }) => ({
    ...worker,
    doing: doing.map((job) => ({ ...job, since: new Date(job.since).toISOString() })),
  }));
  terminal.result({ workers: json }, (paint) => {
    if (listed.length === 0) return [NO_WORKER];
    return listed.flatMap(({ name, slots, sandbox, doing, refused }) => {
      const notes = [count(slots, 'slot'), !sandbox && 'no sandbox', doing.length === 0 && !refused && 'idle'];
      const rows = doing.map(({ run, title, since }) => [
        oneLine(title, 60),
        oneLine(run),
        duration(Math.max(0, Date.now() - since)),
      ]);
      return [
        `${paint('bold', oneLine(name))}  ${oneLine(notes.filter(Boolean).join(', '))}`,
        ...(refused ? [`  ${paint('red', oneLine(refused, 300))}.`] : table(rows, '  ')),
      ];
    });
  });
  return EXIT.done;
}
