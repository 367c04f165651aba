import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { pipelineProject } from '../support/pipeline';
import { INSTALLATION, until } from '../support/project';
import { startCluster, startValkey, startWorker, tempFolder } from './cluster';

const projectAt = (url: string, env = {}) => pipelineProject({ T1: {} }, {}, { env: { MUSTER_QUEUE: url, ...env } });

test('a worker of another version is refused by name, and given nothing', async () => {
  const dist = join(tempFolder(), 'dist');
  cpSync(join(INSTALLATION, 'dist'), dist, { recursive: true });
  const code = join(dist, 'cli-work.js');
  writeFileSync(code, readFileSync(code, 'utf8').replaceAll(`"${version}"`, '"9.9.9"'));
  const { p, startPlan } = await startCluster([], { T1: {} });
  const other = await startWorker(p, { cli: join(dist, 'cli.js') });
  const refusal = `The worker ${other.name} is refused: it has Muster 9.9.9`;
  const running = startPlan();
  await until(() => running.output.stderr.includes(refusal), 'the refusal');
  expect((await p.muster('workers')).text).toContain(refusal);
  await startWorker(p);
  expect((await running.ended).code).toBe(0);
  expect(other.output.text).not.toContain('Began');
});

test('a server off loopback that asks for no password is refused, whatever the URL holds', async () => {
  const { url } = await startValkey({ password: '' });
  for (const each of [url, url.replace('//', '//:made-up@')]) {
    const p = await projectAt(each);
    for (const args of [['worker'], ['workers'], ['run', '--plan', 'plan.md', '--workers']]) {
      const { code, text } = await p.muster(...args);
      expect([code, text]).toEqual([2, expect.stringMatching(/has no password.*can run code on the workers/)]);
    }
  }
});

test('a wrong password is not printed, and a worker needs an empty folder', async () => {
  const { url } = await startValkey();
  const wrong = await (await projectAt(url.replace('a-password', 'a-mistake'))).muster('workers');
  expect([wrong.code, wrong.text]).toEqual([2, expect.stringContaining('refuses the password')]);
  expect(wrong.text).not.toContain('a-mistake');
  expect((await (await projectAt(url)).muster('worker')).text).toContain('is not empty');
});

test('a run goes over TLS, to a server whose certificate is trusted and to no other', async () => {
  const { url, ca } = await startValkey({ tls: true });
  const doubting = await (await projectAt(url)).runPlan('--workers');
  expect([doubting.code, doubting.text]).toEqual([2, expect.stringContaining('self-signed certificate')]);

  const env = { NODE_EXTRA_CA_CERTS: ca };
  const p = await projectAt(url, env);
  const worker = await startWorker(p, { env });
  const { code, text } = await p.runPlan('--workers');
  expect([code, p.state().calls[0].worker], text).toEqual([0, worker.name]);
  expect(worker.output.text).not.toContain('unencrypted');
});

test('a worker that lacks the agent fails the run by name, and a resume goes on', async () => {
  const { p } = await startCluster([], { T1: {} });
  const bare = await startWorker(p, { env: { MUSTER_AGENT_COMMAND: 'no-such-agent' } });
  const { code, text } = await p.runPlan();
  expect([code, text]).toEqual([1, expect.stringMatching(`On the worker ${bare.name}: .*no-such-agent`)]);
  await bare.shutDown();
  await startWorker(p);
  expect((await p.muster('resume', p.state().id)).code).toBe(0);
});

test('a worker that is not signed in pauses the run by name', async () => {
  const implementer = (call) => call.fail({ error: 'authentication_failed', status: 401 });
  const { p, workers } = await startCluster([1], { T1: {} }, { implementer });
  const { code, json } = await p.runPlan();
  expect([code, json.reason]).toEqual([3, expect.stringContaining(`On the worker ${workers[0].name}: `)]);
});
