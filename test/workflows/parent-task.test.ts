import { expect, test } from 'vitest';
import { resolveAssignment } from '../../src/core/backlog/lookup';
import { folderWith } from '../documents/folders';
import { memoryProject } from '../memory/project';
import { CLEAN } from '../support/roles';

const task = (id: string, status: string) => ({
  [`backlog/tasks/${id} - Export.md`]: `---\nid: ${id}\ntitle: Export\nstatus: ${status}\n---\nAdd the export.\n`,
});
const next = (status: string) =>
  resolveAssignment(folderWith({ ...task('task-1', 'To Do'), ...task('task-1.1', status) }), undefined).assignment;

test('a Backlog.md parent whose subtasks have done it all ends done with no change', async () => {
  const { backlogId, text } = next('Done');
  expect([next('To Do').backlogId, backlogId]).toEqual(['task-1.1', 'task-1']);
  const agent = { agent: () => 'No change needed\n\nREADME.md:1 has it.', reviewer: () => CLEAN };
  const p = memoryProject({ agent, config: { check: 'true' } });
  const { json } = await p.run({ backlogId, task: text });
  expect([json.status, json.result, json.branch]).toEqual([
    'done',
    expect.stringContaining('No change is needed'),
    null,
  ]);
  expect(p.cast()).toEqual(['agent', 'reviewer']);
});
