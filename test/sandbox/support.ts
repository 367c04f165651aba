import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Route } from '../support/real-claude';
import { bash } from '../support/real-claude';

/** A server on loopback that stands for a registry, a database or a stranger. */
export async function listening(answer: RequestListener = (_, response) => response.end('served\n')) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url ?? '');
    answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { port: (server.address() as AddressInfo).port, requests };
}

/** Connects as a database's client would, with no thought of a proxy. */
export const connectTo = (port: number) =>
  `node -e "require('http').get('http://127.0.0.1:${port}/', (r) => r.pipe(process.stdout)).on('error', (e) => { console.log(e.message); process.exit(1); })"`;

export function plant(dir: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** A model that runs each of the commands, which may be filled in later, and keeps what each printed by its name. */
export function runningAll(
  when: Route['when'],
  commands: Record<string, string | object>,
  last: object = { text: 'Done.' },
) {
  const said: Record<string, string> = {};
  const step: Route['steps'][0] = ({ results }) => {
    const names = Object.keys(commands);
    for (const [index, result] of results.entries()) said[names[index]] = result;
    const next = commands[names[results.length]];
    return typeof next === 'string' ? bash(next) : (next ?? last);
  };
  return { said, route: { when, steps: [step] } };
}
