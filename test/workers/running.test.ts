import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASKING, gate, until } from '../support/project';
import { CLEAN, DONE, finding, GOOD_ROLES, inTurn, needing, objecting, writing } from '../support/roles';
import { PASSWORD, startCluster, startWorker, untilEnded, workerAt } from './cluster';

test('a plan is built, tested and reviewed on workers, and a conversation stays on its worker', async () => {
  const both = gate();
  const { p, workers, valkey } = await startCluster(
    [1, 1],
    { T1: {}, T2: {}, T3: { depends: 'T1, T2' } },
    {
      implementer: async (call) => {
        if (p.calls.length === 2) both.open();
        await both.opened;
        if (call.subject === 'T3') expect(await call.read('T1.txt')).toContain('fixed');
        return GOOD_ROLES.implementer(call);
      },
      reviewer: ({ subject }) => (subject === 'T1' ? objecting(finding('Wrong')) : CLEAN),
    },
    // Only a worker's namespace has this cable.
    { config: { check: 'grep -q eth0 /proc/net/dev', permissions: 'trust' } },
  );
  const { code, json, text } = await p.runPlan('--land');
  expect(code, text).toBe(0);
  expect(json.tasks.map(({ status }) => status)).toEqual(['done', 'done', 'done']);
  expect(p.git('ls-files', 'T*')).toBe('T1.txt\nT2.txt\nT3.txt');
  expect(new Set(p.calls.map(({ cwd }) => workerAt(workers, cwd)))).toEqual(new Set(workers));
  const [first, fix] = p.calls.filter(({ subject, role }) => subject === 'T1' && /implementer|fixer/.test(role));
  expect([fix.resumed, workerAt(workers, fix.cwd)]).toEqual([true, workerAt(workers, first.cwd)]);
  expect(valkey.command('keys', 'muster-post:*').trim()).toBe('');
});

test('only commits that a worker lacks travel, and its worktrees stay set up from run to run', async () => {
  const large = randomBytes(1_500_000).toString('base64');
  const config = { worktrees: { setup: 'mkdir -p node_modules; echo x >> node_modules/set-ups' }, proof: false };
  const files = { 'large.txt': large, '.gitignore': 'node_modules\n' };
  const seen: string[] = [];
  const implementer = async (call) => {
    seen.push(await call.read('node_modules/set-ups'));
    await call.write('T1.txt', `${seen.length}`);
    return DONE;
  };
  const { p, valkey, workers } = await startCluster([1], { T1: {} }, { implementer }, { config, files });
  expect((await p.runPlan()).code).toBe(0);
  const afterFirst = valkey.written().length;
  expect(afterFirst / 1_500_000).toSatisfy((copies: number) => copies > 1 && copies < 1.5);

  await workers[0].shutDown();
  await workers[0].start();
  p.commit({ 'later.txt': 'x' });
  expect((await p.runPlan()).code).toBe(0);
  expect(valkey.written().length - afterFirst).toBeLessThan(500_000);
  expect(seen).toEqual(['x\n', 'x\n']);
});

test('no key and no copied .env file travels either way, and a worker has its own', async () => {
  const keys = ['key-of-the-runner', 'key-in-the-dotenv', 'key-of-the-worker', 'key-of-an-agent'];
  const seen = [];
  const { p, valkey } = await startCluster(
    [],
    { T1: {} },
    {
      implementer: async (call) => {
        const dotenv = join(call.cwd, '.env');
        seen.push([call.env.HOME_TOKEN, call.env.MUSTER_QUEUE, existsSync(dotenv) && readFileSync(dotenv, 'utf8')]);
        call.say(`I have ${call.env.OWN_TOKEN}`);
        await call.write('T1.txt', `${call.env.OWN_TOKEN}\n`);
        return DONE;
      },
    },
    {
      files: { '.gitignore': '.env\n' },
      config: { worktrees: { copy: ['.env'] }, agents: { other: { command: 'other', env: { API_KEY: keys[3] } } } },
      env: { HOME_TOKEN: keys[0] },
    },
  );
  p.write({ '.env': `API_KEY=${keys[1]}\n` });
  const worker = await startWorker(p, { env: { OWN_TOKEN: keys[2] } });
  const { code, text } = await p.runPlan('--constraints', `Never print ${keys[0]} or ${keys[1]}`);
  expect(code, text).toBe(0);
  expect(p.shown('T1.txt')).toBe('[redacted]');
  for (const key of [...keys, PASSWORD]) expect(valkey.written() + worker.output.text).not.toContain(key);

  const clone = readdirSync(worker.folder).find((name) => name.startsWith('repo-'));
  writeFileSync(join(worker.folder, clone, 'checkout', '.env'), 'A=its own\n');
  expect((await p.runPlan()).code).toBe(0);
  expect(seen).toEqual([
    [undefined, undefined, false],
    [undefined, undefined, 'A=its own\n'],
  ]);
});

