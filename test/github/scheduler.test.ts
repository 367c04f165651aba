import { expect, test } from 'vitest';
import { Scheduler } from '../../src/core/runner/scheduling';
import { project } from './opened';

const task = (id: string, more = '') => ({
  [`.collaboration/tasks/backlog/${id}_a.yaml`]: `id: ${id}\ntitle: Do ${id}\n${more}`,
});

test('a scheduler opens a pull request for each task, and one that depends on another waits for its work', async () => {
  const agent = async (call) => (await call.write(`${/TASK_\d/.exec(call.prompt)}.txt`, 'new\n')) && 'Done.';
  const files = {
    ...{ ...task('TASK_1'), ...task('TASK_2'), ...task('TASK_3', 'dependencies: [TASK_1]\n') },
    '.formation/legacy/each.yaml': 'config: { formation: unit, skill: do, interval_minutes: 0 }\n',
  };
  const p = await project({ files, roles: { agent } });
  const schedule = () => p.muster('run', '--skill', 'each', '--pr', '--json');
  const statuses = async () =>
    Object.fromEntries((await p.muster('tasks', '--json')).json.tasks.map(({ id, status }) => [id, status]));
  const changed = ({ headRefName }) => p.repository.git('diff', '--name-only', `main...${headRefName}`);
  const main = p.git('rev-parse', 'main');
  const { code, json } = await schedule();
  expect([code, p.pulls.map(changed), p.git('rev-parse', 'main')]).toEqual([0, ['TASK_1.txt', 'TASK_2.txt'], main]);
  expect(json.queue).toMatchObject(p.pulls.map(({ url }) => ({ status: 'awaiting-landing', reason: url })));

  p.pulls[0].merge();
  p.pulls[1].comment('maintainer', 'TASK_2.txt', 1, 'Shorter, please.');
  const synced = await p.muster('sync', '--json');
  expect([synced.code, synced.json.queue.map(({ status }) => status)]).toEqual([0, ['done', 'awaiting-landing']]);
  expect(p.pulls[1].shown('F1.txt')).toBe('fixed');
  expect(await statuses()).toEqual({ TASK_1: 'done', TASK_2: 'active', TASK_3: 'backlog' });

  expect((await schedule()).text).toContain('TASK_3 waits for merged work that main lacks');
  // A pick that was made before the person reset their pull away is not claimed either.
  const scheduler = new Scheduler({ project: p.project, state: p.state(), logs: { note: () => {} } });
  expect(await scheduler.claim({ assignment: { backlogId: 'TASK_3' }, run: json.id })).toBe(false);
  p.git('pull', '--quiet', '--ff-only', p.repository.bare, 'main');
  await schedule();
  expect([p.pulls.length, changed(p.pulls[2]), p.pulls[2].shown('TASK_1.txt')]).toEqual([3, 'TASK_3.txt', 'new']);
});
