import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requestChanges } from '../../src/core/control/follow-up';
import { readRun } from '../../src/core/journal/runs';
import { factsOf, isLive } from '../../src/core/journal/state';
import { requireProject } from '../../src/core/project';
import { play } from '../../src/demo/script';
import { CLI, makeProject, until } from '../support/project';

/** A person whose git has no identity, signs with a program that fails, and has a hook that refuses every commit. */
async function demoProject() {
  const project = await makeProject({
    agent: play,
    env: { MUSTER_DEMO_PACE: '0', ANTHROPIC_API_KEY: 'dummy-key-0123456789' },
  });
  const hooks = join(project.dir, 'hooks');
  const gitconfig = `[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[core]\nhooksPath = ${hooks}\n`;
  project.write({ '../home/.gitconfig': gitconfig, '../hooks/pre-commit': '#!/bin/sh\nexit 1\n' }, 0o755);
  return project;
}

test('the demo shows a debate, a red test and a fixed finding, takes comments and lands, all with no real agent', async () => {
  const own = await demoProject();
  const { code, json, stderr } = await own.muster('demo', '--json');
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('The agent is scripted');
  expect(stderr).not.toContain('ANTHROPIC_API_KEY');
  expect(json.runs).toMatchObject([
    { skill: 'council', result: '4 of 4 members answered', costUsd: 0 },
    {
      skill: 'ship',
      costUsd: 0,
      tasks: [1, 1, 0].map((fixRounds) => ({ status: 'done', fixRounds })),
      findings: [{ subject: 'T2', state: 'addressed' }],
    },
  ]);
  const sample = requireProject(json.root);
  const [council, ship] = json.runs.map(({ id }) => readRun(sample, id));
  expect([...council.reports.keys()]).toEqual(expect.arrayContaining(['design-r2.md', 'synthesis.md']));
  const red = factsOf(ship, 'work.checked').filter(({ result }) => !result.green);
  expect(red).toMatchObject([{ subject: 'T1', result: { output: expect.stringContaining('doubles a quote') } }]);

  // As from another window, whose host knows nothing of the demo and names the person's own agent.
  const comment = { commit: ship.head, line: 2, text: 'Rename this.' };
  const comments = [
    { ...comment, subject: 'T1', file: 'test/csv.test.js' },
    { ...comment, subject: '', file: 'src/month.js' },
  ];
  await requestChanges(sample, ship.id, comments, own.host);
  await until(() => !isLive(readRun(sample, ship.id)));
  expect(readRun(sample, ship.id).findings.map(({ state }) => state)).toEqual(Array(3).fill('addressed'));

  const inSample = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd: json.root, env: own.env, encoding: 'utf8' });
  expect(inSample('git', 'diff', '--name-only', ship.head, json.runs[1].branch)).toBe(
    'src/month.js\ntest/csv.test.js\n',
  );
  inSample(process.execPath, CLI, 'land');
  expect(inSample(process.execPath, 'bin/tally.js', 'export', '2025-01')).toBe(
    'date,payer,amount,note\r\n2025-01-04,A,42.50,Groceries\r\n2025-01-18,B,19.99,"Lamp, 12"" shade"\r\n',
  );
  expect([own.calls, own.git('status', '--porcelain', '--ignored')]).toEqual([[], '']);
});

test("--live uses the person's own agent", async () => {
  const own = await demoProject();
  const { code, json, stderr } = await own.muster('demo', '--live', '--json');
  expect([code, json.scripted]).toEqual([0, false]);
  expect(stderr).toContain('your own agent, at its usual cost');
  expect(own.cast()).toEqual(expect.arrayContaining(['member security', 'planner', 'final-reviewer']));
});
