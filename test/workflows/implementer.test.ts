import { describe, expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { byTask, DONE, inTurn } from '../support/roles';

const ONE = { T1: {} };
const blocked = { status: 'BLOCKED', summary: 'The API is missing' };
const timeOut = (call) => call.fail({ kind: 'timeout' });

describe('an implementer that does not finish', () => {
  test.each([
    ['BLOCKED', 'The API is missing'],
    ['ESCALATE', 'it is beyond the agent: The API is missing'],
  ])('after %s gets one more try, with more context and the escalation model', async (status, reason) => {
    const implementer = async (call) => (await call.write('T1.txt', 'half\n')) && { ...blocked, status };
    const p = memoryPipeline(ONE, { implementer }, { config: { agent: { models: { escalation: 'large' } } } });
    const { code, json } = await p.runPlan();
    expect(p.calls.map(({ model }) => model)).toEqual([undefined, 'large']);
    expect(p.calls[1].prompt).toContain('The API is missing');
    expect([code, json.tasks[0].reason]).toEqual([1, reason]);
    expect(p.repo.files(p.state().tasks[0].head)['T1.txt']).toBe('half\n');
  });

  test('with no valid reply gets one more try', async () => {
    const p = memoryPipeline(ONE, { implementer: () => 'I am done, honestly' });
    expect((await p.runPlan()).json.tasks[0].status).toBe('blocked');
    expect(p.cast()).toEqual(['implementer T1', 'implementer T1']);
  });

  test.each([
    ['no changes made.', () => DONE],
    ['Write was denied', async (call) => !(await call.write('elsewhere', '')) && DONE],
  ])('is not done when it changed nothing: "%s"', async (reason, implementer) => {
    const p = memoryPipeline(ONE, { implementer });
    expect((await p.runPlan()).json.tasks[0]).toMatchObject({
      status: 'blocked',
      reason: expect.stringContaining(reason),
    });
    expect(p.calls[1].prompt).not.toBe(p.calls[0].prompt);
    expect(p.calls).toHaveLength(2);
  });

  test('past a time limit keeps its edits and gets one continuation', async () => {
    const implementer = inTurn(
      async (call) => (await call.write('T1.txt', 'early\n')) && timeOut(call),
      () => DONE,
    );
    const p = memoryPipeline(ONE, { implementer });
    expect((await p.runPlan()).code).toBe(0);
    expect([p.calls[1].resumed, p.calls[1].conversation]).toEqual([true, p.calls[0].conversation]);
    expect(p.shown('T1.txt')).toBe('early');
    expect(p.report('progress.md')).toMatch(/^T1: timeout$/m);
  });

  test('is blocked when the continuation times out too', async () => {
    const p = memoryPipeline(ONE, { implementer: timeOut });
    expect((await p.runPlan()).json.tasks[0].status).toBe('blocked');
    expect(p.calls).toHaveLength(2);
  });

  test('goes on from its edits on resume, and finished tasks are not done again', async () => {
    const half = async (call) => (await call.write('T2.txt', 'half\n')) && blocked;
    const second = inTurn(
      half,
      half,
      async (call) => (await call.write('T2.txt', `${await call.read('T2.txt')}whole\n`)) && DONE,
    );
    const p = memoryPipeline({ T1: {}, T2: {}, T3: { depends: 'T2' } }, { implementer: byTask({ T2: second }) });
    expect((await p.runPlan()).json.tasks.map(({ status }) => status)).toEqual(['done', 'blocked', 'pending']);
    const before = p.calls.length;
    expect((await p.resume()).code).toBe(0);
    expect(p.cast().slice(before)).toEqual([
      'implementer T2',
      'reviewer T2',
      'implementer T3',
      'reviewer T3',
      'final-reviewer',
    ]);
    expect(p.shown('T2.txt')).toBe('half\nwhole');
  });
});

test('what an implementer wants the person to know is in the summary, and each writer is told the check', async () => {
  const reply = { status: 'DONE_WITH_CONCERNS', summary: 'Did it.', concerns: ['Add a line to CLAUDE.local.md'] };
  const implementer = async (call) => (await call.write('T1.txt', 'T1\n')) && reply;
  const p = memoryPipeline({ T1: {} }, { implementer }, { config: { check: 'true' } });
  await p.runPlan();
  expect(p.report('summary.md')).toContain('## Concerns\n\n- T1: Add a line to CLAUDE.local.md');
  expect(p.calls[0].prompt).toContain('check is `true`');
});
