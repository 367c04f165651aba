import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { until } from '../support/project';
import { inTurn } from '../support/roles';
import type { AgentHandler } from '../support/scripted-agent';
import {
  backlogProject,
  byTask,
  doing,
  failing,
  hang,
  numberOf,
  PIPELINE,
  reasonOf,
  SCHEDULE,
  statuses,
} from './formation';

describe('a task is blocked, and the next one starts,', () => {
  test('when it needs a person, who can then take its run up', async () => {
    const p = await backlogProject({ 1: {}, 2: {} }, { schedule: { formation: 'pipeline' }, agent: PIPELINE });
    const { code, json } = await p.muster(...SCHEDULE);
    expect([code, statuses(p)]).toEqual([1, ['blocked', 'blocked']]);
    const { run } = json.queue[0];
    expect(reasonOf(p, 1)).toMatch(new RegExp(`needs a person.*muster resume ${run}`));
    expect((await p.muster('resume', run, '--yes')).code).toBe(0);
    expect((await p.muster('land', run)).code).toBe(0);
    expect([statuses(p), p.read('T1.txt')]).toEqual([['done', 'blocked'], 'T1\n']);
  });

  test('when a fault halts its run, which goes on once that is mended', async () => {
    const losesItsWorktree: AgentHandler = (call) => doing(call).finally(() => renameSync(records, `${records}.away`));
    const p = await backlogProject({ 1: {} }, { agent: losesItsWorktree });
    const records = join(p.root, '.git', 'worktrees');
    const { reason, queue } = (await p.muster(...SCHEDULE)).json;
    const { run } = queue[0];
    expect([statuses(p), reason]).toEqual([['blocked'], expect.stringContaining(`"muster resume ${run}"`)]);
    renameSync(`${records}.away`, records);
    expect([(await p.muster('resume', run)).code, (await p.muster('land', run)).code]).toEqual([0, 0]);
    expect([statuses(p), p.calls.length]).toEqual([['done'], 1]);
  });

  test('when it reaches a time limit, which counts for each task', async () => {
    const schedule = { formation: 'squad', skill: 'one' };
    const files = { '.formation/squad/one.yaml': 'members: [{ id: a }]' };
    const slow = () => new Promise<string>((resolve) => setTimeout(resolve, 6100, 'Late.'));
    const agent = { member: byTask({ 1: slow }), synthesizer: () => 'Fine.' };
    const p = await backlogProject({ 1: {}, 2: {} }, { schedule, files, agent });
    await p.muster(...SCHEDULE, '--land', '--run-minutes', '0.1');
    expect(statuses(p)).toEqual(['blocked', 'done']);
    expect(reasonOf(p, 1)).toContain('runMinutes');
  });

  test('when it fails; it and its dependants are not taken until a person moves it back', async () => {
    const agent = byTask({ 1: inTurn(failing, doing) });
    const p = await backlogProject({ 1: {}, 2: { needs: [1] }, 3: {} }, { agent });
    expect((await p.muster(...SCHEDULE, '--land')).code).toBe(1);
    await p.muster('resume');
    expect([p.calls.map(numberOf), statuses(p)]).toEqual([
      [1, 3],
      ['blocked', 'backlog', 'done'],
    ]);
    await p.muster('tasks', 'move', 'TASK_1', 'backlog');
    const { code, json } = await p.muster('resume', '--json');
    expect([code, json.result, statuses(p)]).toEqual([0, '3 tasks done', Array(3).fill('done')]);
  });
});

describe('the account', () => {
  const limited = (ms: number) => (call) => call.fail({ error: 'rate_limit', status: 429, resetsAt: Date.now() + ms });

  test('at its usage limit is waited for, and no task is blocked', async () => {
    const p = await backlogProject({ 1: {}, 2: {} }, { agent: inTurn(limited(1000), doing) });
    const { code } = await p.muster(...SCHEDULE, '--land');
    expect([code, p.calls.map(numberOf), statuses(p)]).toEqual([0, [1, 1, 2], ['done', 'done']]);
  });

  test('shows its reset time on the scheduler, across a restart', async () => {
    const p = await backlogProject({ 1: {}, 2: {} }, { agent: limited(3 * 3_600_000) });
    const { id } = (await p.muster(...SCHEDULE, '--detach')).json;
    const waiting = () =>
      until(() => p.state(id).reason?.includes('Usage limit reached; going on at'), 'a hold', 30_000);
    await waiting();
    await p.kill(id);
    await p.muster('resume', '--detach');
    await waiting();
    await p.muster('stop');
    expect([p.calls.length, statuses(p)]).toEqual([1, ['active', 'backlog']]);
  });

  test('when signed out pauses the scheduler, and no task is blocked', async () => {
    const signedOut = (call) => call.fail({ error: 'authentication_failed', status: 401 });
    const p = await backlogProject({ 1: {}, 2: {} }, { agent: inTurn(signedOut, doing) });
    expect([(await p.muster(...SCHEDULE, '--land')).code, statuses(p)]).toEqual([3, ['active', 'backlog']]);
    expect([(await p.muster('resume')).code, statuses(p)]).toEqual([0, ['done', 'done']]);
  });

  test('is spent up to one budget, across restarts', async () => {
    const costly: AgentHandler = (call) => {
      call.spend(1);
      return doing(call);
    };
    const p = await backlogProject({ 1: {}, 2: {}, 3: {}, 4: {} }, { agent: inTurn(costly, hang, costly) });
    const { id } = (await p.muster(...SCHEDULE, '--land', '--budget-usd', '3', '--detach')).json;
    await until(() => p.calls.length === 2);
    await p.kill(id);
    const { code, json } = await p.muster('resume', '--json');
    expect([code, json.costUsd, statuses(p)]).toEqual([3, 3, ['done', 'done', 'done', 'backlog']]);
    expect(json.reason).toContain('budgetUsd');
    expect([(await p.muster('resume')).code, p.calls.length]).toEqual([3, 4]);
    expect((await p.muster('resume', '--budget-usd', '5', '--json')).json).toMatchObject({
      status: 'done',
      costUsd: 4,
    });
  });
});
