import { expect, test } from 'vitest';
import { claudeProject, opencodeWith, requestsWith } from '../real/real-project';
import { CLAUDE_SCRIPT, FILES, OPENCODE_SCRIPT, SELECTOR, settingsWith, THIRD } from '../real/three-attempts';

test('of three attempts by two agents, the tests and the selector choose opencode’s, and a person takes another', async () => {
  const { definition } = await opencodeWith(OPENCODE_SCRIPT);
  const p = await claudeProject(CLAUDE_SCRIPT, { files: FILES, config: settingsWith(definition) });
  const { code, json, text } = await p.muster('run', '--plan', 'plan.md', '--yes', '--json');
  expect(code, text).toBe(0);
  expect(json.tasks[0]).toMatchObject({
    status: 'done',
    fixRounds: 1,
    proof: 'red-to-green',
    choice: { number: 2, by: 'selector', why: 'It tests both ends.' },
    attempts: [
      { number: 1, agent: 'claude', model: 'model-one', status: 'green', chosen: false, passes: [1] },
      { number: 2, agent: 'opencode', model: null, status: 'green', chosen: true, passes: [1, 2, 3] },
      { number: 3, agent: 'claude', model: 'model-three', status: 'green', chosen: false, passes: [1, 2, 3] },
    ],
  });
  for (const { costUsd } of json.tasks[0].attempts) expect(costUsd).toBeGreaterThan(0);
  const { calls } = p.state();
  expect(calls.slice(3).map(({ role, agent }) => `${role} ${agent}`)).toEqual([
    'selector claude',
    'reviewer claude',
    'fixer opencode',
    're-reviewer claude',
  ]);
  expect(calls[5].conversation).toBe(calls.find(({ attempt }) => attempt === 2).conversation);
  const [asked] = requestsWith(p.requests, SELECTOR);
  expect(JSON.stringify(asked.messages)).toMatch(/## Attempt 2.*Math\.max.*## Attempt 3.*n > 9/);
  expect(JSON.stringify(asked.messages)).not.toMatch(/opencode|model-three/);
  expect(p.shown('clamp.js')).toContain('// Digits.');
  expect((await p.muster('status')).stdout).toMatch(
    /Attempts at T1:\n +1 +claude \(model-one\) +green +\S+ +fails the tests of 2, 3\n +2 +opencode +green +\S+ +chosen;/,
  );

  // Git would collect the losers now, if nothing held them.
  p.git('reflog', 'expire', '--expire=now', '--all');
  p.git('gc', '--quiet', '--prune=now');
  const chosen = await p.muster('choose', json.id, 'T1', '3', '--json');
  expect(chosen.code, chosen.text).toBe(0);
  expect(chosen.json.tasks[0]).toMatchObject({ proof: 'red-to-green', choice: { number: 3, by: 'person' } });
  expect(p.state().calls.slice(7)).toMatchObject([{ role: 'reviewer' }]);
  expect((await p.muster('land')).code).toBe(0);
  expect([p.read('clamp.js'), p.git('ls-files', 'test'), p.worktrees()]).toEqual([THIRD, 'test/three.test.js', []]);
}, 240_000);
