import assert from 'node:assert';
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, readlinkSync, realpathSync, rmSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { digest } from '../../src/core/digest';
import { endProcesses } from '../../src/core/processes/tree';
import { pipelineProject } from '../support/pipeline';
import { CLI, type TestProject, until } from '../support/project';
import { cleanEnv } from '../support/real-claude';
import { valkeyProgram } from '../tools/valkey-program.mjs';

export const HUB = process.env.MUSTER_TEST_HUB;
assert(HUB, 'Run these tests with "npm run test:workers", which gives them a network of their own.');

export const PASSWORD = 'a-password/for the-queue';

const run = (...[command, ...args]: string[]) => execFileSync(command, args, { encoding: 'utf8', stdio: 'pipe' });

export function tempFolder() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster-w-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

function outputOf(child: ChildProcess) {
  const seen = { text: '' };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      seen.text += text;
    });
  }
  return seen;
}

async function end(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL') {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, 'exit');
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, HUB), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A real Valkey, off loopback. With `tls`, its certificate is in the file `ca`. */
export async function startValkey({ password = PASSWORD, tls = false } = {}) {
  const dir = tempFolder();
  const port = await freePort();
  const [ca, key, socket] = ['cert.pem', 'key.pem', 'socket'].map((name) => join(dir, name));
  const subject = ['-subj', '/CN=queue', '-addext', `subjectAltName=IP:${HUB}`];
  if (tls) run('openssl', 'req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', ca, ...subject);
  const args = [
    ...['--bind', HUB, '--dir', dir, '--unixsocket', socket, '--appendonly', 'yes', '--save', ''],
    ...(password ? ['--requirepass', password] : ['--protected-mode', 'no']),
    ...(tls
      ? ['--port', '0', '--tls-port', port, '--tls-cert-file', ca, '--tls-key-file', key, '--tls-auth-clients', 'no']
      : ['--port', port]),
  ].map(String);
  let child: ChildProcess;
  const start = async () => {
    child = spawn(valkeyProgram(), args);
    const output = outputOf(child);
    await until(() => output.text.includes('Ready to accept'), 'Valkey');
  };
  await start();
  onTestFinished(() => end(child));
  const login = password ? ['-a', password, '--no-auth-warning'] : [];
  return {
    url: `redis${tls ? 's' : ''}://${password && `:${encodeURIComponent(password)}@`}${HUB}:${port}`,
    ca,
    start,
    stop: () => end(child, 'SIGTERM'),
    wipe: () => rmSync(join(dir, 'appendonlydir'), { recursive: true }),
    command: (...words: string[]) =>
      run(join(dirname(valkeyProgram()), 'valkey-cli'), '-s', socket, ...login, ...words),
    /** All that was ever written to the server. */
    written: () => readFileSync(join(dir, 'appendonlydir', 'appendonly.aof.1.incr.aof'), 'latin1'),
  };
}

interface WorkerOptions {
  slots?: number;
  env?: Record<string, string>;
  cli?: string;
}

export type TestWorker = Awaited<ReturnType<typeof startWorker>>;

/**
 * A worker in a network namespace of its own, with a cable to the queue. It cannot see the project's files. It has the
 * project's agent, which reaches its model or its script by another way, and so goes on when the cable is cut.
 */
