import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { until } from '../support/project';
import { CLEAN, DONE, GOOD_ROLES, inTurn, writing } from '../support/roles';

const commands = {
  /** This is red where T1 and T2 are both there, unless one has been fixed. */
  'not both': ({ 'T1.txt': one, 'T2.txt': two }) => !one || !two || (one + two).includes('fixed'),
};
const NOT_BOTH = { config: { check: 'not both' }, commands };
const second = (p) => async (call) => {
  if (call.subject === 'T2') await until(() => p().state().tasks[0].status === 'done');
  return GOOD_ROLES.implementer(call);
};
const namesIn = (files) =>
  Object.keys(files)
    .filter((name) => name.endsWith('.txt'))
    .sort()
    .join(' ');
const everOnBranch = ({ repo, branch }) => repo.reflogs.get(branch).map((commit) => namesIn(repo.files(commit)));

/** While the task is being written, a person commits the same file on the run's branch. */
const conflicting = (p) => (call) => {
  p().commit({ 'T1.txt': 'theirs\n' }, p().branch);
  return GOOD_ROLES.implementer(call);
};

test('sends work that is red only once merged to a fixer on the new head, who may write in both scopes', async () => {
  const p = memoryPipeline(
    { T1: {}, T2: {} },
    {
      implementer: second(() => p),
      fixer: async (call) => (await call.write('T1.txt', 'fixed\n')) && !(await call.write('README.md', '')) && DONE,
    },
    NOT_BOTH,
  );
  expect((await p.runPlan()).code).toBe(0);
  expect(p.cast().slice(-4)).toEqual(['reviewer T2', 'fixer T2', 'reviewer T2', 'final-reviewer']);
  expect(everOnBranch(p)).toEqual(['', 'T1.txt', 'T1.txt T2.txt']);
  expect(p.shown('T1.txt')).toBe('fixed');
});

test('blocks a task after two repairs, and the branch never has it', async () => {
  const p = memoryPipeline({ T1: {}, T2: {} }, { implementer: second(() => p), fixer: () => DONE }, NOT_BOTH);
  const { json } = await p.runPlan();
  expect(json.tasks[1]).toMatchObject({ status: 'blocked', reason: expect.stringContaining('after 2 repairs') });
  expect(p.cast().filter((call) => call === 'fixer T2')).toHaveLength(2);
  expect(everOnBranch(p)).toEqual(['', 'T1.txt']);
});

test('with no check, holds a task to the verify of those merged before it', async () => {
  const p = memoryPipeline({ T1: { verify: 'not both' }, T2: {} }, { implementer: second(() => p) }, { commands });
  expect((await p.runPlan()).code).toBe(0);
  expect(p.cast()).toContain('fixer T2');
});

test('tests tasks that wait together as one batch, and splits it when it is red', async () => {
  const reviewed = (count) => p.state().history.filter(({ kind }) => kind === 'work.reviewed').length >= count;
  const check = async (files) => {
    if (files['T1.txt']) await until(() => reviewed(4) && p.state().leases.size === 0);
    return files['T4.txt']?.includes('fixed') ?? true;
  };
  const p = memoryPipeline(
    { T1: {}, T2: {}, T3: {}, T4: {} },
    { reviewer: async ({ subject }) => (await until(() => reviewed(subject[1] - 1))) && CLEAN },
    { config: { check: 'check' }, commands: { check } },
  );
  expect((await p.runPlan()).code).toBe(0);
  const all = 'T1.txt T2.txt T3.txt T4.txt';
  const checked = p.ran.filter(({ command }) => command === 'check').map(({ files }) => namesIn(files));
  expect(checked).toEqual(['', 'T1.txt', all, 'T1.txt T2.txt T3.txt', all, all]);
  expect(p.cast().filter((call) => call.startsWith('fixer'))).toEqual(['fixer T4']);
});

test('gives a conflict to a resolver, who is told of a rejected commit, and whose work is reviewed', async () => {
  const p = memoryPipeline(
    { T1: {} },
    { implementer: conflicting(() => p), resolver: inTurn(DONE, writing({ 'T1.txt': 'theirs\nT1\n' })) },
  );
  expect([(await p.runPlan()).code, p.shown('T1.txt'), p.worktrees()]).toEqual([0, 'theirs\nT1', []]);
  expect(p.cast().slice(2)).toEqual(['resolver T1', 'resolver T1', 'reviewer T1']);
  expect(p.calls[3].prompt).toContain('Conflict markers are still in T1.txt');
});

test('blocks a task whose resolver gave up, and a retry goes straight back to the queue', async () => {
  const givingUp = writing({ 'new.txt': 'half\n' }, { status: 'BLOCKED', summary: 'No' });
  const p = memoryPipeline(
    { T1: { writable: '*.txt' } },
    { implementer: conflicting(() => p), resolver: inTurn(givingUp, givingUp, writing({ 'T1.txt': 'both\n' })) },
  );
  expect([(await p.runPlan()).code, p.worktrees()]).toEqual([1, []]);
  expect([(await p.resume()).code, p.cast().slice(4)]).toEqual([0, ['resolver T1', 'reviewer T1']]);
  expect(p.changed()).toEqual(['T1.txt']);
});

test('a task whose work has been taken off the run’s branch is not done, and a resume merges it again', async () => {
  const reviewer = async ({ subject }) => {
    if (subject === 'T1') return CLEAN;
    await until(() => p.state().tasks[0].status === 'done');
    p.repo.point(p.branch, p.state().spec.base);
    return CLEAN;
  };
  const p = memoryPipeline({ T1: {}, T2: {} }, { reviewer }, { config: { check: 'true' } });
  const { json } = await p.runPlan();
  expect([json.status, json.tasks[0].reason]).toEqual(['failed', expect.stringContaining('no longer on the run')]);
  expect([(await p.resume()).code, p.changed()]).toEqual([0, ['T1.txt', 'T2.txt']]);
  expect(p.cast().filter((call) => call.endsWith('T1'))).toEqual(['implementer T1', 'reviewer T1']);
});
