import { expect, test } from 'vitest';
import { bash, read, reply, write } from '../support/real-claude';
import { CLEAN, DONE, finding, findingsIn, objecting, planOf } from '../support/roles';
import { castOf, claudeProject, ROLE, requestsWith } from './real-project';

const rewrite = (path: string, content: string) => [read(path), write(path, content), reply(DONE)];

test('a goal lands through a refused write, a red verify, a finding and a merge conflict', async () => {
  const plan = planOf({ T1: { verify: 'grep -q right T1.txt' }, T2: {} });
  const p = await claudeProject(
    [
      { when: ROLE.planner, steps: [read('README.md'), reply({ plan })] },
      { when: ROLE.planReviewer, steps: [reply({ problems: [] })] },
      { when: ROLE.resolver, steps: rewrite('T2.txt', 'the user’s line\nthe task’s line, polished\n') },
      {
        when: ROLE.reReviewer,
        steps: [
          ({ prompt }) => reply({ verdicts: findingsIn(prompt).map((id) => ({ id, addressed: true })), findings: [] }),
        ],
      },
      {
        when: ROLE.finalReviewer,
        steps: [
          () => {
            p.commit({ 'T2.txt': 'the user’s line\n' });
            return reply(CLEAN);
          },
        ],
      },
      {
        when: ROLE.reviewer,
        steps: [
          ({ prompt }) =>
            reply(/^\+the task’s line$/m.test(prompt) ? objecting(finding('Unpolished', { file: 'T2.txt' })) : CLEAN),
        ],
      },
      { when: 'The Tests Are Red', steps: rewrite('T1.txt', 'right\n') },
      { when: 'Open Findings', steps: rewrite('T2.txt', 'the task’s line, polished\n') },
      {
        when: ROLE.implementer('T1'),
        steps: [write('stray.txt', 'x'), write('T1.txt', 'wrong\n'), bash('grep -q right T1.txt'), reply(DONE)],
      },
      { when: ROLE.implementer('T2'), steps: [write('T2.txt', 'the task’s line\n'), reply(DONE)] },
    ],
    { config: { check: 'test -f README.md' } },
  );
  const { code, json, text } = await p.muster('run', '--skill=ship', '--task=Make it so', '--yes', '--land', '--json');
  expect(code, text).toBe(0);
  expect(json).toMatchObject({
    status: 'done',
    landed: { form: 'merge' },
    tasks: [
      { id: 'T1', status: 'done', fixRounds: 1 },
      { id: 'T2', status: 'done', fixRounds: 1 },
    ],
    findings: [{ problem: 'Unpolished', state: 'addressed' }],
  });
  const cast = castOf(p);
  const on = (task: string) => cast.filter((call) => call.endsWith(task)).map((call) => call.split(' ')[0]);
  expect(on('T1')).toEqual(['implementer', 'fixer', 'reviewer']);
  expect(on('T2')).toEqual(['implementer', 'reviewer', 'fixer', 're-reviewer']);
  expect(cast.filter((call) => !call.includes(' ')).slice(0, 4)).toEqual([
    'planner',
    'plan-reviewer',
    'final-reviewer',
    'resolver',
  ]);
  expect(p.report('summary.md')).toMatch(/Write .*stray\.txt.*outside your scope/);
  expect([p.read('T1.txt'), p.read('T2.txt')]).toEqual(['right\n', 'the user’s line\nthe task’s line, polished\n']);
  expect([p.git('ls-files', 'stray.txt'), p.git('status', '--porcelain'), p.worktrees()]).toEqual(['', '', []]);
  expect(json.costUsd).toBeCloseTo(p.requests.length * 0.0008, 6);

  for (const kind of ['You carry out one task', ROLE.reviewer]) {
    const firsts = requestsWith(p.requests, kind).filter(
      ({ messages }) => !messages.some((m) => m.role === 'assistant'),
    );
    // The first block is a billing header, which the CLI derives from the prompt and the API does not cache.
    const prefixes = firsts.map(({ tools, system = [] }) => JSON.stringify([tools, system.slice(1)]));
    expect(prefixes.length).toBeGreaterThanOrEqual(2);
    expect(prefixes[0]).toContain('cache_control');
    expect(new Set(prefixes).size).toBe(1);
  }
}, 240_000);
