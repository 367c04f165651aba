import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { until, WRITING_HOME } from '../support/project';
import { CLEAN, DONE, GOOD_ROLES, inTurn, writing } from '../support/roles';

// These tests show what only git, the CLI and real processes can. The rules are tested in test/workflows.

const everPointedTo = (p, branch) => p.git('reflog', '--format=%H', branch).split('\n');
const filesAt = (p, commit) =>
  p
    .git('ls-tree', '--name-only', commit)
    .split('\n')
    .filter((name) => name.endsWith('.txt'));

/** A person's commit on the run's branch, made while the task is being written. */
function commitOnBranch(p, content) {
  const script = `git worktree add -q ../side muster/${p.state().id} && cd ../side && printf '%s' "$0" > T1.txt && git add -A && git commit -qm Theirs && cd - && git worktree remove ../side`;
  execFileSync('sh', ['-c', script, content], { cwd: p.root, env: p.env });
}

describe('the merge queue', () => {
  test('tests waiting tasks as one batch, splits a red one, and moves the branch only to green commits', async () => {
    const check = `echo $(ls *.txt) >> "$HOME/checked"; while [ -f T1.txt ] && [ ! -f "$HOME/go" ]; do sleep 0.05; done; test ! -f T4.txt || grep -q fixed T1.txt`;
    const reviewed = (count) => p.state().history.filter(({ kind }) => kind === 'work.reviewed').length >= count;
    const p = await pipelineProject(
      { T1: {}, T2: {}, T3: {}, T4: {} },
      {
        reviewer: async ({ subject }) => (await until(() => reviewed(subject[1] - 1))) && CLEAN,
        fixer: writing({ 'T1.txt': 'fixed\n' }),
      },
      // A proof would decide in which order the tasks reach the queue.
      { config: { ...WRITING_HOME, check, proof: false } },
    );
    const running = p.runPlan();
    await until(() => p.calls.length >= 8 && reviewed(4) && p.state().leases.size === 0);
    p.write({ '../home/go': '' });
    const { code, json } = await running;
    expect([code, p.shown('T1.txt')]).toEqual([0, 'fixed']);
    const all = 'T1.txt T2.txt T3.txt T4.txt';
    // The red batch and the red half are each run twice, in case they are flaky.
    expect(p.read('../home/checked').split('\n').slice(1, -1)).toEqual([
      'T1.txt',
      all,
      all,
      'T1.txt T2.txt T3.txt',
      all,
      all,
      all,
    ]);
    expect(everPointedTo(p, json.branch).map((commit) => filesAt(p, commit).join(' '))).toEqual([
      all,
      'T1.txt T2.txt T3.txt',
      'T1.txt',
      '',
    ]);
    const [implementer, fixer] = ['implementer', 'fixer'].map((role) =>
      p.calls.find((call) => call.role === role && call.subject === 'T4'),
    );
    expect(fixer.prompt.includes(`You now work in ${fixer.cwd}.`)).toBe(fixer.cwd !== implementer.cwd);
  });

  test('judges by the settings that the run started with, and the branch never has a blocked task', async () => {
    const implementer = (call) => {
      p.write({ '.formation/config.yaml': 'check: "true"\n' });
      return GOOD_ROLES.implementer(call);
    };
    const p = await pipelineProject(
      { T1: {} },
      { implementer, fixer: () => DONE },
      { config: { check: 'test ! -f T1.txt' } },
    );
    const { code, json } = await p.runPlan();
    expect([code, json.tasks[0].reason]).toEqual([1, expect.stringContaining('after 2 repairs')]);
    expect(everPointedTo(p, json.branch).flatMap((commit) => filesAt(p, commit))).toEqual([]);
  });

  test('does not check a tree again that is known to be green', async () => {
    const check = 'echo ran >> "$HOME/checked"';
    const p = await pipelineProject({ T1: { verify: check } }, {}, { config: { ...WRITING_HOME, check } });
    expect((await p.runPlan('--land')).code).toBe(0);
    expect(p.read('../home/checked')).toBe('ran\nran\n');
  });

  test('saves what a resolver that gave up had written, and takes no conflict markers from the next', async () => {
    const givingUp = writing({ 'new.txt': 'half\n' }, { status: 'BLOCKED', summary: 'No' });
    const resolving = async (call) =>
      /^<{7}.*theirs.*T1/s.test(await call.read('T1.txt')) && (await call.write('T1.txt', 'theirs\nT1\n')) && DONE;
    const p = await pipelineProject(
      { T1: { writable: '*.txt' } },
      {
        implementer: (call) => {
          commitOnBranch(p, 'theirs\n');
          return GOOD_ROLES.implementer(call);
        },
        resolver: inTurn(givingUp, givingUp, DONE, resolving),
      },
    );
    const { code, json } = await p.runPlan();
    const patch = readdirSync(json.reports).find((name) => name.startsWith('failed-merge'));
    expect([code, p.report(patch), p.worktrees()]).toEqual([1, expect.stringContaining('+half'), []]);
    expect([(await p.muster('resume')).code, p.shown('T1.txt'), p.worktrees()]).toEqual([0, 'theirs\nT1', []]);
    expect(p.cast().slice(4)).toEqual(['resolver T1', 'resolver T1', 'reviewer T1']);
    expect(p.calls[5].prompt).toContain('Conflict markers are still in T1.txt');
  });
});

test('a revert is a new commit unless it would be red, is made once, and lands after a squash', async () => {
  const p = await pipelineProject({ T1: {}, T2: { depends: 'T1', verify: 'test -f T1.txt' }, T3: { depends: 'T2' } });
  const { id, branch } = (await p.runPlan()).json;
  expect((await p.muster('revert', id, 'T1')).code).toBe(1);
  expect([filesAt(p, branch), p.state().status]).toEqual([['T1.txt', 'T2.txt', 'T3.txt'], 'done']);

  expect((await p.muster('land', '--squash')).code).toBe(0);
  const before = p.git('rev-parse', branch);
  const { code, text } = await p.muster('revert', id, 'T2');
  expect([code, text]).toEqual([0, expect.stringContaining('depend on it: T3')]);
  expect([filesAt(p, branch), p.git('rev-parse', `${branch}~`)]).toEqual([['T1.txt', 'T3.txt'], before]);
  expect([(await p.muster('revert', id, 'T2')).code, p.state().status]).toEqual([2, 'done']);

  expect((await p.muster('land', '--squash')).code).toBe(0);
  expect([filesAt(p, 'main'), p.git('rev-list', '--count', 'main')]).toEqual([['T1.txt', 'T3.txt'], '3']);
});
