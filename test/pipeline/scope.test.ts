import { expect, test } from 'vitest';
import { requestChanges } from '../../src/core/control/follow-up';
import { pipelineProject } from '../support/pipeline';
import { gate, until } from '../support/project';
import { CLEAN, DONE, finding, findingsIn, GOOD_ROLES, inTurn, objecting } from '../support/roles';

const needing = (...paths: string[]) => ({
  status: 'BLOCKED',
  summary: 'I need more.',
  needs: paths.map((path) => ({ path, why: 'The feature is listed there' })),
});
const writing =
  (files: Record<string, string>, reply: object = DONE) =>
  async (call) => {
    for (const [path, text] of Object.entries(files)) expect(await call.write(path, text), path).toBe(true);
    return reply;
  };
const byTask = (handlers) => (call) => (handlers[call.subject] ?? GOOD_ROLES.implementer)(call);
const promptOf = (p, role: string) => p.calls.findLast((call) => call.role === role).prompt;
const addressing =
  (...ids: string[]) =>
  ({ prompt }) => ({
    verdicts: findingsIn(prompt).map((id) => ({ id, addressed: ids.includes(id) })),
    findings: [],
  });

test('a path that a report needs is granted in the same conversation, at no fix round, and everyone is shown', async () => {
  const first = async (call) => {
    await call.write('T1.txt', 'one\n');
    expect(await call.write('CHANGELOG.md', 'early\n')).toBe(false);
    return needing(`${call.cwd}/CHANGELOG.md`);
  };
  const p = await pipelineProject({ T1: {} }, { implementer: inTurn(first, writing({ 'CHANGELOG.md': 'Added.\n' })) });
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
  const p = await pipelineProject(
    { T1: { forbidden: 'migrations' } },
    { implementer },
    {
      files: { 'check.sh': 'sh tools/lint.sh\n', 'tools/lint.sh': ':\n' },
      config: { check: 'sh check.sh' },
    },
  );
  const { code, json } = await p.runPlan();
  expect([code, json.grants, p.calls.length]).toEqual([1, [], 2]);
  expect(p.calls[1].prompt).toMatch(new RegExp(`Not granted:\n- ${path}: .*${reason}`));
  expect(json.tasks[0].reason).toContain(`muster scope ${json.id} T1 ${path}`);

  expect((await p.muster('scope', json.id, 't1', path, '--json')).json).toEqual({
    id: json.id,
    subject: 'T1',
    paths: [path],
    needsResume: true,
  });
  expect((await p.muster('resume', '--json')).json).toMatchObject({ status: 'done', grants: [{ path, by: 'person' }] });
  expect(p.shown(path)).toBe('true');
});

test('a granted folder leaves out what is forbidden in it, and what judges the work', async () => {
  const written: boolean[] = [];
  const second = async (call) => {
    for (const name of ['a.md', 'secret/b.md', 'check.sh', 'Makefile'])
      written.push(await call.write(`docs/${name}`, ':\n'));
    return GOOD_ROLES.implementer(call);
  };
  const p = await pipelineProject(
    { T1: { forbidden: 'docs/secret' } },
    { implementer: inTurn(needing('docs', '**', '../x'), second) },
    {
      files: { 'docs/check.sh': 'true\n' },
      config: { check: 'sh docs/check.sh' },
    },
  );
  expect((await p.runPlan()).json).toMatchObject({ status: 'done', grants: [{ path: 'docs' }] });
  expect(written).toEqual([true, false, false, false]);
});

