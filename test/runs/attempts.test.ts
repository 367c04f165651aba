import { expect, test } from 'vitest';
import { gate, makeProject, until } from '../support/project';
import { CLEAN, DONE, finding, objecting, planOf } from '../support/roles';

test('a unit that is killed during its attempts repeats no finished one, and keeps the losers until discard', async () => {
  const slow = gate();
  const p = await makeProject({
    files: { 'lib.txt': '', 'check.sh': 'for t in tests/*; do grep -qf "$t" lib.txt || exit 1; done\n' },
    config: { check: 'sh check.sh' },
    agent: async (call) => {
      const number = call.env.MUSTER_ATTEMPT;
      if (number === '3') await slow.opened;
      await call.write('lib.txt', { 1: 'a\n', 2: 'z\n', 3: 'a b\n' }[number]);
      await call.write(`tests/${number}.txt`, number === '3' ? 'b\n' : 'a\n');
      return 'Done.';
    },
  });
  const { id } = (await p.muster('run', '--task', 'Make it so', '--attempts', '3', '--detach', '--json')).json;
  const ended = () => p.state().history.filter(({ kind }) => kind === 'attempt.ended').length;
  await until(() => ended() === 2 && p.calls.length === 3, 'two attempts to end');
  await p.kill();
  expect((await p.muster('choose', id, '1')).stderr).toContain('has unfinished work');
  const resuming = p.muster('resume', '--reload-settings', '--json');
  await until(() => p.calls.length === 4, 'the third attempt to go on');
  slow.open();
  const { json, text } = await resuming;
  expect(json.attempts, text).toMatchObject([
    { status: 'green' },
    { status: 'red' },
    { status: 'green', chosen: true },
  ]);
  expect(p.calls.map(({ env }) => env.MUSTER_ATTEMPT).sort()).toEqual(['1', '2', '3', '3']);
  expect([json.status, p.shown('lib.txt'), p.worktrees()]).toEqual(['done', 'a b', []]);

  const refusal = async (...words: string[]) => {
    const { code, stderr } = await p.muster(...words);
    return `${code} ${stderr}`;
  };
  expect(await refusal('choose', id, '4')).toMatch(/^2 .*has attempts 1 to 3/);
  expect(await refusal('choose', id, 'T1')).toMatch(/^2 .*End with the attempt's number/);
  expect(await refusal('choose', id)).toMatch(/^2 .*End with the attempt's number/);
  expect(await refusal('run', '--skill', 'council', '--task', 'Look', '--attempts', '2')).toMatch(
    /^2 .*a unit that writes/,
  );

  const holders = () => p.git('for-each-ref', '--points-at', json.attempts[1].commit);
  await p.muster('land');
  expect(holders()).not.toBe('');
  await p.muster('discard', id);
  expect(holders()).toBe('');
});

test.each([1, 2])('attempt %i is fixed in the folder where it was written', async (winner) => {
  const both = gate();
  const p = await makeProject({
    files: { 'plan.md': planOf({ T1: { verify: 'true', writable: 'lib.txt, tests/', attempts: '2' } }) },
    config: { proof: false },
    agent: async (call) => {
      if (call.role === 'selector') return { winner, why: 'It is nearer.' };
      if (call.role === 'reviewer') return objecting(finding('Say more'));
      if (call.role === 're-reviewer') return { verdicts: [{ id: 'F1', addressed: true }], findings: [] };
      if (call.role === 'final-reviewer') return CLEAN;
      if (p.calls.length === 2) both.open();
      await both.opened;
      // To run each attempt with the other's tests, Muster borrows their worktrees.
      for (const path of ['lib.txt', 'tests/a.txt']) await call.write(path, `${call.role} ${call.env.MUSTER_ATTEMPT}`);
      return DONE;
    },
  });
  const { code, text } = await p.muster('run', '--plan', 'plan.md', '--yes');
  expect(code, text).toBe(0);
  const [writer, fixer] = p.calls.filter(({ env }) => env.MUSTER_ATTEMPT === `${winner}`);
  expect([fixer.role, fixer.cwd]).toEqual(['fixer', writer.cwd]);
});
