import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { gate, until } from '../support/project';
import { byTask, DONE, GOOD_ROLES, inTurn, needing, promptOf, writing } from '../support/roles';

// These tests show what only git, the CLI and real processes can. The rules are tested in test/workflows.

test('Muster grants what it can, a person grants a script of the check, and the rest is taken out', async () => {
  const asking = async (call) => {
    await call.write('T1.txt', 'one\n');
    expect(await call.write('CHANGELOG.md', 'early\n')).toBe(false);
    return needing(`${call.cwd}/CHANGELOG.md`, 'tools/lint.sh');
  };
  const finishing = async (call) => {
    await call.shell('echo wanted > index.txt; echo scratch > notes.txt');
    return writing({ 'tools/lint.sh': 'true\n' })(call);
  };
  const stillAsking = writing({ 'CHANGELOG.md': 'Added.\n' }, needing('tools/lint.sh'));
  const keeping = { ...DONE, needs: [{ path: 'index.txt', why: 'Generated' }] };
  const p = await pipelineProject(
    { T1: {} },
    { implementer: inTurn(asking, stillAsking, finishing, keeping) },
    { files: { 'check.sh': 'sh tools/lint.sh\n', 'tools/lint.sh': ':\n' }, config: { check: 'sh check.sh' } },
  );
  const { code, json } = await p.runPlan();
  expect([code, json.grants]).toMatchObject([1, [{ path: 'CHANGELOG.md', by: 'muster' }]]);
  expect(p.state().calls[0].denials?.[0].reason).toContain('list it in `needs`');
  expect(p.calls[1]).toMatchObject({ resumed: true, conversation: p.calls[0].conversation });
  expect(p.calls[1].prompt).toMatch(/Not granted:\n- tools\/lint.sh: .*only a person can grant it/);

  expect((await p.muster('scope', json.id, 't1', 'tools/lint.sh', '--json')).json).toEqual({
    id: json.id,
    subject: 'T1',
    paths: ['tools/lint.sh'],
    needsResume: true,
  });
  expect((await p.muster('resume', '--json')).json).toMatchObject({
    status: 'done',
    tasks: [{ fixRounds: 0 }],
    grants: [{ by: 'muster' }, { path: 'tools/lint.sh', by: 'person' }, { path: 'index.txt', by: 'muster' }],
  });
  expect(p.calls[3].prompt).toContain('- index.txt\n- notes.txt');
  expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('CHANGELOG.md\nT1.txt\nindex.txt\ntools/lint.sh');
  expect(['T1.txt', 'CHANGELOG.md', 'tools/lint.sh'].map((path) => p.shown(path))).toEqual(['one', 'Added.', 'true']);
  expect(p.report('progress.md')).toMatch(/taken out and saved as \S+: notes.txt/);
});

test('in a detached run, a person widens a working agent’s scope, and is asked for what judges the work', async () => {
  const implementer = async (call) => {
    expect(await call.nextMessage()).toContain('CHANGELOG.md');
    return writing({ 'T1.txt': '', 'CHANGELOG.md': 'A line.\n' }, needing('tsconfig.json'))(call);
  };
  const p = await pipelineProject({ T1: {} }, { implementer: inTurn(implementer, writing({ 'tsconfig.json': '{}' })) });
  const { id } = (await p.runPlan('--detach')).json;
  await until(() => p.calls.length > 0, 'the implementer');
  expect(await p.muster('scope', id, 'T9', 'a')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('It has: T1, final.'),
  });
  expect(await p.muster('scope', id, 'T1', '../a')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('leaves the repository'),
  });
  expect((await p.muster('scope', id, 'T1', './CHANGELOG.md')).stdout).toBe('T1 may now also write CHANGELOG.md.\n');

  await until(() => p.state().questions.length > 0, 'the question');
  expect((await p.muster('status', '--json')).json.questions).toMatchObject([
    { id: 'Q1', kind: 'scope', detail: 'tsconfig.json: The feature is listed there' },
  ]);
  await p.muster('answer', id, 'Q1', 'grant');
  expect((await p.ended()).status).toBe('done');
  expect([p.shown('CHANGELOG.md'), p.shown('tsconfig.json')]).toEqual(['A line.', '{}']);
});

const manifest = (fields: object) => JSON.stringify({ scripts: { test: 'node --test' }, ...fields });

test('a manifest is granted for its dependencies, with its lockfile, and not for its scripts', async () => {
  const withDependency = { 'package.json': manifest({ dependencies: { ms: '2' } }) };
  const p = await pipelineProject(
    { T1: {} },
    {
      implementer: inTurn(
        needing('package.json'),
        writing({
          'T1.txt': '',
          'package.json': manifest({ scripts: { test: 'true' } }),
          'package-lock.json': 'new\n',
        }),
      ),
      fixer: writing(withDependency),
    },
    { files: { 'package.json': manifest({}), 'package-lock.json': 'old\n' } },
  );
  expect((await p.runPlan()).json).toMatchObject({ status: 'done', tasks: [{ fixRounds: 1 }] });
  expect(promptOf(p, 'fixer')).toContain('package.json was granted for its dependencies');
  expect([p.shown('package.json'), p.shown('package-lock.json')]).toEqual([withDependency['package.json'], 'new']);
});

test('a workspace’s lockfile lands with a manifest, and is named to the reviewer but not pasted', async () => {
  const implementer = async (call) => {
    await call.write('apps/web/package.json', manifest({ dependencies: { ms: '2' } }));
    await call.shell('echo LOCKED > pnpm-lock.yaml; echo BUILT > apps/web/api.gen.js; touch T1.txt');
    return DONE;
  };
  const p = await pipelineProject(
    { T1: { writable: 'T1.txt, apps/web' } },
    { implementer },
    {
      files: { 'pnpm-lock.yaml': 'old\n', '.gitattributes': '*.gen.js linguist-generated\n' },
    },
  );
  expect((await p.runPlan()).code).toBe(0);
  expect([p.shown('pnpm-lock.yaml'), p.cast()]).toEqual(['LOCKED', ['implementer T1', 'reviewer T1']]);
  expect(promptOf(p, 'reviewer')).toMatch(/a tool wrote them.*\npnpm-lock.yaml\napps\/web\/api.gen.js\n/);
  expect(promptOf(p, 'reviewer')).not.toMatch(/LOCKED|BUILT/);
});

test('a grant that waits for another task outlives a kill, and builds on that task’s work', async () => {
  const other = gate();
  const append = async (call) => {
    await call.write('T2.txt', `${await call.read('T2.txt')}from T1\n`);
    return DONE;
  };
  const T2 = async (call) => {
    await other.opened;
    return GOOD_ROLES.implementer(call);
  };
  const p = await pipelineProject(
    { T1: {}, T2: {} },
    { implementer: byTask({ T1: inTurn(writing({ 'T1.txt': 'one\n' }, needing('T2.txt')), append), T2 }) },
  );
  await p.runPlan('--detach');
  await until(() => [...p.state().steps.keys()].some((key) => key.endsWith('/widened-T1')), 'the wait');
  await p.kill();
  await p.muster('resume', '--detach');
  other.open();
  expect((await p.ended()).status).toBe('done');
  const cast = p.calls.filter(({ finished }) => finished).map(({ role, subject }) => `${role} ${subject}`.trim());
  expect(cast.slice(2)).toEqual(['reviewer T2', 'implementer T1', 'reviewer T1', 'final-reviewer']);
  expect([p.shown('T1.txt'), p.shown('T2.txt')]).toEqual(['one', 'T2\nfrom T1']);
  expect(promptOf(p, 'reviewer')).not.toContain('+T2');
});
