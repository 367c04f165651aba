import { expect, test } from 'vitest';
import { panelModel } from '../../src/extension/panel/panel-view';
import { requestIn } from '../../src/extension/panel/requests';
import { created, runOf } from '../extension/journals';
import { memoryPipeline } from '../memory/project';
import { DONE } from '../support/roles';
import { comment, goOn, say } from '../workflows/person';

const panel = (run) => panelModel(run, { now: run.updatedAt, activity: {}, unsent: 0 });
const texts = (run) => panel(run).notices.map(({ text }) => text);

test('a request shows at once as taken, and one that is sent back has the reply and advice in the words of the editor', async () => {
  const p = memoryPipeline({ T1: {} }, { fixer: () => ({ ...DONE, summary: 'That is no secret.' }) });
  await p.runPlan();
  expect(panel(p.state())).toMatchObject({ notices: [], requestBox: { request: { type: 'continue' } } });
  say(p, 'Remove the secret');
  expect(texts(p.state())).toEqual(['Your request F1 is taken: Remove the secret']);
  await goOn(p);
  expect(panel(p.state()).notices).toMatchObject([
    { text: expect.stringContaining('Say more with Continue…') },
    { detail: 'That is no secret.', actions: [{ request: { type: 'dismissFinding', subject: '', id: 'F1' } }] },
  ]);
  for (const text of ['Shorter', 'Clearer']) comment(p, 'T1', text);
  expect(texts(p.state())).toContain('2 comments of yours are taken.');
});

test("an agent's question has a box for its answer, in place of a button", async () => {
  const p = memoryPipeline({ T1: {} }, { implementer: () => ({ status: 'BLOCKED', summary: 'Which port?' }) });
  await p.runPlan();
  expect(panel(p.state()).notices).toMatchObject([
    {
      text: 'T1 asks: Which port?',
      box: { request: { type: 'answer', question: 'Q1', choice: 'answer' } },
      actions: [{ label: 'Leave Unanswered' }],
    },
  ]);
});

test('there is no box while a plan awaits approval, or where there is no branch to go on with', () => {
  const question = { id: 'Q1', kind: 'plan' as const, subject: '', text: 'Approve?', choices: [] };
  expect(panel(runOf(created('pipeline'))).requestBox).not.toBeNull();
  expect(panel(runOf(created('pipeline'), { type: 'question.asked', question })).requestBox).toBeNull();
  expect(panel(runOf(created('pipeline', { base: null }))).requestBox).toBeNull();
});

test('a blank text from the webview is ignored', () => {
  expect(requestIn({ type: 'continue', text: ' \n' })).toBeUndefined();
  expect(requestIn({ type: 'answer', question: 'Q1', choice: 'answer', text: '' })).toBeUndefined();
});
