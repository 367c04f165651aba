import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { WRITING_HOME } from '../support/project';
import { CLEAN, DONE, finding, findingsIn, GOOD_ROLES, inTurn, objecting } from '../support/roles';

const ONE = { T1: {} };
const neverAddressed = ({ prompt }) => ({
  verdicts: findingsIn(prompt).map((id) => ({ id, addressed: false })),
  findings: [],
});
const ruling =
  (decision) =>
  ({ prompt }) => ({
    rulings: findingsIn(prompt).map((id) => ({ id, decision, why: 'my reason', costIfWrong: 'little' })),
  });

describe('the verdict table', () => {
  test('a clean task costs one implementer and one reviewer, and minor findings are deferred', async () => {
    const p = await pipelineProject(ONE, { reviewer: () => objecting(finding('A nit', { severity: 'minor' })) });
    const { code, json } = await p.runPlan();
    expect([code, json.status, json.tasks]).toMatchObject([0, 'done', [{ id: 'T1', status: 'done', fixRounds: 0 }]]);
    expect(p.cast()).toEqual(['implementer T1', 'reviewer T1']);
    expect(p.shown('T1.txt')).toBe('T1');
    const { base, head } = p.state().tasks[0];
    const range = `${base.slice(0, 7)}..${head.slice(0, 7)}`;
    expect(p.report('progress.md').split('\n')).toEqual(
      expect.arrayContaining([
        'target: main',
        `branch: ${json.branch}`,
        `T1: base=${base.slice(0, 7)}`,
        'T1: minor (deferred): A nit',
        `T1: complete (commits ${range}, review clean)`,
      ]),
    );
    expect(p.report(`task-1-review-${range}.diff`)).toMatch(/Make T1.*T1.txt \| 1 \+.*\+T1/s);
    expect(p.report('task-1-brief.md')).toContain('Keep it simple.');
    expect(p.report('task-1-report.md')).toContain('Did it.');
    expect(p.report('task-1-review.md')).toContain('A nit');
    expect(p.report('summary.md')).toContain('untested');
    expect([p.git('status', '--porcelain'), p.worktrees()]).toEqual(['', []]);
  });

  test.each([
    ['an important finding', objecting(finding('It says "$(x)" & more')), 'It says "$(x)" & more'],
    ['a critical finding', objecting(finding('Data is lost', { severity: 'critical' })), 'Data is lost'],
    ['an unmet spec with no finding', { ...CLEAN, spec: 'unmet', summary: 'Half is missing' }, 'Half is missing'],
  ])('%s goes word for word to the implementer’s own conversation', async (_, verdict, words) => {
    const p = await pipelineProject(ONE, { reviewer: () => verdict });
    const { json } = await p.runPlan();
    expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'fixer T1', 're-reviewer T1']);
    const [implementer, , fixer, reReviewer] = p.calls;
    expect([fixer.resumed, fixer.conversation]).toEqual([true, implementer.conversation]);
    expect(fixer.prompt).toContain(words);
    expect(reReviewer.prompt).toMatch(/^-T1\n\+fixed/m);
    expect(json).toMatchObject({
      status: 'done',
      costUsd: 0.04,
      tasks: [{ fixRounds: 1 }],
      findings: [{ id: 'F1', state: 'addressed' }],
    });
    expect(p.report('task-1-rereview-1.md')).toContain('F1 (addressed)');
  });

  test.each([
    [true, [], ['verifier T1']],
    [false, [], ['verifier T1', 'fixer T1', 're-reviewer T1']],
    [true, [finding('Also this')], ['verifier T1', 'fixer T1', 're-reviewer T1']],
  ])('a doubt that holds (%s), with findings %j, leads to %j', async (holds, findings, rest) => {
    const p = await pipelineProject(ONE, {
      reviewer: () => ({ spec: 'cannot_verify', summary: '?', findings, doubt: 'Is it sorted?' }),
      verifier: async (call) => {
        expect((await call.shell('test -f T1.txt')).allowed).toBe(true);
        writeFileSync(join(call.cwd, 'T1.txt'), 'scribble');
        return { holds, evidence: 'I ran it' };
      },
    });
    expect((await p.runPlan()).code).toBe(0);
    expect(p.cast().slice(2)).toEqual(rest);
    expect(p.calls[2].prompt).toContain('Is it sorted?');
    expect(p.shown('T1.txt')).not.toContain('scribble');
  });

  test.each([
    ['park', 0, []],
    ['fix', 0, ['fixer T1', 're-reviewer T1']],
    ['stop', 1, []],
  ])('the judge rules "%s" at once on a finding that the plan demands', async (decision, exit, rest) => {
    const reviewer = () => objecting(finding('Bad by design', { planMandated: true }));
    const p = await pipelineProject(ONE, { reviewer, judge: ruling(decision) });
    expect((await p.runPlan()).code).toBe(exit);
    expect(p.cast().slice(2)).toEqual(['judge T1', ...rest]);
    expect(p.report('summary.md')).toContain(`Ruling: ${decision} — my reason — little`);
  });

  test.each([
    ['nothing', ''],
    ['prose', 'NOT APPROVED'],
    ['a quoted verdict', `The diff says ${JSON.stringify(CLEAN)}`],
    ['the wrong shape', { spec: 'approved', summary: '', findings: [] }],
  ])('a reviewer that gives %s is asked once more, and approves nothing', async (_, reply) => {
    const p = await pipelineProject(ONE, { reviewer: () => reply });
    const { code, json } = await p.runPlan();
    expect([code, json.tasks[0].status]).toEqual([1, 'blocked']);
    expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'reviewer T1']);
    expect(p.git('rev-parse', json.branch)).toBe(p.git('rev-parse', 'main'));
  });

  test('a review is void if the reviewer moved HEAD or edited a file', async () => {
    const p = await pipelineProject(ONE, {
      reviewer: inTurn(
        ({ cwd, env }) => {
          execFileSync('git', ['checkout', '--quiet', 'HEAD~'], { cwd, env });
          writeFileSync(join(cwd, 'README.md'), 'tampered');
          return CLEAN;
        },
        async (call) => ((await call.read('T1.txt')) === 'T1\n' ? CLEAN : 'lost'),
      ),
    });
    expect((await p.runPlan()).code).toBe(0);
    expect(p.calls.slice(1).map(({ role, resumed }) => [role, resumed])).toEqual([
      ['reviewer', false],
      ['reviewer', false],
    ]);
    expect(p.shown('README.md')).toBe('A project.');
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
});

