import { expect, test } from 'vitest';
import { read, reply, write } from '../support/real-claude';
import { castOf, claudeProject, logOf, ROLE, requestsWith } from './real-project';

test('blitz refuses a write outside a member’s scope, and lands the merged work', async () => {
  const shares = [
    { member: 'alpha', task: 'Build the API.', writable: ['api'] },
    { member: 'bravo', task: 'Build the page.', writable: ['ui'] },
  ];
  const p = await claudeProject(
    [
      { when: ROLE.divider, steps: [reply({ shares })] },
      { when: ROLE.synthesizer, steps: [read('ui/page.txt'), ({ results }) => ({ text: `I read: ${results[0]}` })] },
      {
        when: ROLE.member('alpha'),
        steps: [write('api/users.txt', 'users\n'), write('ui/stray.txt', 'x'), ({ results }) => ({ text: results[1] })],
      },
      { when: ROLE.member('bravo'), steps: [write('ui/page.txt', 'the page\n'), { text: 'Page built.' }] },
    ],
    { config: { check: 'test -f api/users.txt && test -f ui/page.txt' } },
  );
  const start = p.git('rev-parse', 'main');
  const { code, text } = await p.muster('run', '--skill', 'blitz', '--task', 'List the users');
  expect(code, text).toBe(0);
  expect(text).toContain('2 of 2 members answered, the check is green');
  expect(castOf(p).sort()).toEqual(['divider', 'member alpha', 'member bravo', 'synthesizer']);
  expect(p.report('alpha.md')).toContain('ui/stray.txt is outside your scope');
  expect(logOf(p, 'alpha')).toMatch(/^\[\d\d:\d\d:\d\d\]\[Alpha\]\[Denied\] Write: .*outside your scope/m);
  expect(p.report('synthesis.md')).toContain('the page');
  expect(p.state().costUsd).toBeCloseTo(p.requests.length * 0.0008, 6);
  expect(p.git('rev-parse', 'main')).toBe(start);

  expect((await p.muster('land')).code).toBe(0);
  expect(p.git('diff', '--name-only', start, 'main')).toBe('api/users.txt\nui/page.txt');
  expect([p.read('ui/page.txt'), p.git('status', '--porcelain'), p.worktrees()]).toEqual(['the page\n', '', []]);
});

test('a writer debates in its own conversation, from another folder, and can no longer edit', async () => {
  const p = await claudeProject(
    [
      { when: ROLE.synthesizer, steps: [{ text: 'Agreed.' }] },
      { when: '## Debate', steps: [write('late.txt', 'x'), { text: 'I stand by it.' }] },
      { when: ROLE.member('writer'), steps: [write('a.txt', 'a'), { text: 'WRITTEN' }] },
      { when: ROLE.member('reader'), steps: [{ text: 'READ' }] },
    ],
    {
      files: {
        '.formation/squad/pair.yaml': 'debate: true\nmembers: [{ id: writer }, { id: reader, readonly: true }]',
      },
    },
  );
  const { code, text } = await p.muster('run', '--skill', 'pair', '--task', 'Do it');
  expect(code, text).toBe(0);
  const { calls, id, costUsd } = p.state();
  for (const member of ['writer', 'reader']) {
    const [first, ...later] = calls.filter(({ subject }) => subject === member);
    expect(later).toMatchObject([{ role: 'debater', status: 'done', conversation: first.conversation }]);
  }
  expect(requestsWith(requestsWith(p.requests, '## Debate'), 'a.txt')).toHaveLength(2);
  expect(p.git('diff', '--name-only', 'main', `muster/${id}`)).toBe('a.txt');
  expect(p.git('status', '--porcelain')).toBe('');
  expect(costUsd).toBeCloseTo(p.requests.length * 0.0008, 6);
});
