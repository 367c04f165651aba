import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { startRun } from '../../src/core/control/start';
import { identify } from '../../src/core/processes/identity';
import { TRUSTING } from '../formations/formation';
import { pipelineProject } from '../support/pipeline';
import { ASKING, gate, makeProject, until, WRITING_HOME } from '../support/project';
import { GOOD_ROLES, inTurn } from '../support/roles';

const tasksUpTo = (count, keys = {}) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`T${index + 1}`, keys]));
const trustedPipeline = (tasks, roles, limits = {}) =>
  pipelineProject(tasks, roles, { config: { ...TRUSTING, limits } });
const limited = (resetsAt) => (call) =>
  call.fail({ error: 'rate_limit', status: 429, message: 'Usage limit reached', resetsAt });

describe('the budget', () => {
  test('pauses the run, is counted across restarts, and a higher one lets it go on', async () => {
    const costly = (handler) => (call) => {
      call.spend(1);
      return handler(call);
    };
    const roles = { implementer: costly(GOOD_ROLES.implementer), fixer: costly(GOOD_ROLES.fixer) };
    const p = await trustedPipeline({ T1: { verify: 'false' } }, roles);
    expect((await p.runPlan('--budget-usd', '2')).json).toMatchObject({
      status: 'paused',
      costUsd: 2,
      reason: expect.stringContaining('budget'),
    });
    expect([(await p.muster('resume')).code, p.calls.length]).toEqual([3, 2]);
    const { code, json } = await p.muster('resume', '--budget-usd=5', '--json');
    expect([code, json.costUsd, p.calls.length]).toEqual([3, 5, 5]);
  });

  test('says what was spent when one agent passes it', async () => {
    const implementer = (call) => {
      call.emit({ type: 'result', subtype: 'error_max_budget_usd', is_error: true, total_cost_usd: 1.5 });
      return until(() => call.signal.aborted);
    };
    const p = await trustedPipeline({ T1: {} }, { implementer });
    expect((await p.runPlan('--budget-usd', '1')).json.reason).toContain('$1.50 of $1.00 is spent');
  });

  test('lets agents that are working finish, and their work be merged and landed', async () => {
    const p = await trustedPipeline(
      { T1: {}, T2: { verify: 'false' } },
      {
        implementer: async (call) => {
          if (call.subject === 'T2') call.spend((await until(() => p.cast().includes('reviewer T1'))) && 5);
          return GOOD_ROLES.implementer(call);
        },
        reviewer: async (call) =>
          (await until(() => p.state().history.some(({ result }) => result?.green === false))) &&
          GOOD_ROLES.reviewer(call),
      },
    );
    expect((await p.runPlan('--budget-usd', '1')).json).toMatchObject({
      status: 'paused',
      tasks: [{ status: 'done' }, { status: 'running' }],
    });
    expect([(await p.muster('land')).code, p.read('T1.txt'), p.state().status]).toEqual([0, 'T1\n', 'paused']);
  });
});

test('runMinutes pauses the run before the next agent, and resume gives it as long again', async () => {
  const implementer = (call) => sleep(3100).then(() => GOOD_ROLES.implementer(call));
  const p = await trustedPipeline({ T1: {} }, { implementer }, { runMinutes: 0.05 });
  expect((await p.runPlan()).json).toMatchObject({ status: 'paused', reason: expect.stringContaining('runMinutes') });
  expect([(await p.muster('resume')).code, p.cast()]).toEqual([0, ['implementer T1', 'reviewer T1']]);
});

test('checkMinutes ends a command with its children, and it is red with no second try', async () => {
  const verify = 'echo ran >> "$HOME/ran"; grep -q fixed T1.txt || { sleep 600 & echo $! > "$HOME/pid"; wait; }';
  const p = await pipelineProject(
    { T1: { verify } },
    {},
    { config: { ...ASKING, proof: false, limits: { checkMinutes: 0.04 } } },
  );
  expect((await p.runPlan()).code).toBe(0);
  expect([p.calls[1].prompt, p.read('../home/ran')]).toEqual([
    expect.stringContaining('past its time limit'),
    'ran\nran\n',
  ]);
  expect(identify(Number(p.read('../home/pid')))).toBeUndefined();
});

test('maxChecks makes commands take turns, and each gets CI, a port and no terminal', async () => {
  const verify =
    'mkdir "$HOME/busy" || touch "$HOME/clash"; sleep 0.1; rmdir "$HOME/busy"; test "$CI" = true -a "$PORT" -gt 1024 -a ! -t 0';
  const p = await pipelineProject(
    tasksUpTo(3, { verify }),
    {},
    { config: { ...WRITING_HOME, limits: { maxChecks: 1 } } },
  );
  expect((await p.runPlan()).json.tasks.map(({ fixRounds }) => fixRounds)).toEqual([0, 0, 0]);
  expect(() => p.read('../home/clash')).toThrow('ENOENT');
});