test('the runner checks the scope of what comes back, and grants a path that is asked for', async () => {
  const { p } = await startCluster(
    [1],
    { T1: {} },
    {
      implementer: inTurn(writing({ 'T1.txt': 'x' }, needing('list.txt')), async (call) => {
        writeFileSync(join(call.cwd, 'README.md'), 'Written behind the guard’s back.');
        return writing({ 'list.txt': 'x' })(call);
      }),
    },
  );
  const { code, text } = await p.runPlan();
  expect(code, text).toBe(0);
  expect(p.git('diff', '--name-only', 'main', `muster/${p.state().id}`)).toBe('T1.txt\nlist.txt');
});

test('live output, a question, tell, the list of workers and stop work as at home', async () => {
  const heard: unknown[] = [];
  const { p, workers } = await startCluster(
    [2],
    { T1: {} },
    {
      implementer: inTurn(
        async (call) => {
          call.say('I am thinking aloud');
          heard.push(await call.nextMessage(), (await call.shell('touch T1.txt')).allowed);
          await untilEnded(call);
          return DONE;
        },
        ({ resumed, cwd }) => {
          heard.push(resumed, existsSync(join(cwd, 'T1.txt')));
          return DONE;
        },
      ),
    },
    { config: ASKING },
  );
  const { id } = (await p.runPlan('--detach')).json;
  await until(async () => (await p.muster('logs')).text.includes('thinking aloud'), 'live output');
  expect((await p.muster('workers', '--json')).json.workers).toMatchObject([
    { name: workers[0].name, slots: 2, doing: [{ run: id, title: 'T1 implementer' }] },
  ]);
  expect((await p.muster('tell', id, 'T1', 'Use tabs')).code).toBe(0);
  await until(() => p.state().questions.some(({ text }) => text.includes('touch T1.txt')), 'the question');
  expect((await p.muster('answer', id, p.state().questions.at(-1).id, 'once')).code).toBe(0);
  await until(() => heard.length === 2, 'the answer');

  expect((await p.muster('stop', id)).code).toBe(0);
  expect((await p.ended()).status).toBe('stopped');
  expect(p.calls[0].signal.aborted).toBe(true);
  const { code, text } = await p.muster('resume', id);
  expect(code, text).toBe(0);
  expect(heard).toEqual([expect.stringContaining('Use tabs'), true, true, true]);
});

test('attempts are written side by side on workers', async () => {
  const both = gate();
  const implementer = async (call) => {
    if (p.calls.length === 2) both.open();
    await both.opened;
    return writing({ 'T1.txt': call.env.MUSTER_ATTEMPT === '2' ? 'right' : 'wrong' })(call);
  };
  const { p, workers } = await startCluster(
    [1, 1],
    { T1: { verify: 'grep -q right T1.txt' } },
    { implementer, fixer: () => DONE },
  );
  const { code, text } = await p.runPlan('--attempts', '2');
  expect(code, text).toBe(0);
  expect(p.shown('T1.txt')).toBe('right');
  expect(new Set(p.calls.slice(0, 2).map(({ cwd }) => workerAt(workers, cwd)))).toEqual(new Set(workers));
});

test('a slow check runs on a worker while the reviewer reads, and not again for the merge', async () => {
  const checks = () => worker.output.text.split('Ended sleep 3').length - 1;
  const reviewer = () => until(() => checks() === 2, 'the check ahead').then(() => CLEAN);
  const { p, workers } = await startCluster([1], { T1: {} }, { reviewer }, { config: { check: 'sleep 3.5' } });
  const [worker] = workers;
  const { code, text } = await p.runPlan();
  expect([code, checks()], text).toEqual([0, 2]);
});

test('the budget is kept at home, and a run can go on there', async () => {
  const { p, workers } = await startCluster([1], { T1: {}, T2: { depends: 'T1' } });
  expect((await p.runPlan('--budget-usd', '0.015')).json).toMatchObject({ status: 'paused', costUsd: 0.02 });
  const { code, text } = await p.muster('resume', p.state().id, '--no-workers', '--budget-usd', '1');
  expect(code, text).toBe(0);
  expect(p.calls.map(({ cwd }) => !!workerAt(workers, cwd))).toEqual([true, true, false, false, false]);
});
