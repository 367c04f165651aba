import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { moveTask } from '../../src/core/backlog/edits';
import { readBacklog } from '../../src/core/backlog/reader';
import { backlogMd, own, project, TASKS, taskMaster } from './project';

async function writerIn(folder: string) {
  const outfile = join(folder, 'writer.js');
  const entryPoints = [fileURLToPath(new URL('writer.ts', import.meta.url))];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', mainFields: ['module', 'main'] });
  return outfile;
}

it('loses nothing and gives each task to one claimant when four processes write at once', async () => {
  const { root, base, contents } = project({
    ...own('backlog', 'TASK_1'),
    ...backlogMd('task-1', 'To Do'),
    ...taskMaster(...[1, 2, 3, 4, 5, 6].map((id) => ({ id, status: 'pending' }))),
  });
  const writer = await writerIn(base);
  const ids = ['1', '2', '3', '4', '5', '6', 'TASK_1', 'task-1'];
  const outputs = await Promise.all(
    [ids, ids, ids.toReversed(), ids.toReversed()].map((order) =>
      promisify(execFile)(process.execPath, [writer, root, 'work', ...order]),
    ),
  );
  expect(outputs.flatMap(({ stdout }) => stdout.match(/\S+/g) ?? []).sort()).toEqual(ids);
  const { tasks, problems } = readBacklog(root);
  const inStatus = (wanted: string) => tasks.filter(({ status }) => status === wanted);
  expect([inStatus('active').length, new Set(inStatus('backlog').map(({ title }) => title)).size, problems]).toEqual([
    8,
    32,
    [],
  ]);
  expect(Object.keys(contents())).toHaveLength(3 + 32);
});

it('goes on after a writer is killed while it holds the lock', async () => {
  const { root, base, contents } = project(own('backlog', 'TASK_1'));
  const child = spawn(process.execPath, [await writerIn(base), root, 'stall', 'TASK_1']);
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  const claim = moveTask(root, 'TASK_1', 'active', { from: 'backlog' });
  expect(Object.keys(contents())).toEqual([`${TASKS}/backlog/TASK_1_ann.yaml`]);
  child.kill('SIGKILL');
  expect((await claim)?.status).toBe('active');
  expect(contents()).toEqual(own('active', 'TASK_1'));
});