test('maxAgents is shared by all runs in the repository, and stop --all ends them all', async () => {
  const p = await makeProject({
    config: { ...TRUSTING, limits: { maxAgents: 2 } },
    agent: () => new Promise(() => {}),
  });
  for (const task of 'abc') await p.muster('run', '--task', task, '--detach');
  await until(() => p.calls.length === 2);
  await sleep(1000);
  expect(p.calls).toHaveLength(2);
  await p.muster('stop', p.calls[0].run);
  await until(() => p.calls.length === 3);
  await p.muster('stop', '--all');
  expect(JSON.stringify((await p.muster('runs', '--json')).json).match(/"stopped"/g)).toHaveLength(3);
  for (const { pid } of p.calls) expect(identify(pid)).toBeUndefined();
});

describe('a usage limit', () => {
  test('holds the whole run until its reset, also across a restart, and costs no attempt', async () => {
    const resetsAt = Date.now() + 3 * 3600_000;
    const others = gate();
    const p = await trustedPipeline(tasksUpTo(6), {
      implementer: (call) =>
        call.subject === 'T2' ? limited(resetsAt)(call) : others.opened.then(() => GOOD_ROLES.implementer(call)),
    });
    await p.runPlan('--detach', '--max-parallel', '3');
    await until(() => p.state().hold && p.calls.length >= 2);
    others.open();
    await until(() => p.state().calls.every(({ status }) => status !== 'running'));
    await p.kill();
    await p.muster('resume', '--detach');
    await sleep(1500);
    expect(p.cast().filter((call) => !/^implementer T[123]$/.test(call))).toEqual([]);
    expect(p.cast().filter((call) => call === 'implementer T2')).toHaveLength(1);
    expect(p.state()).toMatchObject({ status: 'waiting', reason: expect.stringContaining('Usage limit') });
    expect(Math.abs(p.state().hold.until - resetsAt)).toBeLessThan(5000);
  });

  test('is waited out, and the agent goes on in its own conversation', async () => {
    const again = (call) => limited(Date.now() + 1000)(call);
    const p = await trustedPipeline({ T1: {} }, { implementer: inTurn(again, again, again, GOOD_ROLES.implementer) });
    expect((await p.runPlan()).code).toBe(0);
    expect(new Set(p.calls.slice(0, 4).map(({ conversation }) => conversation)).size).toBe(1);
  });

  test('with no reset time is tried again within seconds', async () => {
    const p = await makeProject({ config: TRUSTING, agent: limited(undefined) });
    await p.muster('run', '--task', 'x', '--detach');
    const { until: next } = await until(() => p.state().hold);
    expect(next - p.state().updatedAt).toBeLessThan(10_000);
    expect((await p.muster('stop')).code).toBe(0);
  });

  test('pauses the run where it is not to be waited out', async () => {
    const p = await makeProject({
      config: { ...TRUSTING, limits: { waitOutUsageLimit: false } },
      agent: inTurn(limited(Date.now() + 3600_000), 'Done.'),
    });
    expect([(await p.muster('run', '--task', 'x')).code, (await p.muster('resume')).code]).toEqual([3, 0]);
  });
});

test('four agents that the account refuses give one pause, cost no attempt, and leave no report', async () => {
  let refusal: object | undefined;
  let expectedCalls = 0;
  const p = await trustedPipeline(tasksUpTo(4), {
    implementer: async (call) => {
      if (!refusal) return GOOD_ROLES.implementer(call);
      await until(() => p.calls.length >= expectedCalls);
      return call.fail({ ...refusal, message: 'The account says no' });
    },
  });
  for (refusal of [
    { error: 'authentication_failed', status: 401 },
    { error: 'authentication_failed', status: 403 },
    { error: 'billing_error', status: 400 },
  ]) {
    expectedCalls += 4;
    const { code, json } = await (p.calls.length === 0 ? p.runPlan() : p.muster('resume', '--json'));
    const blocked = json.tasks.filter(({ status }) => status === 'blocked');
    expect([code, p.calls.length, blocked], JSON.stringify(refusal)).toEqual([3, expectedCalls, []]);
  }
  refusal = undefined;
  expect((await p.muster('resume')).code).toBe(0);
  expect([...p.state().reports.values()].join()).not.toContain('The account says no');
});

describe('an API key in the environment', () => {
  const env = { ANTHROPIC_API_KEY: 'dummy-key-that-must-not-show' };

  test('is named, never shown, where there is no one to ask', async () => {
    const p = await makeProject({ env, agent: () => 'Done.' });
    const { text } = await p.muster('run', '--task', 'x');
    expect([text.includes('ANTHROPIC_API_KEY'), text.includes(env.ANTHROPIC_API_KEY)]).toEqual([true, false]);
    expect([p.calls[0].env.ANTHROPIC_API_KEY, p.state().spec.estimatedCost]).toEqual([env.ANTHROPIC_API_KEY, false]);
  });

  test('is asked about once, and kept from the agent where the person chooses their subscription', async () => {
    const p = await makeProject({ env, agent: () => 'Done.' });
    const asked = [];
    const host = { ...p.host, person: { choose: async ({ text }) => asked.push(text) && 'subscription' } };
    for (const task of 'ab') await p.ended(await startRun(p.project, { task }, host));
    expect([asked.length, p.calls.map((call) => call.env.ANTHROPIC_API_KEY)]).toEqual([1, [undefined, undefined]]);
    expect(p.report('summary.md')).toMatch(/\$0\.01 estimated, \d+ tokens/);
  });
});
