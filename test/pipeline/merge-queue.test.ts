import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { until, WRITING_HOME } from '../support/project';
import { CLEAN, DONE, GOOD_ROLES, inTurn } from '../support/roles';

/** Red where T1 and T2 are both there, unless one has been fixed. */
const NOT_BOTH = 'test ! -f T1.txt || test ! -f T2.txt || grep -q fixed T1.txt T2.txt';
const second = (p) => async (call) => {
  if (call.subject === 'T2') await until(() => p().state().tasks[0].status === 'done');
  return GOOD_ROLES.implementer(call);
};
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
  test('sends work that is red only once merged to a fixer on the new head, who may write in both scopes', async () => {
    const p = await pipelineProject(
      { T1: {}, T2: {} },
      {
        implementer: second(() => p),
        fixer: async (call) => (await call.write('T1.txt', 'fixed\n')) && !(await call.write('README.md', '')) && DONE,
      },
      { config: { check: NOT_BOTH } },
    );
    const { code, json } = await p.runPlan();
    expect(code).toBe(0);
    expect(p.cast().slice(-4)).toEqual(['reviewer T2', 'fixer T2', 'reviewer T2', 'final-reviewer']);
    expect(everPointedTo(p, json.branch).map((commit) => filesAt(p, commit).join())).toEqual([
      'T1.txt,T2.txt',
      'T1.txt',
      '',
    ]);
    expect(p.shown('T1.txt')).toBe('fixed');
    const [implementer, fixer] = ['implementer', 'fixer'].map((role) =>
      p.calls.find((call) => call.role === role && call.subject === 'T2'),
    );
    expect(fixer.prompt.includes(`You now work in ${fixer.cwd}.`)).toBe(fixer.cwd !== implementer.cwd);
  });

  test('blocks a task after two repairs, and the branch never has it', async () => {
    const p = await pipelineProject(
      { T1: {}, T2: {} },
      { implementer: second(() => p), fixer: () => DONE },
      { config: { check: NOT_BOTH } },
    );
    const { json } = await p.runPlan();
    expect(json.tasks[1]).toMatchObject({ status: 'blocked', reason: expect.stringContaining('after 2 repairs') });
    expect(p.cast().filter((call) => call === 'fixer T2')).toHaveLength(2);
    expect(everPointedTo(p, json.branch).flatMap((commit) => filesAt(p, commit))).toEqual(['T1.txt']);
  });

  test('with no check, holds a task to the verify of those merged before it', async () => {
    const p = await pipelineProject({ T1: { verify: NOT_BOTH }, T2: {} }, { implementer: second(() => p) });
    expect((await p.runPlan()).code).toBe(0);
    expect(p.cast()).toContain('fixer T2');
  });

  test('tests tasks that wait together as one batch, and splits it when it is red', async () => {
    const check = `echo $(ls *.txt) >> "$HOME/checked"; while [ -f T1.txt ] && [ ! -f "$HOME/go" ]; do sleep 0.05; done; test ! -f T4.txt || grep -q fixed T4.txt`;
    const reviewed = (count) => p.state().history.filter(({ kind }) => kind === 'work.reviewed').length >= count;
    const p = await pipelineProject(
      { T1: {}, T2: {}, T3: {}, T4: {} },
      { reviewer: async ({ subject }) => (await until(() => reviewed(subject[1] - 1))) && CLEAN },
      { config: { ...WRITING_HOME, check } },
    );
    const running = p.runPlan();
    await until(() => p.calls.length >= 8 && reviewed(4) && p.state().leases.size === 0);
    p.write({ '../home/go': '' });
    expect((await running).code).toBe(0);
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
  });

  test('does not check a tree again that is known to be green', async () => {
    const check = 'echo ran >> "$HOME/checked"';
    const p = await pipelineProject({ T1: { verify: check } }, {}, { config: { ...WRITING_HOME, check } });
    expect((await p.runPlan('--land')).code).toBe(0);
    expect(p.read('../home/checked')).toBe('ran\nran\n');
  });

  test('gives a conflict to a resolver, whose work is reviewed, and takes no conflict markers', async () => {
    const p = await pipelineProject(
      { T1: {} },
      {
        implementer: (call) => {
          if (p.calls.length === 1) commitOnBranch(p, 'theirs\n');
          return GOOD_ROLES.implementer(call);
        },
        resolver: inTurn(
          DONE,
          async (call) =>
            /^<{7}.*theirs.*T1/s.test(await call.read('T1.txt')) &&
            (await call.write('T1.txt', 'theirs\nT1\n')) &&
            DONE,
        ),
      },
    );
    expect([(await p.runPlan()).code, p.shown('T1.txt'), p.worktrees()]).toEqual([0, 'theirs\nT1', []]);
    expect(p.cast().slice(2)).toEqual(['resolver T1', 'resolver T1', 'reviewer T1']);
    expect(p.calls[3].prompt).toContain('Conflict markers are still in T1.txt');
  });

  test('saves what a resolver that gave up had written, and a retry goes straight back to the queue', async () => {
    const givingUp = async (call) => (await call.write('new.txt', 'half\n')) && { status: 'BLOCKED', summary: 'No' };
    const p = await pipelineProject(
      { T1: { writable: '*.txt' } },
      {
        implementer: (call) => {
          commitOnBranch(p, 'theirs\n');
          return GOOD_ROLES.implementer(call);
        },
        resolver: inTurn(givingUp, givingUp, async (call) => (await call.write('T1.txt', 'both\n')) && DONE),
      },
    );
    const { code, json } = await p.runPlan();
    const patch = readdirSync(json.reports).find((name) => name.startsWith('failed-merge'));
    expect([code, p.report(patch), p.worktrees()]).toEqual([1, expect.stringContaining('+half'), []]);
    expect([(await p.muster('resume')).code, p.cast().slice(4)]).toEqual([0, ['resolver T1', 'reviewer T1']]);
  });
});

