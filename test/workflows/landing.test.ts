import { describe, expect, test } from 'vitest';
import { type MemoryOptions, memoryPipeline, memoryProject } from '../memory/project';
import { CLEAN, DONE, finding, GOOD_ROLES, objecting } from '../support/roles';
import { byMember, failing, memorySquad, named, ownFile, writing } from './formation';

/** Makes a finished unit run that has written `new.txt`. */
async function finished({ agent, ...options }: MemoryOptions = {}) {
  const p = memoryProject({ ...options, agent: { ...GOOD_ROLES, agent: writing('new.txt'), ...agent } });
  const { code } = await p.run({ task: 'Add it' });
  return { ...p, code, tips: () => [p.repo.tip('main'), p.repo.tip(p.branch)] };
}

const onMain = (p) => Object.keys(p.repo.files('main')).sort();

test('work that is known to be green lands with no second check', async () => {
  const p = await finished({ config: { check: 'true' } });
  expect([(await p.land()).ok, p.repo.tip('main'), p.ran.length]).toEqual([true, p.repo.tip(p.branch), 1]);
});

test('a squash is one commit with the task’s title, on a target that has moved', async () => {
  const p = await finished();
  p.commit({ 'other.txt': 'other\n' });
  expect((await p.land({ form: 'squash' })).ok).toBe(true);
  expect(p.repo.subjects(p.state().spec.base, 'main')).toEqual(['Add it', 'A commit of the user']);
  expect(onMain(p)).toEqual(['README.md', 'new.txt', 'other.txt']);
});

test('the work is checked together with a target that has moved, and is refused where that is red', async () => {
  const commands = { 'not both': (files) => !('new.txt' in files && 'other.txt' in files) };
  const p = await finished({ config: { check: 'not both' }, commands });
  p.commit({ 'other.txt': 'other\n' });
  const before = p.tips();
  expect(await p.land()).toMatchObject({ ok: false, message: expect.stringContaining('together with main') });
  expect([p.tips(), p.state().status, p.state().landed]).toEqual([before, 'done', undefined]);
});

describe.each(['merge', 'squash'])('a %s onto a target that moves while it is checked', (form) => {
  async function overtaken(times: number) {
    let left = 0;
    const commands = { overtake: () => left-- <= 0 || !p.commit({ [`other-${left}.txt`]: 'other\n' }) };
    const p = memoryProject({ config: { check: 'overtake' }, commands, agent: writing('new.txt') });
    await p.run();
    p.commit({ 'first.txt': 'first\n' });
    left = times;
    return { ...p, outcome: await p.land({ form }) };
  }

  test('is merged and checked again, and lands', async () => {
    const p = await overtaken(2);
    expect([p.outcome.ok, onMain(p)]).toEqual([
      true,
      ['README.md', 'first.txt', 'new.txt', 'other-0.txt', 'other-1.txt'],
    ]);
    expect([p.ran.at(-1).files, p.cast()]).toEqual([p.repo.files('main'), ['agent']]);
  });

  test('is refused after five tries, and can be landed later', async () => {
    const p = await overtaken(5);
    expect([p.outcome.ok, onMain(p).includes('new.txt')]).toEqual([false, false]);
    expect((await p.land({ form })).ok).toBe(true);
  });
});

test('the --yes that started a run with no --land lets no agent resolve a later landing unasked', async () => {
  const p = memoryProject({ agent: writing('README.md') });
  await p.run({ yes: true });
  p.commit({ 'README.md': 'Theirs.\n' });
  const outcome = await p.land({ person: () => 'cancel' });
  expect([outcome.ok, p.state().questions.map(({ kind }) => kind), p.cast()]).toEqual([false, ['conflict'], ['agent']]);
});

test('work whose check is red is refused', async () => {
  const p = await finished({ config: { check: 'test ! -f new.txt' } });
  expect([p.code, (await p.land()).ok, onMain(p)]).toEqual([1, false, ['README.md']]);
});

describe('a conflict', () => {
  async function conflicting() {
    const p = await finished({
      agent: {
        resolver: async (call) => (await call.write('new.txt', 'ours\n')) && DONE,
        reviewer: ({ prompt }) =>
          prompt.includes('\n-theirs') && p.repo.files('main')['new.txt'] === 'theirs\n'
            ? objecting(finding('Theirs is lost'))
            : CLEAN,
        fixer: async (call) => (await call.write('new.txt', 'theirs\nours\n')) && DONE,
      },
    });
    p.commit({ 'new.txt': 'theirs\n' });
    return p;
  }

  test.each([
    ['no one is there', {}],
    ['a person declines', { person: () => 'cancel' }],
  ])('is refused, and pays no resolver, where %s', async (_, options) => {
    const p = await conflicting();
    const before = p.tips();
    expect(await p.land(options)).toMatchObject({ ok: false, message: expect.stringContaining('main in new.txt') });
    expect([p.cast(), p.tips()]).toEqual([['agent'], before]);
  });

  test.each([
    ['--yes', { yes: true }],
    ['a person', { person: () => 'resolve' }],
  ])('goes to a resolver on the word of %s, and the target moves only once that is right', async (_, options) => {
    const p = await conflicting();
    expect((await p.land(options)).ok).toBe(true);
    expect(p.cast()).toEqual(['agent', 'resolver', 'reviewer', 'fixer', 're-reviewer']);
    expect(p.repo.subjects(p.state().spec.base, 'main')).toContain(`Merge ${p.branch} into main`);
    expect([p.repo.files('main')['new.txt'], p.worktrees()]).toEqual(['theirs\nours\n', []]);
  });
});

test('a conflict whose resolver fails still says how to go on', async () => {
  const p = await finished({ agent: { resolver: failing } });
  p.commit({ 'new.txt': 'theirs\n' });
  expect(await p.land({ yes: true })).toMatchObject({ ok: false, cause: { kind: 'conflict', target: 'main' } });
});

test('a landing that fails after --land fails the run, and a resume lands it with no agent', async () => {
  const agent = (call) => {
    p.commit({ 'new.txt': 'in the way\n' });
    return writing('new.txt')(call);
  };
  const p = memoryProject({ agent });
  expect((await p.run({ land: true })).json).toMatchObject({ status: 'failed', landed: null });
  p.repo.point('main', p.state().spec.base);
  expect([(await p.resume()).code, p.repo.files('main')['new.txt'], p.calls.length]).toEqual([0, 'new.txt', 1]);
});

test('a squad’s work of which a share is unbuilt does not land by itself', async () => {
  const p = memorySquad({ members: named('a', 'b') }, { member: byMember({ a: ownFile, b: failing }) });
  expect((await p.launch({ land: true })).json).toMatchObject({ status: 'failed', landed: null });
});

test('the finished tasks of a run that has paused can land, and the run can then go on', async () => {
  const p = memoryPipeline({ T1: {}, T2: { depends: 'T1' } });
  expect((await p.runPlan({ limits: { budgetUsd: 0.02 } })).code).toBe(3);
  p.commit({ 'other.txt': 'other\n' });
  expect([(await p.land()).ok, p.repo.files('main')['T1.txt'], p.state().status]).toEqual([true, 'T1\n', 'paused']);
  expect([(await p.resume({ limits: { budgetUsd: 1 } })).code, (await p.land()).ok]).toEqual([0, true]);
  expect(p.repo.files('main')).toMatchObject({ 'T2.txt': 'T2\n', 'other.txt': 'other\n' });
  expect(p.calls).toHaveLength(5);
});