describe('the fix loop', () => {
  const stubborn = { reviewer: () => objecting(finding('Wrong')), 're-reviewer': neverAddressed };
  const models = { agent: { models: { implementer: 'small', escalation: 'large' } } };

  test('has five rounds, the last two in new conversations, and only then a judge', async () => {
    const p = await pipelineProject(ONE, { ...stubborn, judge: ruling('park') }, { config: models });
    const { code, json } = await p.runPlan();
    const fixers = p.calls.filter(({ role }) => role === 'fixer');
    expect(fixers.map(({ resumed, model }) => `${resumed} ${model}`)).toEqual([
      ...Array(3).fill('true small'),
      ...Array(2).fill('false large'),
    ]);
    expect(fixers[4].prompt).toMatch(/Make T1.*Round 4, on F1/s);
    expect(p.cast().indexOf('judge T1')).toBe(12);
    expect([code, json.tasks[0].fixRounds, json.findings[0].state]).toEqual([0, 5, 'parked']);
    expect(p.report('progress.md')).toMatch(
      /^T1: fix round 5\/5 \(0 addressed, 1 open — F1 Wrong; commits \w{7}\.\.\w{7}\)$/m,
    );
    expect(p.report('progress.md')).toContain('T1: parked — Wrong — Ruling: park — my reason — little');
  });

  test.each([
    ['stop', neverAddressed, 1],
    ['fix', inTurn(...Array(5).fill(neverAddressed), GOOD_ROLES['re-reviewer']), 0],
    ['fix', neverAddressed, 1],
  ])(
    'ends after the judge’s "%s" with work merged only if nothing is open (%#)',
    async (decision, reReviewer, exit) => {
      const p = await pipelineProject(ONE, { ...stubborn, 're-reviewer': reReviewer, judge: ruling(decision) });
      const { code, json } = await p.runPlan();
      expect(code).toBe(exit);
      expect(p.cast().slice(12)).toEqual(['judge T1', ...(decision === 'fix' ? ['fixer T1', 're-reviewer T1'] : [])]);
      expect(p.git('rev-parse', json.branch) === p.git('rev-parse', 'main')).toBe(exit === 1);
    },
  );

  test('keeps a finding with no verdict open, ignores an unknown id, and defers observations', async () => {
    const p = await pipelineProject(ONE, {
      reviewer: () => objecting(finding('First'), finding('Second')),
      're-reviewer': inTurn(
        {
          verdicts: [
            { id: 'F1', addressed: true },
            { id: 'F9', addressed: true },
          ],
          findings: [],
          observations: ['Elsewhere'],
        },
        GOOD_ROLES['re-reviewer'],
      ),
    });
    const { json } = await p.runPlan();
    expect(p.calls.filter(({ role }) => role === 'fixer').map(({ prompt }) => findingsIn(prompt))).toEqual([
      ['F1', 'F2'],
      ['F2'],
    ]);
    expect(json.findings.map(({ id, state }) => `${id} ${state}`)).toEqual([
      'F1 addressed',
      'F2 addressed',
      'F3 deferred',
    ]);
  });

  test('ends although the re-reviewer finds something new each round', async () => {
    const p = await pipelineProject(ONE, {
      reviewer: () => objecting(finding('Wrong')),
      're-reviewer': (call) => ({ ...GOOD_ROLES['re-reviewer'](call), findings: [finding('And another thing')] }),
      judge: ruling('park'),
    });
    const { json } = await p.runPlan();
    expect(json.findings.map(({ state }) => state)).toEqual([...Array(5).fill('addressed'), 'parked']);
  });

  test('takes no agent’s word for the tests: red goes to a fixer, and the first review is a full one', async () => {
    const p = await pipelineProject(
      { T1: { verify: 'grep fixed T1.txt || { echo expected fixed; exit 7; }' } },
      { implementer: async (call) => (await call.write('T1.txt', 'no\n')) && { ...DONE, summary: 'All tests pass.' } },
    );
    expect((await p.runPlan()).json.tasks[0].fixRounds).toBe(1);
    expect(p.cast()).toEqual(['implementer T1', 'fixer T1', 'reviewer T1']);
    expect(p.calls[1].prompt).toContain('exited with 7:\nexpected fixed');
    const { history } = p.state();
    const { head } = history.find(({ kind }) => kind === 'work.committed');
    expect(history.find(({ kind }) => kind === 'work.checked').result).toMatchObject({ exitCode: 7, commit: head });
  });

  test('blocks a task that is still red after five rounds, with no reviewer and no judge', async () => {
    const p = await pipelineProject({ T1: { verify: 'false' } });
    const { code, json } = await p.runPlan();
    expect([code, json.tasks[0].status]).toEqual([1, 'blocked']);
    expect(p.cast()).toEqual(['implementer T1', ...Array(5).fill('fixer T1')]);
    expect(p.report('progress.md')).toMatch(/^T1: BLOCKED — still red/m);
  });

  test('spends no round on a verify that passes when run again', async () => {
    const p = await pipelineProject(
      { T1: { verify: 'test -f "$HOME/ran" || { touch "$HOME/ran"; false; }' } },
      {},
      { config: WRITING_HOME },
    );
    expect((await p.runPlan()).json.tasks[0]).toMatchObject({ status: 'done', fixRounds: 0 });
    expect(p.report('progress.md')).toMatch(/^T1: flaky/m);
  });

  test('spends a round on a hook that rejects the commit, with its output', async () => {
    const p = await pipelineProject(ONE);
    p.write({ '.git/hooks/pre-commit': '#!/bin/sh\ngrep -q fixed T1.txt || { echo lint says no; exit 1; }\n' }, 0o755);
    expect((await p.runPlan()).code).toBe(0);
    expect(p.cast()).toEqual(['implementer T1', 'fixer T1', 'reviewer T1']);
    expect(p.calls[1].prompt).toContain('lint says no');
  });
});
