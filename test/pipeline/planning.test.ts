import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startRun } from '../../src/core/control/start';
import { openQuestions } from '../../src/core/journal/state';
import { pipelineProject } from '../support/pipeline';
import { until } from '../support/project';
import { planOf } from '../support/roles';

// These tests show what only git, the CLI and real processes can. The rules are tested in test/workflows.

const ONE = { T1: {} };

test('a plan of the user’s that cannot run is refused at its lines, before any agent is paid', async () => {
  const p = await pipelineProject({ T1: { depends: 'T9' }, T2: { writable: '../up' } });
  const { code, text } = await p.runPlan();
  expect([code, p.calls]).toEqual([2, []]);
  expect(text).toMatch(/plan\.md:10: .*T9.*plan\.md:15: .*\.\.\/up/s);
});

test('a plan waits for approval, is made anew with no old question open, and runs as its file was edited', async () => {
  const p = await pipelineProject(ONE);
  const { code, json } = await p.runGoal();
  expect([code, json.status, p.report('plan.md')]).toEqual([3, 'paused', planOf(ONE)]);
  const { questions } = (await p.muster('resume', '--replan', '--json')).json;
  expect(questions.map(({ id }) => id)).toEqual(['Q2']);

  writeFileSync(questions[0].file, planOf({ T1: { depends: 'T2' }, T2: { depends: 'T1' } }));
  await p.muster('answer', json.id, 'Q2', 'approve');
  const refused = await p.muster('resume', '--json');
  expect([refused.code, refused.json.questions[0].detail]).toEqual([3, expect.stringMatching(/Line \d+/)]);

  writeFileSync(questions[0].file, `\uFEFF${planOf({ T7: {} }).replaceAll('\n', '\r\n')}`);
  expect(await p.muster('resume', '--yes', '--json')).toMatchObject({
    code: 0,
    json: { tasks: [{ id: 'T7', status: 'done' }], questions: [] },
  });
});

test('a live run takes a person’s answers, with their words, from the command line', async () => {
  const p = await pipelineProject(ONE);
  const id = await startRun(
    p.project,
    { skill: 'ship', task: 'Make it so' },
    { ...p.host, person: { choose: async () => 'skip' } },
  );
  await until(() => p.state().status === 'waiting');
  await p.muster('answer', id, 'Q1', 'send-back', 'Use two tasks');
  await until(() => openQuestions(p.state())[0]?.id === 'Q2');
  await p.muster('answer', id, 'Q2', 'cancel');
  expect(await p.ended()).toMatchObject({ status: 'failed', reason: expect.stringContaining('rejected') });
  expect(p.calls[2].prompt).toContain('Use two tasks');
});

test('a red base is judged by a corrected check only with --reload-settings', async () => {
  const p = await pipelineProject(ONE, {}, { config: { check: 'false' } });
  expect((await p.runPlan('--budget-usd', '0.005')).code).toBe(3);
  p.write({ '.formation/config.yaml': 'check: "true"\n' });
  expect((await p.muster('resume')).code).toBe(3);
  expect((await p.muster('resume', '--reload-settings', '--budget-usd', '1', '--json')).json).toMatchObject({
    status: 'done',
    questions: [],
  });
});
