import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { SILENCE_MS } from '../../src/core/queue/server';
import { gate, until } from '../support/project';
import { DONE, GOOD_ROLES, inTurn } from '../support/roles';
import { PASSWORD, startCluster, startWorker, untilEnded } from './cluster';

/** An implementer that waits for its task's gate. */
function held(...tasks: string[]) {
  const gates = Object.fromEntries(tasks.map((id) => [id, gate()]));
  const implementer = (call) => gates[call.subject].opened.then(() => GOOD_ROLES.implementer(call));
  return { gates, roles: { implementer } };
}

test('a runner that dies finds what was finished and what goes on, and pays for neither again', async () => {
  const { gates, roles } = held('T1', 'T2');
  const { p, workers } = await startCluster([2], { T1: {}, T2: {} }, roles);
  const { id } = (await p.runPlan('--detach')).json;
  await until(() => p.state().calls.length === 2, 'both calls');
  await p.kill();
  gates.T1.open();
  await until(() => workers[0].output.text.includes('Ended T1 implementer'), 'the result');

  const resumed = p.start('resume', id, '--json');
  await until(() => p.cast().includes('reviewer T1'), 'the resume');
  gates.T2.open();
  const { code, json, text } = await resumed.ended;
  expect(code, text).toBe(0);
  expect(p.cast().sort()).toEqual(['final-reviewer', 'implementer T1', 'implementer T2', 'reviewer T1', 'reviewer T2']);
  expect([json.costUsd, p.shown('T1.txt'), p.shown('T2.txt')]).toEqual([0.05, 'T1', 'T2']);
});

test.each([
  ['stop', 'half done'],
  ['resume --no-workers', 'T1'],
])('the agents of a dead runner end at %s', async (command, kept) => {
  const first = (call) =>
    call
      .write('T1.txt', 'half done')
      .then(() => untilEnded(call))
      .then(() => DONE);
  const second = (call) => (call.resumed ? DONE : GOOD_ROLES.implementer(call));
  const { p } = await startCluster([1], { T1: {} }, { implementer: inTurn(first, second) });
  await p.runPlan('--detach');
  await until(async () => (await p.muster('logs')).text.includes('[Write]'), 'the edit');
  await p.kill();
  await p.muster(...command.split(' '));
  await until(() => p.calls[0].signal.aborted, 'the agent to end');
  if (command === 'stop') await p.muster('resume');
  expect([p.state().status, p.shown('T1.txt')]).toEqual(['done', kept]);
});

test('a server that restarts is a wait in sight, and the call that ends meanwhile counts', async () => {
  const { gates, roles } = held('T1');
  const { p, valkey, workers, startPlan } = await startCluster([1], { T1: {} }, roles);
  const running = startPlan();
  await until(() => p.calls.length === 1 && p.state().calls.length === 1, 'the call');
  await valkey.stop();
  gates.T1.open();
  await until(() => p.state().status === 'waiting' && p.calls[0].finished, 'the wait');
  const status = await p.muster('status');
  await valkey.start();
  const { code, text } = await running.ended;
  expect(code, text).toBe(0);
  expect(status.text).toMatch(/The queue at [\d.:]+ cannot be reached/);
  expect(p.cast()).toEqual(['implementer T1', 'reviewer T1']);
  expect(workers[0].output.text).toMatch(/Waiting for the queue.*The queue is back/s);
  expect(text + status.text + workers[0].output.text).not.toMatch(new RegExp(PASSWORD.slice(0, 10)));
});

test('a server that is away for longer than a lock lasts costs the call that was under way', async () => {
  const { gates, roles } = held('T1');
  const { p, valkey, startPlan } = await startCluster([1], { T1: {} }, roles);
  const running = startPlan();
  await until(() => p.calls.length === 1 && p.state().calls.length === 1, 'the call');
  await valkey.stop();
  await sleep(SILENCE_MS);
  await valkey.start();
  await until(() => p.calls.length === 2, 'the call to be made again');
  gates.T1.open();
  const { code, text } = await running.ended;
  expect([code, p.shown('T1.txt'), p.calls[0].signal.aborted], text).toEqual([0, 'T1', true]);
});

test('a server that comes back empty costs the call that was under way', async () => {
  const { gates, roles } = held('T1');
  const { p, valkey, startPlan } = await startCluster([1], { T1: {} }, roles);
  const running = startPlan();
  await until(() => p.calls.length === 1 && p.state().calls.length === 1, 'the call');
  await valkey.stop();
  valkey.wipe();
  await valkey.start();
  await until(() => p.calls.length === 2, 'the call to be made again');
  gates.T1.open();
  const { code, text } = await running.ended;
  expect([code, p.shown('T1.txt')], text).toEqual([0, 'T1']);
});

test('with no worker a run waits in sight, can be stopped, and goes on once one comes', async () => {
  const { p, startPlan } = await startCluster([], { T1: {} });
  expect((await p.muster('workers')).text).toContain('No worker is there');
  const running = startPlan();
  await until(() => running.output.stderr.includes('Start one with "muster worker"'), 'the wait');
  expect((await p.muster('status', '--json')).json.status).toBe('waiting');
  await p.muster('stop', p.state().id);
  expect((await running.ended).json.status).toBe('stopped');

  const resumed = p.start('resume', p.state().id);
  await until(() => p.state().status === 'waiting', 'the wait');
  await startWorker(p);
  const { code, text } = await resumed.ended;
  expect([code, p.cast().length], text).toEqual([0, 2]);
  expect(text).not.toContain('was lost');
});

test('a run can be stopped while the server is away', async () => {
  const { gates, roles } = held('T1');
  const { p, valkey, startPlan } = await startCluster([1], { T1: {} }, roles);
  const running = startPlan();
  await until(() => p.calls.length === 1 && p.state().calls.length === 1, 'the call');
  await valkey.stop();
  await p.muster('stop', p.state().id);
  expect((await running.ended).json.status).toBe('stopped');
  await valkey.start();
  gates.T1.open();
  const { code, text } = await p.muster('resume', p.state().id);
  expect([code, p.shown('T1.txt')], text).toEqual([0, 'T1']);
});
