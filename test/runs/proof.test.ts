import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { WRITING_HOME } from '../support/project';
import { byTask, DONE, promptOf, writing } from '../support/roles';

const anywhere = (verify: string) => ({ verify, writable: '**' });
const proofs = ({ json }) => json.tasks.map(({ proof, proofNote }) => proof ?? proofNote);

test('the proof runs confined on the base with the tests, and leaves nothing for the next task', async () => {
  const seen: string[] = [];
  const p = await pipelineProject(
    {
      T1: anywhere('sh test.sh'),
      T2: { ...anywhere('sh empty-test.sh'), depends: 'T1' },
      T3: { ...anywhere('sh test.sh'), depends: 'T2' },
    },
    {
      implementer: byTask({
        T1: writing({
          'a.txt': 'apple\n',
          'test/fixtures/-wänted [1].txt': 'apple\n',
          'test/a.sh': 'cmp a.txt test/fixtures/*',
        }),
        T2: async (call) => {
          seen.push((await call.shell('ls . test')).output);
          return writing({ 'b.txt': 'banana\n', 'empty-test.sh': 'true\n' })(call);
        },
        // The old name must be gone from the base too, or the script below would be red for that reason alone.
        T3: async (call) => {
          await call.shell('mv test/a.sh test/moved.sh; echo more >c.txt');
          return DONE;
        },
      }),
    },
    {
      files: {
        '.gitignore': '*.log\n',
        'test.sh': `set -e
[ -e a.txt ] || touch left.log left.txt
touch ~/escaped || true
[ "$(ls test/*.sh | wc -l)" = 1 ]
sh test/*.sh`,
      },
    },
  );
  const ended = await p.runPlan();
  expect(proofs(ended)).toEqual(['red-to-green', 'always-green', 'always-green']);
  expect(seen).toEqual([expect.stringContaining('a.txt')]);
  expect(seen[0]).not.toContain('left');
  expect(existsSync(join(p.env.HOME, 'escaped'))).toBe(false);
  expect(promptOf(p, 'reviewer')).toContain('also passes without the change of T3');
  expect((await p.muster('status')).stdout).toMatch(/Proof +1 of 3 tasks proven; always green: T2, T3/);
  expect([p.worktrees(), p.git('status', '--porcelain', '--untracked-files=no')]).toEqual([[], '']);
});

test('a red that comes from a missing package, a missing program or a timeout proves nothing', async () => {
  const p = await pipelineProject(
    {
      T1: { verify: 'test -f node_modules/helper', writable: 'T1.txt' },
      T2: { verify: 'test -f T2.txt || sleep 60' },
      T3: { verify: 'bin/tool', writable: 'bin/, T3.txt' },
    },
    {
      implementer: byTask({
        T1: async (call) => {
          await call.shell('mkdir node_modules; touch node_modules/helper T1.txt');
          return DONE;
        },
        T3: async (call) => {
          await call.shell('mkdir bin; echo true >bin/tool; chmod +x bin/tool');
          return DONE;
        },
      }),
    },
    {
      files: { '.gitignore': 'node_modules\n' },
      config: { check: 'true', permissions: 'trust', limits: { checkMinutes: 0.05 } },
    },
  );
  const ended = await p.runPlan();
  expect(ended.code).toBe(0);
  expect(proofs(ended)).toEqual([
    'in the worktree of the proof, the command fails with the change too',
    'the command timed out without the change',
    'the change is in bin/tool, which the command itself uses',
  ]);
});

test('a proof that holds what the real test needs gives way, and costs no fix round', async () => {
  // Without the change, the test takes the lock and hangs. With it, the test waits until that has happened.
  const script = `if [ -e T1.txt ]; then until [ -e ~/began ]; do sleep 0.05; done; flock -n ~/lock true
elif [ ! -e ~/began ]; then flock ~/lock sh -c 'echo once >>~/began; sleep 600'; fi`;
  const p = await pipelineProject(
    { T1: { verify: 'sh test.sh' } },
    {},
    { files: { 'test.sh': script }, config: WRITING_HOME },
  );
  const { json } = await p.runPlan();
  expect(json.tasks).toMatchObject([{ status: 'done', fixRounds: 0, proof: 'always-green' }]);
  expect(readFileSync(join(p.env.HOME, 'began'), 'utf8')).toBe('once\n');
});
