import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/project';
import { DONE, finding, inTurn, objecting, writing } from '../support/roles';
import { startCluster, startWorker, tempFolder, untilEnded, workerAt } from './cluster';

test('a fix whose worker is killed is made on another, from the last commit', async () => {
  let found: string;
  const { p, workers } = await startCluster(
    [1, 1],
    { T1: {} },
    {
      reviewer: () => objecting(finding('It is wrong')),
      fixer: inTurn(
        async (call) => {
          await call.write('T1.txt', 'half done');
          await workerAt(workers, call.cwd).kill();
          return DONE;
        },
        (call) => {
          found = readFileSync(join(call.cwd, 'T1.txt'), 'utf8');
          return writing({ 'T1.txt': 'fixed' })(call);
        },
      ),
    },
  );
  const { code, json, text } = await p.runPlan();
  expect(code, text).toBe(0);
  expect([found, p.shown('T1.txt'), json.tasks[0].fixRounds]).toEqual(['T1\n', 'fixed', 1]);
  const again = p.calls.findLast(({ role }) => role === 'fixer');
  expect([again.resumed, again.prompt]).toEqual([false, expect.stringMatching(/Make T1.*It is wrong/s)]);
  expect(p.cast().filter((call) => call === 'implementer T1')).toHaveLength(1);
});

test('a command whose only worker is killed waits in sight, and is run by the next that comes', async () => {
  const begun = join(tempFolder(), 'begun');
  const check = `test -f ${begun} || { touch ${begun}; sleep 600; }`;
  const { p, workers, startPlan } = await startCluster(
    [1],
    { T1: {} },
    {},
    { config: { check, permissions: 'trust' } },
  );
  const running = startPlan();
  await until(() => existsSync(begun), 'the check');
  await workers[0].kill();
  await until(() => p.state().status === 'waiting', 'the wait');
  expect((await p.muster('status')).text).toContain('No worker is at');
  await startWorker(p);
  const { code, text } = await running.ended;
  expect(code, text).toBe(0);
});

test('a worker that is shut down hands its edits over at once', async () => {
  let found: string;
  const { p, workers } = await startCluster(
    [1, 1],
    { T1: {} },
    {
      implementer: inTurn(
        async (call) => {
          await call.write('T1.txt', 'half done');
          await Promise.race([workerAt(workers, call.cwd).shutDown(), untilEnded(call)]);
          return DONE;
        },
        ({ cwd }) => {
          found = readFileSync(join(cwd, 'T1.txt'), 'utf8');
          return DONE;
        },
      ),
    },
  );
  const { code, text } = await p.runPlan();
  expect([code, found], text).toEqual([0, 'half done']);
  expect(workers.map(({ child }) => child.exitCode).sort()).toEqual([0, null]);
  expect((await p.muster('workers', '--json')).json.workers).toHaveLength(1);
});
