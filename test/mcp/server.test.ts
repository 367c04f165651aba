import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runIds } from '../../src/core/journal/runs';
import { markOf } from '../../src/core/runner/context';
import { pipelineProject } from '../support/pipeline';
import { ASKING, CLI, gate, INSTALLATION, makeProject, until } from '../support/project';
import { planOf, promptOf, writing } from '../support/roles';
import { connect } from './client';

const QUICK = { ...ASKING, proof: false };

test('start_run returns while the agent works, the run outlives the server, and another server reads it', async () => {
  const held = gate();
  const p = await makeProject({
    config: { ...QUICK, limits: { budgetUsd: 5 } },
    agent: async (call) => {
      await held.opened;
      await call.write('note.txt', 'written\n');
      return `I wrote the note. ${'x'.repeat(45_000)} The end.`;
    },
  });
  const first = await connect(p);
  const { json: started } = await first.call('start_run', { task: 'Write a note', budget_usd: 500 });
  expect(started).toMatchObject({ title: 'Write a note', status: 'running' });
  expect(p.state().settings.limits.budgetUsd).toBe(5);
  expect((await first.call('run_report')).text).toContain('has no report yet');
  await first.client.close();
  held.open();

  const { call, settled } = await connect({ ...p, root: p.dir }, [process.execPath, CLI, 'mcp', 'repo']);
  const ended = await settled(started.id);
  expect(ended).toMatchObject({ status: 'done', landed: null, branch: `muster/${started.id}` });
  expect(ended.forUser).toContain(`To bring the work into main: muster land ${started.id}`);
  expect([p.shown('note.txt'), p.git('ls-tree', 'main', 'note.txt')]).toEqual(['written', '']);

  const { text } = await call('run_report', { run: started.id.slice(-4) });
  expect(text).toMatch(/summary\.md.*I wrote the note\..*offset 40000\.\]$/s);
  expect((await call('run_report', { offset: 40_000 })).text).toMatch(/xx The end\.\s*$/);
  expect((await call('run_report', { name: 'summary.md' })).text).toContain('# Write a note');
  expect((await call('run_report', { name: '../../../README.md' })).error).toContain('has no report');
});

test('no argument approves a plan, lands or starts a scheduler, and the person’s answer lets the run go on', async () => {
  const p = await pipelineProject({ T1: {} }, {}, { config: QUICK });
  const { client, call, settled } = await connect(p);
  const { tools } = await client.listTools();
  expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]))).toEqual({
    start_run: false,
    run_status: true,
    run_report: true,
    continue_run: false,
    stop_run: false,
    list_tasks: true,
    add_task: false,
    check_plan: true,
  });
  for (const extra of [{ yes: true }, { land: true }, { permissions: 'trust' }, { formation: 'legacy' }])
    expect((await call('start_run', { plan: 'plan.md', ...extra })).error).toContain(Object.keys(extra)[0]);
  expect((await call('start_run', { skill: 'Overnight' })).error).toContain('only the user can start it');
  expect((await call('start_run', { task: ' ' })).error).toContain('must not be empty');
  expect((await call('run_status', { run: 'nope' })).error).toContain('There is no run "nope"');
  expect(runIds(p.project)).toEqual([]);

  const { id } = (await call('start_run', { plan: 'plan.md', constraints: '--yes --land' })).json;
  expect((await settled(id)).forUser[0]).toContain(`muster answer ${id} Q1 approve|send-back|cancel`);
  expect((await p.ended()).status).toBe('paused');
  expect((await call('continue_run', { run: id, text: 'approve', task: 'Q1' })).error).toContain('no task or member');
  expect((await call('continue_run', { run: id, text: 'approve' })).json.takenAs).toBe('request');
  const { status, questions } = await p.ended();
  expect([status, questions.filter(({ answer }) => answer?.choice === 'approve')]).toEqual(['paused', []]);
  expect(p.cast()).not.toContain('implementer T1');
  expect((await call('run_report', { name: 'plan.md' })).text).toContain('### T1: Make T1');

  await p.muster('answer', id, questions.at(-1).id, 'approve');
  expect((await p.muster('resume', '--json')).json).toMatchObject({ status: 'done', landed: null });
});

