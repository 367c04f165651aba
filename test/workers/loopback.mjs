// A queue and workers on this machine's loopback, for the benchmark and the editor's test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { valkeyProgram } from '../tools/valkey-program.mjs';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

/** Starts a program in a new folder, and waits until it has printed `ready`. Returns what ends it. */
async function start(cwd, env, ready, command, ...args) {
  mkdirSync(cwd);
  const child = spawn(command, args, { cwd, env });
  const ended = once(child, 'exit');
  let output = '';
  await new Promise((resolve, reject) => {
    const take = (text) => {
      output += text;
      if (output.includes(ready)) resolve();
    };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', take);
    ended.then(() => reject(new Error(output)), reject);
  });
  return () => {
    child.kill();
    return ended;
  };
}

export async function startQueue(dir) {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const flags = ['--bind', '127.0.0.1', '--port', `${port}`, '--appendonly', 'yes'];
  const stop = await start(join(dir, 'queue'), {}, 'Ready to accept', valkeyProgram(), ...flags);
  return { url: `redis://127.0.0.1:${port}`, stop };
}

export function startWorker(folder, slots, env) {
  return start(folder, env, 'Ctrl-C', process.execPath, CLI, 'worker', '--slots', `${slots}`);
}
