import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TRUSTING } from '../formations/formation';
import { pipelineProject } from '../support/pipeline';
import { CLI } from '../support/project';
import { byTask, DONE } from '../support/roles';

const LATIN_1 = Buffer.from('caf\xe9\r\n', 'latin1');

test('diff and cost describe a run, and the next plan’s approval has an estimate', async () => {
  const T2 = ({ cwd }) => {
    writeFileSync(join(cwd, 'T2.txt'), LATIN_1);
    writeFileSync(join(cwd, 'T2.bin'), Buffer.from([0, 1, 2]));
    return DONE;
  };
  const config = { ...TRUSTING, proof: false, agent: { models: { reviewer: 'opus' } } };
  const tasks = { T1: {}, T2: { writable: 'T2.txt, T2.bin' } };
  const p = await pipelineProject(tasks, { implementer: byTask({ T2 }) }, { config });
  const ask = async () => (await p.muster('run', '--plan', 'plan.md', '--json')).json.questions[0].detail;
  expect(await ask()).not.toContain('Estimated');
  expect(await p.muster('diff')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('changed nothing'),
  });
  const { id } = (await p.runPlan()).json;

  expect((await p.muster('diff', '--json')).json.files).toEqual([
    { path: 'T1.txt', added: 1, removed: 0 },
    { path: 'T2.bin', added: null, removed: null },
    { path: 'T2.txt', added: 1, removed: 0 },
  ]);
  expect((await p.muster('diff', '--task', 't1', '--stat')).stdout).toBe('T1.txt  +1  -0\n1 file  +1  -0\n');
  const costs = (await p.muster('cost', '--json')).json;
  const amounts = (list) => Object.fromEntries(list.map(({ name, costUsd }) => [name, costUsd]));
  expect([costs.costUsd, ...[costs.byRole, costs.byTask, costs.byModel].map(amounts)]).toEqual([
    0.05,
    { implementer: 0.02, reviewer: 0.02, 'final-reviewer': 0.01 },
    { T1: 0.02, T2: 0.02, '': 0.01 },
    { 'claude/opus': 0.03, 'claude/default': 0.02 },
  ]);
  expect((await p.muster('cost')).stdout).toMatch(/^\(whole run\) +\$0.01 +1 .*^Total +\$0.05 +5 /ms);
  expect(await ask()).toContain('Estimated cost: about $0.05, going by 1 earlier run here');

  const options = { cwd: p.root, env: p.env, stdio: 'pipe' as const };
  execFileSync('git', ['apply'], { ...options, input: execFileSync(process.execPath, [CLI, 'diff', id], options) });
  expect(['T2.txt', 'T2.bin'].map((path) => readFileSync(join(p.root, path)))).toEqual([
    LATIN_1,
    Buffer.from([0, 1, 2]),
  ]);
});
