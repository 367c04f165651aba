import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { gate, until, WRITING_HOME } from '../support/project';
import { DONE, GOOD_ROLES, inTurn, writing } from '../support/roles';

// These tests show what only git, the CLI and real processes can. The rules are tested in test/workflows.

const ONE = { T1: {} };
const hang = () => new Promise(() => {});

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

  test('an agent’s own commits are judged like any edit, and what the tests leave reaches no commit', async () => {
    const script = 'echo 1 > T1.txt; echo 2 > other.txt; git add -A; git commit -qm mine';
    const verify = 'echo x > report.xml; echo x >> README.md; grep fixed T1.txt';
    const implementer = ({ cwd, env }) => {
      execFileSync('sh', ['-c', script], { cwd, env });
      return DONE;
    };
    const p = await pipelineProject(
      { T1: { writable: 'T1.txt, report.xml, README.md', verify } },
      { implementer: inTurn(implementer, DONE) },
    );
    const { json } = await p.runPlan();
    expect(p.git('log', '--format=%s', '--name-only', `main..${json.branch}`)).toBe(
      'Fix the tests: Make T1\n\nT1.txt\nMake T1\n\nT1.txt',
    );
  });
});

describe('an implementer that does not finish', () => {
  test('is not done with no changes, leaves edits that outlive a git gc, and goes on from them on resume', async () => {
    const half = writing({ 'T1.txt': 'half\n' }, { status: 'BLOCKED', summary: 'The API is missing' });
    const whole = async (call) => (await call.write('T1.txt', `${await call.read('T1.txt')}whole\n`)) && DONE;
    const p = await pipelineProject(
      ONE,
      { implementer: inTurn(DONE, half, whole) },
      { config: { agent: { models: { escalation: 'large' } } } },
    );
    expect([(await p.runPlan()).code, p.calls.map(({ model }) => model)]).toEqual([1, [undefined, 'large']]);
    expect(p.calls[1].prompt).toContain('no changes made.');
    p.git('gc', '--quiet', '--prune=now');
    expect(p.git('show', `${p.state().tasks[0].head}:T1.txt`)).toBe('half');
    expect([(await p.muster('resume')).code, p.shown('T1.txt')]).toEqual([0, 'half\nwhole']);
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
    expect((await p.runPlan('--skill', 'sprint')).json.tasks[0].reason).toContain('used up its tool calls');
    expect(allowed).toEqual([true, true, false, true, true, false]);
    expect([p.calls[1].resumed, p.state().spec.skill.name]).toEqual([true, 'sprint']);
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

test('tasks have their own ports and worktrees, and set-ups grow with the parallel limit, not the tasks', async () => {
  const p = await pipelineProject(
    Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`T${index + 1}`, {}])),
    { implementer: async (call) => (await until(() => p.calls.length >= 3)) && GOOD_ROLES.implementer(call) },
    { config: { ...WRITING_HOME, check: 'true', worktrees: { setup: 'pwd >> "$HOME/set-up"' } } },
  );
  expect([(await p.runPlan('--max-parallel', '3')).code, p.state().settings.limits.maxParallel]).toEqual([0, 3]);
  const writers = p.calls.slice(0, 3);
  expect(new Set(writers.map(({ cwd }) => cwd)).size).toBe(3);
  expect(new Set(writers.map(({ env }) => Math.floor(env.PORT / 10))).size).toBe(3);
  // Proofs and merges have worktrees too, and how many are in use at once depends on the machine's pace.
  expect(p.read('../home/set-up').trim().split('\n').length).toBeLessThan(12);
});
