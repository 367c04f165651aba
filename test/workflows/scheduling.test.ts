import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { until } from '../support/project';
import { DONE, GOOD_ROLES } from '../support/roles';

test('a task starts from the head that has its dependencies, and is told only of those', async () => {
  const p = memoryPipeline(
    {
      T1: { readonly: true, accept: 'the place is known' },
      T2: {},
      T3: { depends: 'T1, T2' },
      T4: { accept: 'a secret of T4' },
    },
    {
      implementer: async (call) =>
        (call.subject !== 'T3' || (await call.read('T2.txt'))) && GOOD_ROLES.implementer(call),
    },
  );
  expect((await p.runPlan()).code).toBe(0);
  expect(p.cast().filter((call) => call.endsWith('T1'))).toEqual(['explorer T1']);
  expect(p.report('task-3-brief.md')).toMatch(/Builds on T1.*README\.md:1.*Builds on T2.*Did it/s);
  expect(p.report('task-3-brief.md')).not.toContain('a secret of T4');
});

test('independent tasks run side by side', async () => {
  const p = memoryPipeline(
    { T1: {}, T2: {}, T3: {} },
    { implementer: async (call) => (await until(() => p.calls.length >= 3)) && GOOD_ROLES.implementer(call) },
  );
  expect((await p.runPlan()).code).toBe(0);
  expect(p.cast().slice(0, 3)).toEqual(['implementer T1', 'implementer T2', 'implementer T3']);
});

test.each([
  ['with a parallel limit of 1', {}, { maxParallel: 1 }],
  ['whose scopes may overlap', { writable: '*.txt' }, {}],
  ['that name no files', { writable: '-' }, {}],
])('tasks %s run one after the other, the longest chain first', async (_, keys, limits) => {
  const seen = [];
  const implementer = (call) => {
    const names = Object.keys(call.files()).filter((name) => name.endsWith('.txt'));
    seen.push(`${call.subject}: ${names.sort()}`);
    return GOOD_ROLES.implementer(call);
  };
  const p = memoryPipeline({ T1: keys, T2: keys, T3: { ...keys, depends: 'T2' } }, { implementer });
  await p.runPlan({ limits });
  expect(seen).toEqual(['T2: ', 'T1: T2.txt', 'T3: T1.txt,T2.txt']);
});

test('the next link of a chain keeps its place while the last one is merged', async () => {
  const chain = { T2: { depends: 'T1' }, T3: { depends: 'T2' } };
  const implementer = async (call) => {
    if (call.subject === 'T4') await until(() => p.cast().includes('implementer T2'));
    return GOOD_ROLES.implementer(call);
  };
  const p = memoryPipeline({ T1: {}, ...chain, T4: {}, T5: {} }, { implementer });
  expect((await p.runPlan({ limits: { maxParallel: 2 } })).code).toBe(0);
  expect(p.cast().filter((call) => /^implementer T[25]/.test(call))).toEqual(['implementer T2', 'implementer T5']);
});

test('a plan of another tool runs as it is, tested by the project’s check', async () => {
  const plan =
    '# Tasks\n\n## Phase 1: Setup\n\n- [x] T001 Create old.txt\n- [ ] T002 [P] Create src/a.txt\n\n## Phase 2: More\n\n- [ ] T003 Create src/b.txt\n';
  const implementer = async (call) =>
    (await call.write(call.subject === 'T002' ? 'src/a.txt' : 'src/b.txt', 'x')) && DONE;
  const p = memoryPipeline(
    {},
    { implementer },
    { config: { check: 'echo checked' }, commands: { 'echo checked': () => true } },
  );
  expect((await p.runPlan({ plan })).json.tasks).toMatchObject([
    { id: 'T002', status: 'done' },
    { id: 'T003', status: 'done' },
  ]);
  expect(p.calls[1].prompt).toContain('`echo checked` passed');
});
