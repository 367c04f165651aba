import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { gate, until } from '../support/project';
import { byTask, DONE, GOOD_ROLES, inTurn, needing, promptOf, writing } from '../support/roles';

test('a needed path is granted in the same conversation, at no fix round, and everyone is shown', async () => {
  const first = async (call) => {
    await call.write('T1.txt', 'one\n');
    expect(await call.write('CHANGELOG.md', 'early\n')).toBe(false);
    return needing(`${call.cwd}/CHANGELOG.md`);
  };
  const p = memoryPipeline({ T1: {} }, { implementer: inTurn(first, writing({ 'CHANGELOG.md': 'Added.\n' })) });
  expect((await p.runPlan()).json).toMatchObject({
    status: 'done',
    tasks: [{ fixRounds: 0 }],
    grants: [{ subject: 'T1', path: 'CHANGELOG.md', why: 'The feature is listed there', by: 'muster' }],
  });
  expect(p.cast()).toEqual(['implementer T1', 'implementer T1', 'reviewer T1']);
  expect(p.calls[1]).toMatchObject({ resumed: true, conversation: p.calls[0].conversation });
  expect([p.shown('T1.txt'), p.shown('CHANGELOG.md')]).toEqual(['one', 'Added.']);
  expect(p.state().calls[0].denials?.[0].reason).toContain('list it in `needs`');
  for (const text of [p.report('progress.md'), p.report('summary.md'), promptOf(p, 'reviewer')]) {
    expect(text).toContain('CHANGELOG.md: The feature is listed there');
  }
});

test.each([
  ['migrations/1.sql', 'it is forbidden'],
  ['check.sh', 'only a person can grant it'],
  ['tools/lint.sh', 'only a person can grant it'],
  ['eslint.config.js', 'only a person can grant it'],
])('Muster does not grant %s, and names the command with which a person does', async (path, reason) => {
  const implementer = inTurn(needing(path), needing(path), writing({ 'T1.txt': 'one\n', [path]: 'true\n' }));
  const p = memoryPipeline(
    { T1: { forbidden: 'migrations' } },
    { implementer },
    {
      files: { 'check.sh': 'sh tools/lint.sh\n', 'tools/lint.sh': ':\n' },
      config: { check: 'sh check.sh' },
      commands: { 'sh check.sh': () => true },
    },
  );
  const { code, json } = await p.runPlan();
  expect([code, json.grants, p.calls.length]).toEqual([1, [], 2]);
  expect(p.calls[1].prompt).toMatch(new RegExp(`Not granted:\n- ${path}: .*${reason}`));
  expect(json.tasks[0].reason).toContain(`muster scope ${json.id} T1 ${path}`);

  p.record([{ kind: 'scope.granted', subject: 'T1', path, why: '', by: 'person' }]);
  expect((await p.resume()).json).toMatchObject({ status: 'done', grants: [{ path, by: 'person' }] });
  expect(p.shown(path)).toBe('true');
});

test('a granted folder leaves out what is forbidden in it, and what judges the work', async () => {
  const written: boolean[] = [];
  const second = async (call) => {
    for (const name of ['a.md', 'secret/b.md', 'check.sh', 'Makefile'])
      written.push(await call.write(`docs/${name}`, ':\n'));
    return GOOD_ROLES.implementer(call);
  };
  const p = memoryPipeline(
    { T1: { forbidden: 'docs/secret' } },
    { implementer: inTurn(needing('docs', '**', '../x'), second) },
    {
      files: { 'docs/check.sh': 'true\n' },
      config: { check: 'sh docs/check.sh' },
      commands: { 'sh docs/check.sh': () => true },
    },
  );
  expect((await p.runPlan()).json).toMatchObject({ status: 'done', grants: [{ path: 'docs' }] });
  expect(written).toEqual([true, false, false, false]);
});

test('a person who is there is asked for what judges the work', async () => {
  const p = memoryPipeline(
    { T1: {} },
    { implementer: inTurn(needing('tsconfig.json'), writing({ 'T1.txt': '', 'tsconfig.json': '{}' })) },
  );
  const { json } = await p.runPlan({ person: () => 'grant' });
  expect(p.state().questions).toMatchObject([{ kind: 'scope', detail: 'tsconfig.json: The feature is listed there' }]);
  expect(json).toMatchObject({ status: 'done', grants: [{ path: 'tsconfig.json', by: 'person' }] });
  expect(p.shown('tsconfig.json')).toBe('{}');
});

test('before what a command changed outside the scope is taken out, the agent can ask to keep it', async () => {
  const first = (call) => {
    for (const path of ['T1.txt', 'index.txt', 'notes.txt']) call.change(path, 'new\n');
    return DONE;
  };
  const p = memoryPipeline(
    { T1: {} },
    { implementer: inTurn(first, { ...DONE, needs: [{ path: 'index.txt', why: 'Generated' }] }) },
  );
  expect((await p.runPlan()).json).toMatchObject({ status: 'done', tasks: [{ fixRounds: 0 }] });
  expect(p.cast()).toEqual(['implementer T1', 'implementer T1', 'reviewer T1']);
  expect(p.calls[1].prompt).toContain('- index.txt\n- notes.txt');
  expect(p.changed()).toEqual(['T1.txt', 'index.txt']);
});

test.each(['goes on', 'is stopped and resumed'])(
  'a grant waits for the task that is writing there, and builds on its work, if the run %s',
  async (fate) => {
    const other = gate();
    const append = async (call) => {
      await call.write('T2.txt', `${await call.read('T2.txt')}from T1\n`);
      return DONE;
    };
    const T2 = async (call) => {
      await other.opened;
      return GOOD_ROLES.implementer(call);
    };
    const p = memoryPipeline(
      { T1: {}, T2: {} },
      { implementer: byTask({ T1: inTurn(writing({ 'T1.txt': 'one\n' }, needing('T2.txt')), append), T2 }) },
    );
    let running = p.runPlan();
    await until(() => [...p.state().steps.keys()].some((key) => key.endsWith('/widened-T1')), 'the wait');
    if (fate !== 'goes on') {
      p.stop();
      await running;
      running = p.resume();
    }
    other.open();
    expect((await running).json.status).toBe('done');
    const cast = p.calls.filter(({ finished }) => finished).map(({ role, subject }) => `${role} ${subject}`.trim());
    expect(cast.slice(2)).toEqual(['reviewer T2', 'implementer T1', 'reviewer T1', 'final-reviewer']);
    expect([p.shown('T1.txt'), p.shown('T2.txt')]).toEqual(['one', 'T2\nfrom T1']);
    expect(promptOf(p, 'reviewer')).not.toContain('+T2');
  },
);

test('two tasks that each need a path of the other both finish', async () => {
  const task = (own: string, wanted: string) =>
    inTurn(writing({ [`${own}.txt`]: '' }, needing(wanted)), writing({ [wanted]: own }));
  const p = memoryPipeline(
    { T1: { writable: 'T1.txt, a' }, T2: { writable: 'T2.txt, b' } },
    { implementer: byTask({ T1: task('T1', 'b/x'), T2: task('T2', 'a/x') }) },
  );
  expect((await p.runPlan()).code).toBe(0);
  expect([p.shown('b/x'), p.shown('a/x')]).toEqual(['T1', 'T2']);
});
