import { once } from 'node:events';
import { expect, test } from 'vitest';
import { continueRun } from '../../src/core/control/continue';
import { pipelineProject } from '../support/pipeline';
import { gate, makeProject, until } from '../support/project';
import { byTask, DONE, GOOD_ROLES, inTurn, planOf, promptOf, writing } from '../support/roles';
import { writing as reporting } from '../workflows/formation';
import { inTerminal, NO_TMUX } from './terminal';

const ASKS = { status: 'BLOCKED', summary: 'The brief names no port.', question: 'Which port should I use?' };
const STUCK = { status: 'BLOCKED', summary: 'There is no way.' };
const { implementer: good } = GOOD_ROLES;

test('a landed run is continued on its branch, and a request that is not done is dismissed', async () => {
  const fixer = inTurn(writing({ 'CHANGELOG.md': 'New.\n' }), { ...DONE, summary: 'It has one already.' });
  const config = { permissions: 'trust', check: 'test -f T1.txt' };
  const p = await makeProject({ config, agent: { ...GOOD_ROLES, agent: reporting('T1.txt'), fixer } });
  const { id } = (await p.muster('run', '--task', 'Go', '--land', '--json')).json;

  const more = await p.muster('continue', 'Also add', 'a `changelog` $HOME', '--json');
  expect(more).toMatchObject({
    code: 0,
    json: { id, status: 'done', findings: [{ request: true, state: 'addressed' }] },
  });
  expect(promptOf(p, 'fixer')).toContain('Also add a `changelog` $HOME');
  expect([p.cast(), p.read('CHANGELOG.md')]).toEqual([['agent', 'fixer', 're-reviewer'], 'New.\n']);
  expect(p.git('log', '--format=%s')).toContain('Also add a `changelog` $HOME');

  const declined = await p.muster('continue', id.slice(-4), 'Add a title');
  expect(declined).toMatchObject({ code: 1, stdout: expect.stringMatching(/F2 +still open +Add a title/) });
  expect(declined.stdout).toContain(`muster dismiss ${id} F2`);
  expect(await p.muster('dismiss', id, 'F1')).toMatchObject({ code: 2, text: expect.stringContaining('Open now: F2') });
  expect(await p.muster('dismiss', id, 'f2', '--json')).toMatchObject({ code: 0, json: { status: 'done' } });

  const mistyped = `${id.slice(0, -4)}${id.endsWith('0000') ? '0001' : '0000'}`;
  expect(await p.muster('continue', mistyped, 'More')).toMatchObject({
    code: 2,
    text: expect.stringContaining('no run'),
  });
  expect(await p.muster('continue', id)).toMatchObject({ code: 2, text: expect.stringContaining('Say what else') });
  const agent = { ...p.host, env: { ...p.env, MUSTER_RUN: id } };
  await expect(continueRun(p.project, id, { text: 'More' }, agent)).rejects.toThrow('inside');
  expect([p.calls.length, p.state().findings.length]).toEqual([4, 2]);
});

test('with no one there the run ends on its question, which is answered later', async () => {
  const p = await pipelineProject({ T1: {} }, { implementer: inTurn(ASKS, ASKS, good) });
  const { code, json } = await p.runPlan();
  expect([code, json.questions]).toMatchObject([1, [{ id: 'Q1', kind: 'decision', subject: 'T1' }]]);
  const answered = await p.muster('continue', json.id, '8080', '--task', 'T1', '--json');
  expect(answered).toMatchObject({ code: 0, json: { status: 'done', questions: [] } });
  expect(promptOf(p, 'implementer')).toContain('Their answer: 8080');
});

test('a run that was left to itself takes an answer while its other task works', async () => {
  const other = gate();
  const T2 = (call) => other.opened.then(() => good(call));
  const p = await pipelineProject({ T1: {}, T2: {} }, { implementer: byTask({ T1: inTurn(ASKS, good), T2 }) });
  const { id } = (await p.runGoal('--yes', '--detach')).json;
  await until(() => p.state().questions.length > 0);
  expect((await p.muster('status')).stdout).toMatch(
    /T1 asks: Which port should I use\?\n.*muster answer \S+ Q1 answer/,
  );
  expect((await p.muster('answer', id, 'Q1', 'answer')).text).toContain('needs words');
  expect((await p.muster('answer', id, 'Q1', 'Use', 'PORT 8080')).code).toBe(0);
  await until(() => p.state().tasks[0].status === 'done');
  other.open();
  expect((await p.ended()).status).toBe('done');
  expect(promptOf(p, 'final-reviewer')).toContain('Their answer: Use PORT 8080');
});

test('a retry ends the planner of a replan, and the task goes on', async () => {
  const planner = inTurn({ plan: planOf({ T1: {} }) }, (call) => once(call.signal, 'abort'));
  const p = await pipelineProject({}, { planner, implementer: inTurn(STUCK, STUCK, good) });
  const running = p.runGoal('--yes');
  await until(() => p.cast().filter((role) => role === 'planner').length === 2);
  expect((await p.muster('resume', '--only', 'T1', '--detach')).code).toBe(0);
  expect((await running).json).toMatchObject({ status: 'done', tasks: [{ id: 'T1', status: 'done' }] });
});

test.skipIf(NO_TMUX)('a question is answered in words, in a real terminal', async () => {
  const p = await pipelineProject({ T1: {} }, { implementer: inTurn(ASKS, good) });
  const terminal = inTerminal(p, ['run', '--plan', 'plan.md', '--yes']);
  await terminal.shows(/\? T1 asks: Which port should I use\?.*Your answer.*:/s);
  terminal.type('1');
  expect(await terminal.exitCode()).toBe(0);
  expect(promptOf(p, 'implementer')).toContain('Their answer: 1');
});
