import { expect, test, vi } from 'vitest';
import { Cancelled } from '../../src/core/control/host';
import { startRun } from '../../src/core/control/start';
import { runIds } from '../../src/core/journal/runs';
import { backlogProject, hang, statuses } from './formation';

test('a person is asked before a task that has a live run gets another, and a script is told', async () => {
  const p = await backlogProject({ 1: {} }, { agent: hang });
  const choose = vi.fn(async () => undefined);
  const start = () => startRun(p.project, { skill: 'analyze', task: 'task_1' }, { ...p.host, person: { choose } });
  const first = await start();
  await expect(start()).rejects.toThrow(Cancelled);
  expect(choose.mock.calls).toMatchObject([[{ text: 'TASK_1 already has a live run.' }]]);
  expect(runIds(p.project)).toEqual([first]);

  const scripted = await p.muster('run', '--skill', 'analyze', '--task', 'TASK_1', '--detach');
  expect([scripted.code, scripted.stderr]).toEqual([0, expect.stringContaining(`live run. Run ${first}`)]);
});

test('from the editor, a run that only reads gets the whole task and, unlike a script’s, leaves it in the backlog', async () => {
  const p = await backlogProject({ 1: {} }, { agent: () => 'Words.' });
  await startRun(p.project, { skill: 'analyze', task: 'TASK_1' }, { ...p.host, keepsReadTasks: true });
  expect([(await p.ended()).status, statuses(p)]).toEqual(['done', ['backlog']]);
  expect(p.calls[0].prompt).toContain('TASK_1: Job 1');

  await p.muster('run', '--skill', 'analyze', '--task', 'TASK_1');
  expect(statuses(p)).toEqual(['done']);
});
