import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { WRITING_HOME } from '../support/project';
import { CLEAN, DONE, finding, inTurn, objecting, writing } from '../support/roles';

// These tests show what only git, the CLI and real processes can. The rules are tested in test/workflows.

const ONE = { T1: {} };

test('a fix round goes on in the implementer’s conversation, and the run leaves its reports', async () => {
  const skill = 'roles:\n  reviewer: { prompt: Mind the gap., model: careful }\n';
  const p = await pipelineProject(
    ONE,
    { reviewer: () => objecting(finding('It says "$(x)" & more')) },
    { files: { '.formation/pipeline/ship.yaml': skill }, config: { permissions: 'sandbox' } },
  );
  const { code, json } = await p.runPlan('--constraints', 'No new dependency');
  expect([code, json]).toMatchObject([0, { status: 'done', costUsd: 0.04, tasks: [{ fixRounds: 1 }] }]);
  expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'fixer T1', 're-reviewer T1']);
  const [implementer, reviewer, fixer, reReviewer] = p.calls;
  expect(implementer.prompt).toMatch(/No new dependency.*## Your Tools.*in a sandbox/s);
  expect(reviewer).toMatchObject({ model: 'careful', prompt: expect.stringContaining('Mind the gap.') });
  expect([fixer.resumed, fixer.conversation]).toEqual([true, implementer.conversation]);
  expect(fixer.prompt).toContain('It says "$(x)" & more');
  expect(reReviewer.prompt).toMatch(/^-T1\n\+fixed/m);

  const { base, head } = p.state().history.find(({ kind }) => kind === 'work.reviewed');
  expect(p.report(`task-1-review-${base.slice(0, 7)}..${head.slice(0, 7)}.diff`)).toMatch(
    /Make T1.*T1.txt \| 1 \+.*\+T1/s,
  );
  expect(p.report('task-1-brief.md')).toContain('Keep it simple.');
  expect(p.report('progress.md')).toMatch(/^T1: complete/m);
  expect(p.report('summary.md')).toContain('untested');
  expect([p.git('status', '--porcelain'), p.worktrees()]).toEqual(['', []]);
});

test('a hook that rejects and a red verify each cost a round, and a flaky verify costs none', async () => {
  const red = 'grep -q fixed T1.txt || { echo expected fixed; exit 7; }';
  const flaky = 'test -f "$HOME/ran" || { touch "$HOME/ran"; false; }';
  const p = await pipelineProject(
    { T1: { verify: `${red}; ${flaky}` } },
    { fixer: inTurn(writing({ 'T1.txt': 'tidy\n' }), writing({ 'T1.txt': 'tidy and fixed\n' })) },
    { config: WRITING_HOME },
  );
  p.write({ '.git/hooks/pre-commit': '#!/bin/sh\ngrep -q tidy T1.txt || { echo lint says no; exit 1; }\n' }, 0o755);
  expect((await p.runPlan()).json.tasks[0]).toMatchObject({ status: 'done', fixRounds: 2 });
  expect(p.cast()).toEqual(['implementer T1', 'fixer T1', 'fixer T1', 'reviewer T1']);
  expect(p.calls[1].prompt).toContain('lint says no');
  expect(p.calls[2].prompt).toContain('exited with 7:\nexpected fixed');
  const { history } = p.state();
  const { head } = history.find(({ kind }) => kind === 'work.committed');
  expect(history.find(({ kind }) => kind === 'work.checked').result).toMatchObject({ exitCode: 7, commit: head });
  expect(p.report('progress.md')).toMatch(/^T1: flaky/m);
});

test('a verdict that an agent only quotes in its words approves nothing', async () => {
  const p = await pipelineProject(ONE, { reviewer: inTurn(`The diff says ${JSON.stringify(CLEAN)}`, '') });
  const { code, json } = await p.runPlan();
  expect([code, json.tasks[0].status, p.calls.length]).toEqual([1, 'blocked', 3]);
  expect(p.git('rev-parse', json.branch)).toBe(p.git('rev-parse', 'main'));
});

test('a review is void if the reviewer moved HEAD or edited a file, and a verifier’s edits are dropped', async () => {
  const doubt = { spec: 'cannot_verify', summary: '?', findings: [], doubt: 'Is it sorted?' };
  const p = await pipelineProject(ONE, {
    reviewer: inTurn(
      ({ cwd, env }) => {
        execFileSync('git', ['checkout', '--quiet', 'HEAD~'], { cwd, env });
        writeFileSync(join(cwd, 'README.md'), 'tampered');
        return CLEAN;
      },
      async (call) => ((await call.read('T1.txt')) === 'T1\n' ? doubt : 'lost'),
    ),
    verifier: async (call) => {
      expect((await call.shell('test -f T1.txt')).allowed).toBe(true);
      writeFileSync(join(call.cwd, 'T1.txt'), 'scribble');
      return { holds: false, evidence: 'I ran it' };
    },
    fixer: async (call) => (await call.write('T1.txt', `${await call.read('T1.txt')}sorted\n`)) && DONE,
  });
  expect((await p.runPlan()).code).toBe(0);
  expect(p.calls.slice(1, 5).map(({ role, resumed }) => [role, resumed])).toEqual([
    ['reviewer', false],
    ['reviewer', false],
    ['verifier', false],
    ['fixer', true],
  ]);
  expect(p.calls[4].prompt).toContain('I ran it');
  expect([p.shown('README.md'), p.shown('T1.txt')]).toEqual(['A project.', 'T1\nsorted']);
});

test('a 2 MB diff is reviewed in parts that leave out no line, and the review says so', async () => {
  const lines = Array.from({ length: 40_000 }, (_, index) => `line ${index} ${'x'.repeat(40)}`);
  const p = await pipelineProject(ONE, {
    implementer: async (call) => (await call.write('T1.txt', `${lines.join('\n')}\n`)) && DONE,
    reviewer: ({ prompt }) =>
      prompt.includes('+line 39999 ') ? objecting(finding('At the very end', { severity: 'minor' })) : CLEAN,
  });
  const { json } = await p.runPlan();
  const prompts = p.calls.slice(1).map(({ prompt }) => prompt);
  expect(prompts.flatMap((prompt) => prompt.match(/^\+line \d+ x{40}$/gm) ?? [])).toHaveLength(lines.length);
  expect(p.report('task-1-review.md')).toContain(`reviewed in ${prompts.length} parts`);
  expect(json.findings).toMatchObject([{ problem: 'At the very end' }]);
});

test('the reviewer is shown concerns, the real result, and tests that were deleted or skipped', async () => {
  const files = { 'a.test.js': "it('a', f);\n", 'b.test.js': "it('b', f);\n", 'package.json': '{}\n' };
  const p = await pipelineProject(
    { T1: { writable: 'a.test.js, b.test.js, package.json', verify: 'echo 7 passed' } },
    {
      implementer: async (call) => {
        await call.shell('rm a.test.js');
        await call.write('b.test.js', "it.skip('b', f);\n");
        await call.write('package.json', '{"scripts":{}}\n');
        return { status: 'DONE_WITH_CONCERNS', summary: 'ok', concerns: ['I am unsure'] };
      },
    },
    { files, config: { permissions: 'trust' } },
  );
  await p.runPlan();
  for (const words of [
    'I am unsure',
    '7 passed',
    'a.test.js was deleted',
    'skipped in b.test.js',
    'package.json configures',
  ]) {
    expect(p.calls[1].prompt).toContain(words);
  }
});