export async function startWorker(
  p: Pick<TestProject, 'env' | 'dir'>,
  { slots = 1, env: extra, cli = CLI }: WorkerOptions = {},
) {
  const dir = tempFolder();
  const [folder, home, socket] = ['folder', 'home', 'agent'].map((name) => join(dir, name));
  for (const each of [folder, home]) mkdirSync(each);
  const { MUSTER_AGENT_COMMAND, MUSTER_QUEUE, ANTHROPIC_BASE_URL: api } = p.env;
  const port = api ? new URL(api).port : /port: (\d+)/.exec(readFileSync(MUSTER_AGENT_COMMAND, 'utf8'))[1];
  const relay = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect({ port: Number(port), host: '127.0.0.1', allowHalfOpen: true, noDelay: true });
    near.on('error', () => far.destroy()).pipe(far);
    far.on('error', () => near.destroy()).pipe(near);
  }).listen(socket);

  const holder = spawn('unshare', ['--net', '--mount', 'sleep', 'infinity']);
  const pid = holder.pid as number;
  await until(() => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n', 'the namespace');
  assert.notEqual(readlinkSync(`/proc/${pid}/ns/net`), readlinkSync('/proc/self/ns/net'));
  const inside = ['nsenter', '--target', `${pid}`, '--net', '--mount'];
  const [cable, address] = [`w${pid}`, `10.${128 + (pid >> 16)}.${(pid >> 8) & 255}.${pid & 255}`];
  run('ip', 'link', 'add', cable, 'type', 'veth', 'peer', 'name', 'eth0', 'netns', `${pid}`);
  const plugIn = () => run('sh', '-ec', `ip link set ${cable} up; ip route replace ${address} dev ${cable}`);
  const wiring = `ip link set lo up; ip address add ${address}/32 dev eth0; ip link set eth0 up; ip route add ${HUB} dev eth0`;
  run(...inside, 'sh', '-ec', `${wiring}; mount -t tmpfs none "$0"`, p.dir);
  plugIn();
  const within = (args: string[], env = process.env) =>
    spawn('nsenter', [...inside.slice(1), 'env', `--chdir=${folder}`, ...args], { env });
  const socat = within(['socat', '-t', '600', `TCP-LISTEN:${port},bind=127.0.0.1,fork,nodelay`, `UNIX:${socket}`]);

  const env = { ...cleanEnv(api ?? '', home), MUSTER_AGENT_COMMAND, MUSTER_QUEUE, ...extra };
  const endAgents = () => endProcesses({ mark: `worker-${digest(folder)}` });
  const worker = {
    folder,
    name: '',
    child: undefined as ChildProcess,
    output: { text: '' },
    async start() {
      worker.child = within([process.execPath, cli, 'worker', '--slots', `${slots}`], env);
      worker.output = outputOf(worker.child);
      await until(() => worker.output.text.includes('Ctrl-C') || worker.child.exitCode !== null, 'the worker');
      worker.name = /The worker (\S+) has/.exec(worker.output.text)?.[1];
      assert(worker.name, worker.output.text);
    },
    /** As when its machine loses power. */
    kill: () => end(worker.child).then(endAgents),
    shutDown: () => end(worker.child, 'SIGINT'),
    freeze: () => worker.child.kill('SIGSTOP'),
    thaw: () => worker.child.kill('SIGCONT'),
    cut: () => run('ip', 'link', 'set', cable, 'down'),
    plugIn,
  };
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.log(worker.output.text);
    await worker.kill();
    await Promise.all([end(socat), end(holder)]);
    relay.close();
  });
  await worker.start();
  return worker;
}

/** A project with `plan.md` and `workers: true`, its queue, and a worker for each entry of `slots`. */
export async function startCluster(
  slots: number[],
  ...[tasks, roles, options = {}]: Parameters<typeof pipelineProject>
) {
  const valkey = await startValkey();
  const [config, env] = [
    { workers: true, ...options.config },
    { MUSTER_QUEUE: valkey.url, ...options.env },
  ];
  const p = await pipelineProject(tasks, roles, { ...options, config, env });
  const workers = await Promise.all(slots.map((each) => startWorker(p, { slots: each })));
  return { p, valkey, workers, startPlan: () => p.start('run', '--plan', 'plan.md', '--yes', '--json') };
}

/** The worker whose folder an agent works in. */
export const workerAt = (workers: TestWorker[], cwd: string) => workers.find(({ folder }) => cwd.startsWith(folder));

/** An agent's script that waits until its process has ended. */
export const untilEnded = ({ signal }: { signal: AbortSignal }) => (signal.aborted ? undefined : once(signal, 'abort'));