describe('revert', () => {
  test('after a squashed landing lands too', async () => {
    const p = await pipelineProject({ T1: {}, T2: {} });
    const { id } = (await p.runPlan()).json;
    for (const args of [
      ['land', '--squash'],
      ['revert', id, 'T1'],
      ['land', '--squash'],
    ])
      expect((await p.muster(...args)).code).toBe(0);
    expect([filesAt(p, 'main'), p.git('rev-list', '--count', 'main')]).toEqual([['T2.txt'], '3']);
  });

  test('undoes one task with a new commit, and names those that depend on it', async () => {
    const p = await pipelineProject({ T1: {}, T2: { depends: 'T1' }, T3: { depends: 'T2' }, T4: {} });
    const { json } = await p.runPlan();
    const before = p.git('rev-parse', json.branch);
    const { code, text } = await p.muster('revert', json.id, 'T1');
    expect([code, text]).toEqual([0, expect.stringContaining('depend on it: T2, T3')]);
    expect(filesAt(p, json.branch)).toEqual(['T2.txt', 'T3.txt', 'T4.txt']);
    expect(p.git('rev-parse', `${json.branch}~`)).toBe(before);
    expect(p.report('progress.md')).toMatch(/^T1: reverted to \w{7}$/m);
    expect([(await p.muster('revert', json.id, 'T1')).code, p.state().status]).toEqual([2, 'done']);
  });

  test('is refused where the branch would be red without the task', async () => {
    const p = await pipelineProject({ T1: {}, T2: { depends: 'T1', verify: 'test -f T1.txt' } });
    const { json } = await p.runPlan();
    expect((await p.muster('revert', json.id, 'T1')).code).toBe(1);
    expect([filesAt(p, json.branch), p.state().status]).toEqual([['T1.txt', 'T2.txt'], 'done']);
  });
});
