import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { INSTALLATION } from '../support/project';

test('only dist/queue.js holds the queue’s libraries, and a run on one machine never loads it', async () => {
  const p = await pipelineProject({ T1: {} }, {}, { config: { permissions: 'trust' } });
  for (const folder of ['dist', 'skills']) cpSync(join(INSTALLATION, folder), join(p.dir, folder), { recursive: true });
  const dist = join(p.dir, 'dist');
  const holds = (name: string) =>
    name.endsWith('.js') && /moveToFinished|ioredis/.test(readFileSync(join(dist, name), 'utf8'));
  expect(readdirSync(dist).filter(holds)).toEqual(['queue.js']);

  rmSync(join(dist, 'queue.js'));
  const muster = (...args: string[]) =>
    execaNode(join(dist, 'cli.js'), args, { cwd: p.root, env: p.env, extendEnv: false });
  await muster('run', '--plan', 'plan.md', '--yes');
  expect(JSON.parse((await muster('status', '--json')).stdout).status).toBe('done');
});

test('a run for workers with no queue is refused before anything starts', async () => {
  const p = await pipelineProject({ T1: {} }, {}, { config: { workers: true } });
  const { code, json } = await p.runPlan();
  expect([code, json.error]).toEqual([2, expect.stringMatching(/Set MUSTER_QUEUE.*--no-workers/)]);
  expect((await p.muster('runs', '--json')).json.runs).toEqual([]);
  expect((await p.runPlan('--no-workers')).code).toBe(0);
});
