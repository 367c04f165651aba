import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { makeProject } from '../support/project';
import { GOOD_ROLES } from '../support/roles';
import { writer } from './agents';

test('land merges once, and then has nothing to do', async () => {
  const project = await makeProject({ agent: writer });
  await project.muster('run', '--task', 'Go');
  const landed = await project.muster('land', '--json');
  expect(landed).toMatchObject({ code: 0, json: { status: 'done', landed: { form: 'merge' }, outcome: { ok: true } } });
  expect(project.read('made.txt')).toBe('made\n');
  expect(await project.muster('land')).toMatchObject({ code: 2, stderr: expect.stringContaining('already landed') });
});

test('a landing that is refused exits 1 with the cause, though the run is done', async () => {
  const project = await makeProject({ agent: writer });
  await project.muster('run', '--task', 'Go');
  project.write({ 'made.txt': 'mine\n' });
  expect(await project.muster('land')).toMatchObject({ code: 1, stdout: expect.stringContaining('made.txt') });
  expect([project.read('made.txt'), project.state().status]).toEqual(['mine\n', 'done']);
});

test('what a failed run finished can be reverted and squashed, with exit 0', async () => {
  const project = await pipelineProject(
    { T1: {}, T2: {}, T3: {} },
    {
      implementer: (call) =>
        call.subject === 'T3' ? { status: 'BLOCKED', summary: 'No.' } : GOOD_ROLES.implementer(call),
    },
  );
  const { code, json } = await project.runPlan();
  expect(code).toBe(1);
  expect((await project.muster('revert', json.id, 'T9')).code).toBe(2);
  const reverted = await project.muster('revert', json.id, 'T1', '--json');
  expect([reverted.code, reverted.json.tasks[0].reverted]).toEqual([0, true]);
  expect((await project.muster('land', json.id, '--squash')).code).toBe(0);
  expect(project.git('rev-list', '--count', 'main')).toBe('2');
  expect(project.git('diff', '--name-only', 'main~', 'main')).toBe('T2.txt');
});

test('discard keeps work that is not landed until --yes', async () => {
  const project = await makeProject({ agent: writer });
  const { id, branch, reports } = (await project.muster('run', '--task', 'Go', '--json')).json;
  expect(await project.muster('discard', id)).toMatchObject({ code: 2, stderr: expect.stringContaining(branch) });
  expect((await project.muster('discard', id, '--yes', '--json')).json).toEqual({ id, discarded: true });
  expect([project.git('branch', '--list', branch), existsSync(reports)]).toEqual(['', false]);
});
