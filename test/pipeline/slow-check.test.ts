import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startRun } from '../../src/core/control/start';
import { textOf } from '../../src/core/files';
import { pipelineProject } from '../support/pipeline';
import { until } from '../support/project';
import { CLEAN, finding, inTurn, objecting, planOf } from '../support/roles';

/** The check is slow on the base. Each time that it has passed, it adds a line with the tasks' files to `~/checks`. */
const CHECK =
  '{ ls T*.txt || sleep 2.6; } >/dev/null 2>&1; ! grep -qs broken T*.txt && echo "[$(cat T*.txt 2>/dev/null | xargs)]" >> ~/checks';

async function slowProject(tasks, roles = {}, check = CHECK) {
  const p = await pipelineProject(tasks, roles, { config: { permissions: 'trust', proof: false, check } });
  return { ...p, checks: () => (textOf(join(p.env.HOME, 'checks')) ?? '').trim().split('\n') };
}

test('the merge is checked while the reviewers read, and not again', async () => {
  const reviewer = () => until(() => p.checks().includes('[T1 T2]'), 'the check of both').then(() => CLEAN);
  const p = await slowProject({ T1: {}, T2: {} }, { reviewer });
  expect((await p.runPlan()).code).toBe(0);
  expect(p.checks().filter((tree) => tree === '[T1 T2]')).toHaveLength(1);
  const merged = p.state().history.findLast((fact) => fact.kind === 'work.checked');
  expect(merged).toMatchObject({ of: 'merge', result: { green: true, commit: p.state().head } });
});

test('a check that was green ahead does not count once a fix has changed the tree', async () => {
  const objects = () => until(() => p.checks().includes('[T1]')).then(() => objecting(finding('It is a draft')));
  const fixer = async (call) => (await call.write('T1.txt', 'broken\n')) && { status: 'DONE', summary: 'Fixed.' };
  const p = await slowProject({ T1: {} }, { reviewer: inTurn(objects, CLEAN), fixer });
  const { code, json } = await p.runPlan();
  expect([code, json.tasks[0].status, p.state().head]).toEqual([1, 'blocked', p.git('rev-parse', 'main')]);
});

test('a base that an earlier run found green is not checked again, unless its files or the command differ', async () => {
  const p = await slowProject({ T1: {} });
  const bases = async () => (await p.runPlan()).code === 0 && p.checks().filter((tree) => tree === '[]').length;
  expect([await bases(), await bases()]).toEqual([1, 1]);
  p.commit({ 'plan.md': planOf({ T2: {} }) });
  expect(await bases()).toBe(2);
  p.write({ '.formation/config.yaml': p.read('.formation/config.yaml').replace('2.6', '2.7') });
  expect(await bases()).toBe(3);
});

test('a plan can be read and approved while the base is checked, and no task starts before that is green', async () => {
  const p = await slowProject({ T1: {} }, {}, 'until test -f ~/go; do sleep 0.05; done');
  const attended = { ...p.host, person: { choose: async () => undefined } };
  const id = await startRun(p.project, { plan: join(p.root, 'plan.md') }, attended);
  await until(() => p.state().questions.length > 0, 'the question');
  await p.muster('answer', id, 'Q1', 'approve');
  await until(() => p.state().plan.approved, 'the approval');
  expect(p.cast()).toEqual([]);
  writeFileSync(join(p.env.HOME, 'go'), '');
  expect((await p.ended()).status).toBe('done');
});