test('continue_run adds to the branch, but not to a run that would land it or approve its plan', async () => {
  const roles = { agent: writing({ 'a.txt': 'a\n' }), fixer: writing({ 'b.txt': 'b\n' }) };
  const p = await pipelineProject({ T1: {} }, roles, { config: QUICK });
  const { call, settled } = await connect(p);
  const { id } = (await call('start_run', { task: 'Write a' })).json;
  await settled(id);
  expect((await call('continue_run', { run: id, text: 'Also write b' })).json).toMatchObject({
    id,
    takenAs: 'request',
  });
  expect(await settled(id)).toMatchObject({ status: 'done', landed: null });
  expect([p.shown('b.txt'), promptOf(p, 'fixer')]).toEqual(['b', expect.stringContaining('Also write b')]);

  const approving = (await p.runPlan()).json.id;
  const landing = (await p.muster('run', '--task', 'Write a', '--land', '--json')).json.id;
  expect((await call('continue_run', { run: approving, text: 'More' })).error).toContain('approves its own plans');
  expect((await call('continue_run', { run: landing, text: 'More' })).error).toContain('would go on to land');
  expect([p.state(approving).findings, p.state(landing).findings]).toEqual([[], []]);
});

test('stop_run ends the agent', async () => {
  const p = await makeProject({ config: QUICK, agent: () => new Promise(() => {}) });
  const { call } = await connect(p);
  const { id } = (await call('start_run', { task: 'Take for ever', budget_usd: 2 })).json;
  await until(() => p.calls.length > 0);
  expect((await call('stop_run', { run: id })).json).toMatchObject({ id, status: 'stopped' });
  expect([p.runner(), p.state().settings.limits.budgetUsd]).toEqual([undefined, 2]);
});

test('the backlog and a plan read as they do in the terminal', async () => {
  const p = await makeProject({
    files: { 'good.md': planOf({ T1: {} }), 'bad.md': planOf({ T1: { depends: 'T9' } }) },
  });
  const { call } = await connect(p);
  expect((await call('add_task', { title: 'First' })).json).toMatchObject({ id: 'TASK_1', priority: 'P2' });
  await call('add_task', { title: 'Second', priority: 'P0', depends: ['task_1'] });
  expect((await call('add_task', { title: 'Third', depends: ['TASK_9'] })).error).toContain('no task TASK_9');
  const { tasks } = (await p.muster('tasks', '--json')).json;
  expect((await call('list_tasks')).json).toEqual({ tasks, total: 2, next: 'TASK_1', problems: [] });
  expect((await call('list_tasks', { offset: 1 })).json.tasks).toMatchObject([{ dependencies: ['TASK_1'] }]);
  expect((await call('list_tasks', { status: 'done' })).json.total).toBe(0);

  const checked = (await p.muster('plan', 'check', 'good.md', '--json')).json;
  expect((await call('check_plan', { file: 'good.md' })).json).toEqual({ canRun: true, ...checked });
  expect((await call('check_plan', { file: 'bad.md' })).json).toMatchObject({
    canRun: false,
    problems: [{ message: expect.stringContaining('T9') }],
  });
});

const RUN = '20260101-120000-abcd';

test.each(['its environment', 'its parent'])('an agent inside a run, known by %s, can only read', async (by) => {
  const p = await makeProject({ config: QUICK, agent: () => 'Done.', files: { 'plan.md': planOf({ T1: {} }) } });
  writeFileSync(join(p.dir, 'hidden.md'), '# A secret\n');
  symlinkSync(join(p.dir, 'hidden.md'), join(p.root, 'link.md'));
  const { call } = await (by === 'its environment'
    ? connect({ ...p, env: { ...p.env, MUSTER_RUN: RUN } })
    : connect({ ...p, env: { ...p.env, MUSTER_MARK: `${markOf(p.project, RUN)}/call/1` } }, [
        ...['sh', '-c', 'env -u MUSTER_MARK "$@"; exit', 'sh'],
        ...[process.execPath, CLI, 'mcp'],
      ]));
  const refused = {
    start_run: { task: 'More', dirty: 'ignore' },
    add_task: { title: 'More' },
    stop_run: { run: RUN },
    continue_run: { run: RUN, text: 'More' },
  };
  for (const [name, input] of Object.entries(refused))
    expect((await call(name, input)).error).toContain(`inside Muster's run ${RUN}`);
  expect(runIds(p.project)).toEqual([]);
  expect((await call('list_tasks')).json.total).toBe(0);
  expect((await call('check_plan', { file: 'plan.md' })).json.canRun).toBe(true);
  expect((await call('check_plan', { file: 'link.md' })).error).toContain('in its own folder');
});

test('an agent inside a run cannot start one from its shell either', async () => {
  const p = await makeProject({ agent: () => 'Done.', env: { MUSTER_RUN: RUN } });
  expect(await p.muster('run', '--task', 'More')).toMatchObject({ code: 2, stderr: expect.stringContaining(RUN) });
  expect(runIds(p.project)).toEqual([]);
});

test('only the server’s own bundle holds the SDK', () => {
  const dist = join(INSTALLATION, 'dist');
  const holds = (name: string) => name.endsWith('.js') && readFileSync(join(dist, name), 'utf8').includes('McpError');
  expect(readdirSync(dist).filter(holds)).toEqual(['cli-mcp.js']);
});