test('a detached run asks a person for what judges the work', async () => {
  const p = await pipelineProject(
    { T1: {} },
    { implementer: inTurn(needing('tsconfig.json'), writing({ 'T1.txt': '', 'tsconfig.json': '{}' })) },
  );
  const { id } = (await p.runPlan('--detach')).json;
  await until(() => p.state().questions.length > 0, 'the question');
  expect((await p.muster('status', '--json')).json.questions).toMatchObject([
    { id: 'Q1', kind: 'scope', detail: 'tsconfig.json: The feature is listed there' },
  ]);
  await p.muster('answer', id, 'Q1', 'grant');
  expect((await p.ended()).status).toBe('done');
  expect(p.shown('tsconfig.json')).toBe('{}');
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

test('the lockfile lands with its manifest, also from the top of a workspace, and is named to the reviewer but not pasted', async () => {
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

test('before what a command changed outside the scope is taken out, the agent can ask to keep it', async () => {
  const first = async (call) => {
    await call.shell('touch T1.txt; echo wanted > index.txt; echo scratch > notes.txt');
    return DONE;
  };
  const p = await pipelineProject(
    { T1: {} },
    { implementer: inTurn(first, { ...DONE, needs: [{ path: 'index.txt', why: 'Generated' }] }) },
  );
  expect((await p.runPlan()).json).toMatchObject({ status: 'done', tasks: [{ fixRounds: 0 }] });
  expect(p.cast()).toEqual(['implementer T1', 'implementer T1', 'reviewer T1']);
  expect(p.calls[1].prompt).toContain('- index.txt\n- notes.txt');
  expect(p.git('diff', '--name-only', 'main', `muster/${p.state().id}`)).toBe('T1.txt\nindex.txt');
  expect(p.report('progress.md')).toMatch(/taken out and saved as \S+: notes.txt/);
});

test.each(['goes on', 'is killed and resumed'])(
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
    const p = await pipelineProject(
      { T1: {}, T2: {} },
      { implementer: byTask({ T1: inTurn(writing({ 'T1.txt': 'one\n' }, needing('T2.txt')), append), T2 }) },
    );
    await p.runPlan('--detach');
    await until(() => [...p.state().steps.keys()].some((key) => key.endsWith('/widened-T1')), 'the wait');
    if (fate !== 'goes on') {
      await p.kill();
      await p.muster('resume', '--detach');
    }
    other.open();
    expect((await p.ended()).status).toBe('done');
    const cast = p.calls.filter(({ finished }) => finished).map(({ role, subject }) => `${role} ${subject}`.trim());
    expect(cast.slice(2)).toEqual(['reviewer T2', 'implementer T1', 'reviewer T1', 'final-reviewer']);
    expect([p.shown('T1.txt'), p.shown('T2.txt')]).toEqual(['one', 'T2\nfrom T1']);
    expect(promptOf(p, 'reviewer')).not.toContain('+T2');
  },
);

test('two tasks that each need a path of the other both finish', async () => {
  const task = (own: string, wanted: string) =>
    inTurn(writing({ [`${own}.txt`]: '' }, needing(wanted)), writing({ [wanted]: own }));
  const p = await pipelineProject(
    { T1: { writable: 'T1.txt, a' }, T2: { writable: 'T2.txt, b' } },
    { implementer: byTask({ T1: task('T1', 'b/x'), T2: task('T2', 'a/x') }) },
  );
  expect((await p.runPlan()).code).toBe(0);
  expect([p.shown('b/x'), p.shown('a/x')]).toEqual(['T1', 'T2']);
});

test('a person widens the scope of a working agent, which is told', async () => {
  const implementer = async (call) => {
    expect(await call.nextMessage()).toContain('CHANGELOG.md');
    return writing({ 'T1.txt': '', 'CHANGELOG.md': 'A line.\n' })(call);
  };
  const p = await pipelineProject({ T1: {} }, { implementer });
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
  expect((await p.ended()).status).toBe('done');
  expect(p.shown('CHANGELOG.md')).toBe('A line.');
});

const TWO_FINDINGS = objecting(finding('Wrong', { file: 'T1.txt' }), finding('Stale', { file: 'README.md' }));

test('a finding’s file is in its fixer’s scope, though no task had it', async () => {
  const p = await pipelineProject(
    { T1: {}, T2: {} },
    {
      'final-reviewer': () => TWO_FINDINGS,
      fixer: writing({ 'T1.txt': 'right\n', 'README.md': 'Fresh.\n' }),
    },
  );
  expect((await p.runPlan()).json).toMatchObject({
    status: 'done',
    grants: [{ subject: '', path: 'README.md', why: 'F2 is in it' }],
  });
  expect([p.shown('T1.txt'), p.shown('README.md')]).toEqual(['right', 'Fresh.']);
  expect(p.cast().slice(-3)).toEqual(['final-reviewer', 'fixer', 're-reviewer']);
});

/** The final review has two findings. The first is fixed, and no fixer settles the second. */
async function halfFixed(laterFixer, laterVerdict = addressing('F1', 'F2')) {
  const p = await pipelineProject(
    { T1: {}, T2: {} },
    {
      'final-reviewer': () => TWO_FINDINGS,
      fixer: inTurn(writing({ 'T1.txt': 'right\n' }), DONE, laterFixer),
      're-reviewer': inTurn(addressing('F1'), laterVerdict),
      judge: () => ({ rulings: [{ id: 'F2', decision: 'fix', why: 'It is small.' }] }),
    },
    { config: { check: 'test -f README.md' } },
  );
  expect((await p.runPlan()).json).toMatchObject({
    status: 'failed',
    findings: [{ state: 'addressed' }, { state: 'open' }],
  });
  expect(p.shown('T1.txt')).toBe('right');
  return { p, paid: p.calls.length };
}

test('a fix that passed is merged though another failed, and a resume pays only for what is open', async () => {
  const { p, paid } = await halfFixed(writing({ 'README.md': 'Fresh.\n' }));
  expect((await p.muster('resume', '--json')).json.status).toBe('done');
  expect(p.cast().slice(paid)).toEqual(['fixer', 're-reviewer']);
  expect(findingsIn(promptOf(p, 'fixer'))).toEqual(['F2']);
});

test.each(['', 'T2'])('requested changes to "%s" that settle the rest make the run done', async (subject) => {
  const { p, paid } = await halfFixed(writing({ 'README.md': 'Fresh.\n' }), addressing('F1', 'F2', 'F3'));
  const { id, head = '' } = p.state();
  await requestChanges(p.project, id, [{ subject, commit: head, file: 'README.md', text: 'Say it is fresh' }], p.host);
  const run = await p.ended();
  expect([run.status, p.shown('README.md')]).toEqual(['done', 'Fresh.']);
  const fixers = p.calls.slice(paid).filter(({ role }) => role === 'fixer');
  expect(fixers).toMatchObject([{ prompt: expect.stringContaining('Say it is fresh') }]);
  expect((await p.muster('status', '--json')).json.result).toContain('the findings of the final review are settled');
});

test('each agent is told the goal, what it may run, its budget, and what those before it said', async () => {
  const p = await pipelineProject(
    { T1: {}, T2: { verify: 'echo all is well' } },
    {
      implementer: async (call) => ({ ...(await GOOD_ROLES.implementer(call)), concerns: [`${call.subject} is slow`] }),
      reviewer: ({ subject }) => (subject === 'T2' ? objecting(finding('Wrong')) : CLEAN),
      fixer: writing({ 'T2.txt': 'right\n' }, { status: 'DONE', summary: 'Turned it round.' }),
    },
    { config: { check: 'echo all is well', permissions: 'sandbox' } },
  );
  expect((await p.runGoal('--yes')).code).toBe(0);
  for (const { prompt, role } of p.calls.filter(({ resumed }) => !resumed)) {
    expect(prompt, role).toMatch(/Make it so.*## Your Tools.*in a sandbox.*(\d+ tool calls|no limit on tool calls)/s);
  }
  expect(promptOf(p, 'implementer')).toContain('You have 200 tool calls');
  expect(promptOf(p, 'fixer')).toMatch(/judge your work by running `echo all is well`.*You have 100 tool calls/s);
  expect(promptOf(p, 're-reviewer')).toMatch(/T2.txt exists.*Turned it round.*`echo all is well` passed/s);
  expect(promptOf(p, 'final-reviewer')).toContain('- T1: T1 is slow\n- T2: T2 is slow');
});

test('sprint keeps its own budgets', async () => {
  const p = await pipelineProject({ T1: {} });
  await p.runPlan('--skill', 'sprint');
  expect(p.calls.map(({ prompt }) => /You have (\d+) tool calls/.exec(prompt)?.[1])).toEqual(['50', '15']);
});
