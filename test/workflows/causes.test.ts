import { expect, test } from 'vitest';
import { gitFailure } from '../../src/core/git/git';
import { editorAdvice } from '../../src/extension/advice';
import { memoryPipeline, memoryProject } from '../memory/project';
import { inTurn } from '../support/roles';

test.each([
  ['are committed', undefined],
  ['a hook then rejects', () => 'No.'],
])('stopping an agent whose edits %s starts no replan', async (_, hook) => {
  const implementer = async (call) => (await call.write('T1.txt', 'half\n')) && call.stop();
  const p = memoryPipeline({ T1: {} }, { implementer }, { hook });
  expect((await p.runGoal({ yes: true })).code).toBe(1);
  expect(p.cast()).toEqual(['planner', 'plan-reviewer', 'implementer T1']);
  expect(p.state().tasks[0]).toMatchObject({ status: 'blocked', cause: { kind: 'stopped' } });
});

test('an agent that fails in the words of a stop is not taken for a stopped one', async () => {
  const p = memoryPipeline({ T1: {} }, { implementer: (call) => call.fail({ message: 'interrupted by user' }) });
  await p.runGoal({ yes: true });
  expect(p.cast().filter((call) => call === 'planner').length).toBeGreaterThan(1);
});

test('a path that only a person can grant is a cause, and the terminal words the way on', async () => {
  const needs = [{ path: 'locked.txt', why: 'a typo' }];
  const p = memoryPipeline(
    { T1: { forbidden: 'locked.txt' } },
    { implementer: () => ({ status: 'BLOCKED', summary: 'No', needs }) },
  );
  const { json } = await p.runPlan();
  const [task] = p.state().tasks;
  expect(task.cause).toEqual({ kind: 'scope', subject: 'T1', paths: ['locked.txt'] });
  expect(task.reason).not.toContain('muster scope');
  expect(json.tasks[0].reason).toContain(`muster scope ${json.id} T1 locked.txt`);
});

test('a conflict with the target is a cause of the landing that it refuses', async () => {
  const p = memoryProject({ agent: async (call) => `Wrote: ${await call.write('README.md', 'Ours.\n')}` });
  await p.run();
  p.commit({ 'README.md': 'Theirs.\n' });
  expect(await p.land()).toEqual({
    ok: false,
    message: 'Not landed: it conflicts with main in README.md.',
    cause: { kind: 'conflict', target: 'main' },
  });
});

test('a full disk is a cause, and a resume goes on with no second call', async () => {
  const hook = inTurn(() => {
    throw new Error('ENOSPC: no space left on device, write');
  }, false);
  const p = memoryProject({ agent: async (call) => `Wrote: ${await call.write('a.txt', 'a\n')}`, hook });
  await p.run();
  expect(p.state()).toMatchObject({ status: 'failed', cause: { kind: 'disk-full' } });
  expect([(await p.resume()).code, p.cast(), p.state().cause]).toEqual([0, ['agent'], undefined]);
});

test.each([
  ['git', "Unable to create '/r/.git/index.lock': File exists.", 'delete the lock file'],
  ['git', 'something new', 'Put right what stopped it'],
  ['disk-full', 'unable to write: No space left on device', 'Make room'],
])('a failure of git has the cause %s for "%s", and each surface words the way on', async (kind, words, wayOn) => {
  const hook = inTurn(() => {
    throw gitFailure(['-c', 'a.b=c', 'add'], {
      exitCode: 128,
      stdout: '',
      stderr: `hint: Try --force\nfatal: ${words}\n`,
    });
  }, false);
  const p = memoryProject({ agent: async (call) => `Wrote: ${await call.write('a.txt', 'a\n')}`, hook });
  const { json } = await p.run();
  expect(json.reason.split('\n')).toEqual([
    expect.stringMatching(`^Git could not record the changed files. .*${wayOn}`),
    'Git said:',
    `  ${words}`,
    `Once that is mended, go on with "muster resume ${json.id}".`,
  ]);
  const { cause } = p.state();
  expect([cause, editorAdvice(json.id, cause)]).toEqual([{ kind }, 'Once that is mended, choose Resume.']);
  expect([(await p.resume()).code, p.cast()]).toEqual([0, ['agent']]);
});
