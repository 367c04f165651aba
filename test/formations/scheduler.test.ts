import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Cancelled } from '../../src/core/control/host';
import { startRun } from '../../src/core/control/start';
import { runIds } from '../../src/core/journal/runs';
import { ASKING, gate, until } from '../support/project';
import type { AgentHandler } from '../support/scripted-agent';
import {
  backlogFiles,
  backlogProject,
  byTask,
  doing,
  hang,
  numberOf,
  PIPELINE,
  reasonOf,
  SCHEDULE,
  statuses,
} from './formation';

test('ten tasks, killed midway and resumed: nine land in a valid order, one is blocked, none ran twice', async () => {
  const needs = { 1: [4], 2: [1], 3: [], 4: [], 5: [2, 3], 6: [3], 7: [10], 8: [5, 7], 9: [8], 10: [3] };
  const lacking: number[] = [];
  let statusOfFirst: string | undefined;
  const agent: AgentHandler = async (call) => {
    const number = numberOf(call);
    lacking.push(...needs[number].filter((need) => !existsSync(join(call.cwd, `${need}.txt`))));
    if (number === 4) statusOfFirst = statuses(p)[2];
    if (call.resumed) return 'It was written already.';
    const report = await doing(call);
    return number === 5 ? hang(call) : report;
  };
  const tasks = Object.fromEntries(Object.entries(needs).map(([number, list]) => [number, { needs: list }]));
  const p = await backlogProject(tasks, { agent, config: { check: 'test ! -f 6.txt || { echo no six; false; }' } });
  const { id } = (await p.muster(...SCHEDULE, '--land', '--detach')).json;
  await until(() => p.calls.some(({ cwd }) => existsSync(join(cwd, '5.txt'))), 'the fifth task');
  await p.kill(id);
  expect((await p.muster('status', '--json')).json).toMatchObject({ id, status: 'interrupted' });

  const { code, json } = await p.muster('resume', '--json');
  expect([code, lacking, statusOfFirst]).toEqual([1, [], 'done']);
  expect(json.result).toMatch(/^9 tasks done, 1 blocked \(TASK_6: The check is red/);
  expect(statuses(p)).toEqual([...Array(5).fill('done'), 'blocked', ...Array(4).fill('done')]);
  expect(reasonOf(p, 6)).toMatch(/blocked_reason: .*no six/);
  expect(p.calls.filter(({ resumed }) => !resumed).map(numberOf)).toEqual([3, 4, 1, 2, 5, 6, 10, 7, 8, 9]);
  expect(p.calls.filter(({ resumed }) => resumed)).toMatchObject([{ conversation: p.calls[4].conversation }]);
  expect(p.git('log', '--reverse', '--format=%s', 'main').match(/\d+/g)?.join()).toBe('3,4,1,2,5,10,7,8,9');
  expect([existsSync(join(p.root, '6.txt')), p.read('5.txt'), p.worktrees()]).toEqual([false, '5.txt', []]);
}, 240_000);

describe('without --land', () => {
  const CHAIN = { 9: {}, 10: {}, 11: { priority: 'P0', needs: [9] } };

  test('tasks build on each other and await landing, which makes them done', async () => {
    const p = await backlogProject(CHAIN, {
      agent: byTask({ 11: (call) => call.read('9.txt').then(() => doing(call)) }),
    });
    const { code, json } = await p.muster(...SCHEDULE);
    expect([code, p.calls.map(numberOf), json.costUsd]).toEqual([0, [9, 11, 10], 0.03]);
    expect(json.result).toContain('3 awaiting landing');
    expect([statuses(p), p.git('log', '--format=%s', 'main')]).toEqual([Array(3).fill('active'), 'Start']);
    expect((await p.muster('land')).code).toBe(0);
    expect([statuses(p), p.read('11.txt')]).toEqual([Array(3).fill('done'), '11.txt']);
  });

  test('discard returns them to the backlog, and leaves nothing behind', async () => {
    const p = await backlogProject(CHAIN);
    const { id } = (await p.muster(...SCHEDULE)).json;
    expect((await p.muster('discard', id)).code).toBe(2);
    expect((await p.muster('discard', id, '--yes')).code).toBe(0);
    expect([p.git('status', '--porcelain'), runIds(p.project)]).toEqual(['', []]);
    expect(p.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
    expect(readdirSync(join(p.root, '.formation', 'reports'))).toEqual(['.gitignore']);
  });
});

describe('with --land', () => {
  test('work that the person’s own edits keep from landing waits, and the run says so', async () => {
    const p = await backlogProject({ 1: {}, 2: {} });
    p.write({ '1.txt': 'mine' });
    const { code, json } = await p.muster(...SCHEDULE, '--land', '--dirty', 'ignore');
    expect([code, p.read('1.txt'), statuses(p)]).toEqual([1, 'mine', ['active', 'active']]);
    expect(json.reason).toMatch(/Not landed.*1\.txt/s);
    p.git('clean', '-fq', '1.txt');
    expect([(await p.muster('resume')).code, statuses(p), p.calls.length]).toEqual([0, ['done', 'done'], 2]);
  });

  test('tasks that build on uncommitted work land as edits', async () => {
    const p = await backlogProject({ 1: {}, 2: {} });
    p.write({ 'README.md': 'Edited.\n' });
    expect([(await p.muster(...SCHEDULE, '--land', '--dirty', 'include')).code, statuses(p)]).toEqual([
      0,
      ['done', 'done'],
    ]);
    expect(['README.md', '1.txt', '2.txt'].map(p.read)).toEqual(['Edited.\n', '1.txt', '2.txt']);
    expect(p.git('log', '--format=%s')).toBe('Start');
  });
});

describe('its config', () => {
  test('by default ends at once on an empty backlog', async () => {
    const { code, json } = await (await backlogProject({})).muster(...SCHEDULE);
    expect([code, json.branch, json.result]).toEqual([0, null, 'The backlog has no task that can be taken']);
  });

  test('keeps the next start time across a restart, and shows it', async () => {
    const p = await backlogProject({ 1: {}, 2: {} }, { schedule: { interval_minutes: 60 } });
    const { id } = (await p.muster(...SCHEDULE, '--detach')).json;
    const hold = await until(() => p.state(id).hold);
    expect((await p.muster('status')).stdout).toContain('Next task at');
    await p.muster('stop');
    await p.muster('resume', '--detach');
    expect([await until(() => p.state(id).hold), p.calls.length]).toEqual([hold, 1]);
  });

  test('sets the delay, the most tasks and the skill, and waits for new tasks, built on the target', async () => {
    const schedule = { initial_delay_secs: 1.5, stop_when_empty: false, max_tasks: 2, formation: 'solo', skill: 'own' };
    const files = { '.formation/solo/own.yaml': 'role: OWN-ROLE' };
    const agent = byTask({ 2: (call) => call.read('mine.txt').then(() => doing(call)) });
    const p = await backlogProject({ 1: {} }, { schedule, files, agent });
    const running = p.start(...SCHEDULE);
    await until(() => p.calls.length > 0 && p.state().queue[0].status === 'awaiting-landing');
    p.commit({ 'mine.txt': 'mine' });
    p.write(backlogFiles({ 2: {}, 3: {} }));
    const { code, json } = await running.ended;
    expect([code, p.git('diff', '--name-only', 'main', json.branch, '--', '*.txt')]).toEqual([0, '1.txt\n2.txt']);
    expect(p.state(json.queue[0].run).startedAt - p.state(json.id).startedAt).toBeGreaterThanOrEqual(1500);
    expect([statuses(p), p.calls[0].prompt]).toEqual([
      ['active', 'active', 'backlog'],
      expect.stringContaining('OWN-ROLE'),
    ]);
  });

  test('can name a skill that only reads, which leaves no branch', async () => {
    const p = await backlogProject(
      { 1: {}, 2: { needs: [1] } },
      { schedule: { formation: 'solo' }, agent: () => 'Read.' },
    );
    const { json } = await p.muster(...SCHEDULE);
    expect([json.result, json.branch, statuses(p)]).toEqual(['2 tasks done', null, ['done', 'done']]);
  });

  test('can name the pipeline, also with the sandbox on', async () => {
    const p = await backlogProject(
      { 1: {}, 2: { needs: [1] } },
      { schedule: { formation: 'pipeline' }, agent: PIPELINE, config: { permissions: 'sandbox' } },
    );
    const { code } = await p.muster(...SCHEDULE, '--yes', '--land');
    expect([code, statuses(p), p.read('T2.txt')]).toEqual([0, ['done', 'done'], 'T2\n']);
    expect(p.cast().slice(4)).toEqual(['planner', 'plan-reviewer', 'implementer T2', 'reviewer T2']);
  });
});

test('two schedulers never take one task, and each builds on what the other has landed', async () => {
  const both = gate();
  const agent: AgentHandler = async (call) => {
    if (new Set(p.calls.map(({ ppid }) => ppid)).size === 2) both.open();
    await both.opened;
    if (numberOf(call) === 6) for (const need of [1, 2, 3, 4, 5]) await call.read(`${need}.txt`);
    return doing(call);
  };
  const p = await backlogProject({ 1: {}, 2: {}, 3: {}, 4: {}, 5: {}, 6: { needs: [1, 2, 3, 4, 5] } }, { agent });
  const ended = await Promise.all([1, 2].map(() => p.muster(...SCHEDULE, '--land')));
  expect(ended.map(({ json }) => json.reason)).toEqual([undefined, undefined]);
  expect([p.calls.map(numberOf).sort(), statuses(p)]).toEqual([[1, 2, 3, 4, 5, 6], Array(6).fill('done')]);
  expect(p.git('ls-files', '*.txt').split('\n')).toHaveLength(6);
});

test('Task Master’s and Backlog.md’s statuses are written in place, past a broken task file', async () => {
  const master = (first: string, second: string) =>
    `{"master": {"tasks": [\r\n {"id": 1, "title": "Job 1", "status": "${first}", "mine": 1},\r\n {"id": 2, "title": "Job 2", "status": "${second}", "dependencies": [1]}]}}`;
  const card = (status: string) => `---\nid: APP-3 # mine\ntitle: Job 3\nstatus: ${status}\n---\n\nWords.\n`;
  const [list, page] = ['.taskmaster/tasks/tasks.json', 'backlog/tasks/app-3 - Job.md'];
  const files = {
    [list]: master('pending', 'pending'),
    [page]: card('To Do'),
    'backlog/config.yml': 'project_name: x',
    '.collaboration/tasks/backlog/TASK_4_tester.yaml': 'id: TASK_4\ntitle: a: b\n',
  };
  const p = await backlogProject({}, { files });
  const { code, text } = await p.muster(...SCHEDULE);
  expect([code, text.match(/TASK_4_tester\.yaml:2/g)]).toEqual([0, ['TASK_4_tester.yaml:2']]);
  expect([p.read(list), p.read(page)]).toEqual([master('in-progress', 'in-progress'), card('In Progress')]);
  expect((await p.muster('land')).code).toBe(0);
  expect([p.read(list), p.read(page)]).toEqual([master('done', 'done'), card('Done')]);
});

describe('with a person', () => {
  const answering = (answers: (string | undefined)[], asked: string[] = []) => ({
    choose: async ({ text }) => answers[asked.push(text) - 1],
  });

  test('it asks once about uncommitted work, permissions, plans and a budget', async () => {
    const p = await backlogProject(
      { 1: {}, 2: {} },
      { schedule: { formation: 'pipeline' }, agent: PIPELINE, config: ASKING },
    );
    p.write({ 'README.md': 'Edited.\n' });
    const asked: string[] = [];
    const person = answering(['ignore', 'trust', 'approve', '20'], asked);
    const run = await p.ended(await startRun(p.project, { formation: 'legacy' }, { ...p.host, person }));
    expect(asked.join('\n')).toMatch(/^.*uncommitted.*\n.*shell commands.*\n.*plan.*\n.*spend.*$/);
    expect([run.status, run.queue.length]).toEqual(['done', 2]);
    expect(p.state(run.queue[1].run).settings).toMatchObject({ permissions: 'trust', limits: { budgetUsd: 19.96 } });
  });

  test('who backs out, nothing starts', async () => {
    const p = await backlogProject({ 1: {} }, { config: ASKING });
    const host = { ...p.host, person: answering(['trust', undefined]) };
    await expect(startRun(p.project, { formation: 'legacy' }, host)).rejects.toThrow(Cancelled);
    expect([runIds(p.project), statuses(p)]).toEqual([[], ['backlog']]);
  });

  test('a landing that conflicts does not hold up the backlog', async () => {
    const clash: AgentHandler = (call) => {
      p.commit({ '1.txt': 'mine' });
      return doing(call);
    };
    const p = await backlogProject({ 1: {}, 2: {} }, { agent: byTask({ 1: clash }) });
    const host = { ...p.host, person: answering(['ask', 'none']) };
    const id = await startRun(p.project, { formation: 'legacy', land: true }, host);
    await until(() => p.state(id).questions.length > 0 || !p.runner(id));
    expect([p.calls.map(numberOf), p.read('1.txt')]).toEqual([[1, 2], 'mine']);
  });
});
