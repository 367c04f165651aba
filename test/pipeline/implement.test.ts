import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { gate, until, WRITING_HOME } from '../support/project';
import { DONE, GOOD_ROLES, inTurn } from '../support/roles';

const ONE = { T1: {} };
const hang = () => new Promise(() => {});
const blocked = { status: 'BLOCKED', summary: 'The API is missing' };

describe('scope', () => {
  test('a write outside it is refused as it happens, and one by the shell is taken out and saved', async () => {
    const p = await pipelineProject(
      { T1: { writable: 'T1.txt, src', forbidden: 'src/locked.txt' } },
      {
        implementer: async (call) => {
          const tried = ['other.txt', 'src/locked.txt', '../outside.txt', 'src/ok.txt', 'T1.txt'];
          const allowed = [];
          for (const path of tried) allowed.push(await call.write(path, 'x\n'));
          expect(allowed).toEqual([false, false, false, true, true]);
          await call.shell('printf "caf\\351" > "odd [name].txt"; echo more >> README.md; rm keep.txt');
          return DONE;
        },
      },
      { config: { permissions: 'trust' }, files: { 'keep.txt': 'keep\n' } },
    );
    const { code, json } = await p.runPlan();
    expect(code).toBe(0);
    expect(p.git('diff', '--name-only', 'main', json.branch).split('\n')).toEqual(['T1.txt', 'src/ok.txt']);
    const patch = readdirSync(json.reports).find((name) => name.endsWith('.patch'));
    expect(p.report('progress.md')).toMatch(`T1: out of scope, taken out and saved as ${patch}: `);
    p.git('apply', join(json.reports, patch));
    expect(p.git('status', '--porcelain').split('\n')).toEqual([' M README.md', ' D keep.txt', '?? "odd [name].txt"']);
    expect(readFileSync(join(p.root, 'odd [name].txt'), 'latin1')).toBe('café');
    expect(p.report('summary.md')).toMatch(/## Denied.*other\.txt/s);
  });

  test('commits that an agent made itself are judged like any edit', async () => {
    const p = await pipelineProject(ONE, {
      implementer: ({ cwd, env }) => {
        execFileSync('sh', ['-c', 'echo 1 > T1.txt; echo 2 > other.txt; git add -A; git commit -qm mine'], {
          cwd,
          env,
        });
        return DONE;
      },
    });
    const { json } = await p.runPlan();
    expect(p.git('log', '--format=%s', '--name-only', `main..${json.branch}`)).toBe('Make T1\n\nT1.txt');
  });

  test('what the tests leave behind reaches no commit', async () => {
    const p = await pipelineProject({
      T1: { writable: '**', verify: 'echo x > report.xml; echo x >> README.md; grep fixed T1.txt' },
    });
    const { json } = await p.runPlan();
    expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('T1.txt');
  });
});

describe('an implementer that does not finish', () => {
  test.each(['BLOCKED', 'ESCALATE'])(
    'after %s gets one more try, with more context and the escalation model',
    async (status) => {
      const implementer = async (call) => (await call.write('T1.txt', 'half\n')) && { ...blocked, status };
      const p = await pipelineProject(ONE, { implementer }, { config: { agent: { models: { escalation: 'large' } } } });
      const { code, json } = await p.runPlan();
      expect(p.calls.map(({ model }) => model)).toEqual([undefined, 'large']);
      expect(p.calls[1].prompt).toContain('The API is missing');
      expect([code, json.tasks[0].reason]).toEqual([1, `${status}: The API is missing`]);
      p.git('gc', '--quiet', '--prune=now');
      expect(p.git('show', `${p.state().tasks[0].head}:T1.txt`)).toBe('half');
    },
  );

  test('with no valid reply gets one more try', async () => {
    const p = await pipelineProject(ONE, { implementer: () => 'I am done, honestly' });
    expect((await p.runPlan()).json.tasks[0].status).toBe('blocked');
    expect(p.cast()).toEqual(['implementer T1', 'implementer T1']);
  });

  test.each([
    ['no changes made.', () => DONE],
    ['Write was denied', async (call) => !(await call.write('elsewhere', '')) && DONE],
  ])('is not done when it changed nothing: "%s"', async (reason, implementer) => {
    const p = await pipelineProject(ONE, { implementer });
    expect((await p.runPlan()).json.tasks[0]).toMatchObject({
      status: 'blocked',
      reason: expect.stringContaining(reason),
    });
    expect(p.calls[1].prompt).not.toBe(p.calls[0].prompt);
    expect(p.calls).toHaveLength(2);
  });

  test.each(['agentMinutes', 'idleMinutes'])('past %s keeps its edits and gets one continuation', async (limit) => {
    const implementer = inTurn(
      async (call) => (await call.write('T1.txt', 'early\n')) && hang(),
      () => DONE,
    );
    const p = await pipelineProject(ONE, { implementer }, { config: { limits: { [limit]: 0.05 } } });
    expect((await p.runPlan()).code).toBe(0);
    expect([p.calls[1].resumed, p.calls[1].conversation]).toEqual([true, p.calls[0].conversation]);
    expect(p.shown('T1.txt')).toBe('early');
    expect(p.report('progress.md')).toMatch(/^T1: timeout$/m);
  });

  test('is blocked when the continuation times out too', async () => {
    const p = await pipelineProject(ONE, { implementer: hang }, { config: { limits: { idleMinutes: 0.03 } } });
    expect((await p.runPlan()).json.tasks[0].status).toBe('blocked');
    expect(p.calls).toHaveLength(2);
  });

  test('past its tool budget may only reply, and gets one continuation', async () => {
    const allowed = [];
    const p = await pipelineProject(
      { T1: { budget: 2 } },
      {
        implementer: async (call) => {
          for (const content of '123') allowed.push(await call.write('T1.txt', content));
          return { status: 'BLOCKED', summary: 'Out of tools' };
        },
      },
    );
    expect((await p.runPlan()).json.tasks[0].reason).toContain('used up its tool calls');
    expect(allowed).toEqual([true, true, false, true, true, false]);
    expect(p.calls[1].resumed).toBe(true);
  });

  test('goes on from its edits on resume, and finished tasks are not done again', async () => {
    const half = async (call) => (await call.write('T2.txt', 'half\n')) && blocked;
    const second = inTurn(
      half,
      half,
      async (call) => (await call.write('T2.txt', `${await call.read('T2.txt')}whole\n`)) && DONE,
    );
    const p = await pipelineProject(
      { T1: {}, T2: {}, T3: { depends: 'T2' } },
      { implementer: (call) => (call.subject === 'T2' ? second(call) : GOOD_ROLES.implementer(call)) },
    );
    expect((await p.runPlan()).json.tasks.map(({ status }) => status)).toEqual(['done', 'blocked', 'pending']);
    const before = p.calls.length;
    expect((await p.muster('resume')).code).toBe(0);
    expect(p.cast().slice(before)).toEqual([
      'implementer T2',
      'reviewer T2',
      'implementer T3',
      'reviewer T3',
      'final-reviewer',
    ]);
    expect(p.shown('T2.txt')).toBe('half\nwhole');
  });

  test('can be stopped alone, which blocks only its task, and be retried while the run is live', async () => {
    const held = gate();
    const first = inTurn(hang, GOOD_ROLES.implementer);
    const p = await pipelineProject(
      { T1: {}, T2: {} },
      {
        implementer: (call) =>
          call.subject === 'T1' ? first(call) : held.opened.then(() => GOOD_ROLES.implementer(call)),
      },
    );
    const running = p.runPlan();
    await until(() => p.calls.length === 2);
    expect((await p.muster('stop', p.state().id, '--agent', 'T1')).code).toBe(0);
    await until(() => p.state().tasks[0].status === 'blocked');
    expect((await p.muster('resume', '--only', 'T1', '--detach')).code).toBe(0);
    held.open();
    expect((await running).json.tasks.map(({ status }) => status)).toEqual(['done', 'done']);
    expect(p.report('progress.md')).toContain('interrupted by user');
  });
});

describe('scheduling', () => {
  test('a task starts from the head that has its dependencies, and is told only of those', async () => {
    const p = await pipelineProject(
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

  test('independent tasks run side by side, each with its own port and worktree', async () => {
    const p = await pipelineProject(
      { T1: {}, T2: {}, T3: {} },
      { implementer: async (call) => (await until(() => p.calls.length >= 3)) && GOOD_ROLES.implementer(call) },
    );
    expect((await p.runPlan()).code).toBe(0);
    const writers = p.calls.slice(0, 3);
    expect(new Set(writers.map(({ cwd }) => cwd)).size).toBe(3);
    expect(new Set(writers.map(({ env }) => Math.floor(env.PORT / 10))).size).toBe(3);
  });

  test.each([
    ['with --max-parallel 1', {}, ['--max-parallel', '1']],
    ['whose scopes may overlap', { writable: '*.txt' }, []],
    ['that name no files', { writable: '-' }, []],
  ])('tasks %s run one after the other, the longest chain first', async (_, keys, flags) => {
    const seen = [];
    const implementer = (call) => {
      seen.push(`${call.subject}: ${readdirSync(call.cwd).filter((name) => name.endsWith('.txt'))}`);
      return GOOD_ROLES.implementer(call);
    };
    const p = await pipelineProject({ T1: keys, T2: keys, T3: { ...keys, depends: 'T2' } }, { implementer });
    await p.runPlan(...flags);
    expect(seen).toEqual(['T2: ', 'T1: T2.txt', 'T3: T1.txt,T2.txt']);
  });

  test('the next link of a chain keeps its place while the last one is merged', async () => {
    const chain = { T2: { depends: 'T1' }, T3: { depends: 'T2' } };
    const implementer = async (call) => {
      if (call.subject === 'T4') await until(() => p.cast().includes('implementer T2'));
      return GOOD_ROLES.implementer(call);
    };
    const p = await pipelineProject({ T1: {}, ...chain, T4: {}, T5: {} }, { implementer });
    expect((await p.runPlan('--max-parallel', '2')).code).toBe(0);
    expect(p.cast().filter((call) => /^implementer T[25]/.test(call))).toEqual(['implementer T2', 'implementer T5']);
  });

  test('checkouts and set-up commands grow with the parallel limit, not with the tasks', async () => {
    const tasks = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`T${index + 1}`, {}]));
    const p = await pipelineProject(
      tasks,
      {},
      { config: { ...WRITING_HOME, check: 'true', worktrees: { setup: 'pwd >> "$HOME/set-up"' } } },
    );
    expect((await p.runPlan('--max-parallel', '2')).code).toBe(0);
    expect(p.read('../home/set-up').trim().split('\n').length).toBeLessThanOrEqual(3);
  });

  test('a skill adds to a role’s prompt and sets its model, and --constraints reach every brief', async () => {
    const skill = 'roles:\n  reviewer: { prompt: Mind the gap., model: careful }\n';
    const p = await pipelineProject(ONE, {}, { files: { '.formation/pipeline/ship.yaml': skill } });
    await p.runPlan('--constraints', 'No new dependency');
    expect(
      p.calls.map(({ model, prompt }) => [
        model,
        prompt.includes('Mind the gap.'),
        prompt.includes('No new dependency'),
      ]),
    ).toEqual([
      [undefined, false, true],
      ['careful', true, true],
    ]);
  });

  test('a plan of another tool runs as it is, tested by the project’s check', async () => {
    const plan =
      '# Tasks\n\n## Phase 1: Setup\n\n- [x] T001 Create old.txt\n- [ ] T002 [P] Create src/a.txt\n\n## Phase 2: More\n\n- [ ] T003 Create src/b.txt\n';
    const implementer = async (call) =>
      (await call.write(call.subject === 'T002' ? 'src/a.txt' : 'src/b.txt', 'x')) && DONE;
    const p = await pipelineProject(
      {},
      { implementer },
      { files: { 'plan.md': plan }, config: { check: 'echo checked' } },
    );
    expect((await p.runPlan()).json.tasks).toMatchObject([
      { id: 'T002', status: 'done' },
      { id: 'T003', status: 'done' },
    ]);
    expect(p.calls[1].prompt).toContain('`echo checked` passed');
  });
});

test('a run is judged by the settings that it started with', async () => {
  const p = await pipelineProject(
    ONE,
    {
      implementer: (call) => {
        writeFileSync(join(p.root, '.formation/config.yaml'), 'check: "true"\n');
        return GOOD_ROLES.implementer(call);
      },
    },
    { config: { check: 'test ! -f T1.txt' } },
  );
  expect((await p.runPlan()).code).toBe(1);
});
