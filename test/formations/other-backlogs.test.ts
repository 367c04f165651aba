import { expect, test } from 'vitest';
import { backlogProject, SCHEDULE } from './formation';

test('a run keeps to the tag and the folder that it started with', async () => {
  const list = '.taskmaster/tasks/tasks.json';
  const tagged = (status: string) =>
    JSON.stringify({
      master: { tasks: [{ id: 1, title: 'Job 8', status: 'in-progress' }] },
      login: { tasks: [{ id: 1, title: 'Job 1', status }] },
    });
  const page = 'work/tasks/app-2 - Job.md';
  const card = (status: string) => `---\nid: APP-2\ntitle: Job 2\nstatus: ${status}\n---\n`;
  const files = {
    [list]: tagged('pending'),
    '.taskmaster/state.json': '{"currentTag": "login"}',
    'backlog.config.yml': 'project_name: x\nbacklog_directory: work',
    [page]: card('To Do'),
  };
  const p = await backlogProject({}, { files });
  // An edit to a task is no uncommitted work to ask about.
  p.write({ [page]: card('Ready') });
  expect((await p.muster(...SCHEDULE)).code).toBe(0);
  p.write({ '.taskmaster/state.json': '{"currentTag": "master"}' });
  expect((await p.muster('land')).code).toBe(0);
  expect([p.read(list), p.read(page)]).toEqual([tagged('done'), card('Done')]);
});
