import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject } from '../support/project';
import { backlogProject, RUN } from './formation';

const stamps = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' }).map((path) => `${path} ${statSync(join(dir, path)).mtimeMs}`);

test.each([
  ['do', /^agent$/],
  ['analyze', /^agent$/],
  ['council', /^(member \S+;){4}(debater \S+;){4}synthesizer$/],
  ['blitz', /^divider;(member \S+;){4}synthesizer$/],
  ['forge', /^lead$/],
  ['backlog', /^Settings;Queue$/],
  ['ship', /^planner;.*implementer.*;reviewer.*;fixer.*;re-reviewer.*;judge.*;resolver.*;final-reviewer$/],
  ['sprint', /^planner;.*;final-reviewer$/],
])('a dry run of %s prints every round, and starts and writes nothing', async (skill, titles) => {
  const touch = 'touch "$HOME/ran"';
  const p = await backlogProject({ 1: {} }, { config: { check: touch, worktrees: { setup: touch } } });
  p.write({ '../agent.sh': `#!/bin/sh\n${touch}\n` }, 0o755);
  p.env.MUSTER_AGENT_COMMAND = join(p.dir, 'agent.sh');
  p.write({ 'README.md': 'Edited.\n' });
  const before = stamps(p.dir);
  const { code, json } = await p.muster('run', '--skill', skill, '--dry-run', '--json');
  expect([code, stamps(p.dir)]).toEqual([0, before]);
  expect(json.prompts.map(({ title }) => title).join(';')).toMatch(titles);
  expect(JSON.stringify(json)).toContain('Job 1');
});

test.each(['do', 'analyze', 'council', 'forge'])('it shows the very prompts that %s opens with', async (skill) => {
  const p = await makeProject({ agent: () => 'Fine.' });
  p.write({ 'README.md': 'Edited.\n' });
  const flags = [...RUN, '--skill', skill, '--constraints', 'Be brief', '--dirty', 'ignore'];
  const { json } = await p.muster(...flags, '--dry-run');
  await p.muster(...flags);
  const first = p.calls.filter(({ role }) => role === p.calls[0].role);
  const shown = json.prompts.slice(0, first.length).map(({ text }) => text);
  expect(first.map(({ prompt }) => prompt).sort()).toEqual(shown.sort());
});

test('for the scheduler it prints the settings and the queue in order', async () => {
  const p = await backlogProject(
    { 9: {}, 10: {}, 11: { priority: 'P0', needs: [9] }, 12: { needs: [99] } },
    { schedule: { formation: 'pipeline', skill: 'sprint', interval_minutes: 5, max_tasks: 2 } },
  );
  const { json } = await p.muster('run', '--formation', 'legacy', '--budget-usd', '7', '--dry-run', '--json');
  const [settings, queue] = json.prompts.map(({ text }) => text.split('\n'));
  expect(settings).toEqual(
    expect.arrayContaining(['skill: sprint', 'interval_minutes: 5', 'budgetUsd: 7', 'runMinutes: 30']),
  );
  expect(queue).toEqual([
    '1. TASK_9 [P2] Job 9',
    '2. TASK_11 [P0] Job 11',
    '3. TASK_10 [P2] Job 10 (past max_tasks)',
    '4. TASK_12 [P2] Job 12 (waits for TASK_99)',
  ]);
});
