import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runScriptedSession, SCRIPTED_VERSION, type ScriptedCall } from '../../src/demo/scripted-session';

export type AgentCall = ScriptedCall & { pid: number; ppid: number };
export type AgentHandler = (call: AgentCall) => Promise<string | object> | string | object;

export interface ScriptedAgent {
  /** An executable that stands in for `claude`. */
  command: string;
  /** In the order in which their prompts arrived. */
  calls: AgentCall[];
  /** Also makes every process of `command` exit. */
  close(): Promise<void>;
}

/**
 * An agent whose process only passes its streams on to this one, so that a handler is an ordinary closure of the test.
 * Like the real CLI, the process outlives its runner for as long as the handler is busy.
 */
export async function startScriptedAgent(handler: AgentHandler): Promise<ScriptedAgent> {
  const calls: AgentCall[] = [];
  const totals = new Map<string, number>();
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, async (socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    const { pid, ppid, ...started } = await readGreeting(socket);
    await runScriptedSession({ input: socket, output: socket, totals, ...started }, (call) => {
      const known = Object.assign(call, { pid, ppid });
      calls.push(known);
      return handler(known);
    });
    socket.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const folder = mkdtempSync(join(tmpdir(), 'muster-agent-'));
  const command = join(folder, 'agent.cjs');
  writeFileSync(command, proxySource((server.address() as AddressInfo).port), { mode: 0o755 });
  return {
    command,
    calls,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

function readGreeting(socket: Socket): Promise<Pick<AgentCall, 'args' | 'env' | 'cwd' | 'pid' | 'ppid'>> {
  return new Promise((resolve) => {
    let bytes = Buffer.alloc(0);
    socket.on('data', function take(chunk) {
      bytes = Buffer.concat([bytes, chunk]);
      const end = bytes.indexOf('\n');
      if (end < 0) return;
      socket.off('data', take).pause();
      socket.unshift(bytes.subarray(end + 1));
      resolve(JSON.parse(bytes.toString('utf8', 0, end)));
    });
  });
}

function proxySource(port: number) {
  return `#!${process.execPath}
const args = process.argv.slice(2);
if (args.includes('--version')) require('node:fs').writeSync(1, '${SCRIPTED_VERSION}\\n');
else {
  const socket = require('node:net').connect({ port: ${port}, host: '127.0.0.1', noDelay: true });
  const { env, pid, ppid } = process;
  socket.write(JSON.stringify({ args, env, cwd: process.cwd(), pid, ppid }) + '\\n');
  process.stdin.pipe(socket).pipe(process.stdout);
  socket.on('end', () => process.stdout.write('', () => process.exit(0)));
  for (const stream of [socket, process.stdin, process.stdout]) stream.on('error', () => process.exit(1));
}
`;
}
