import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { backlogFiles, hang, TRUSTING } from '../formations/formation';
import { pipelineProject } from '../support/pipeline';
import { until } from '../support/project';
import { GOOD_ROLES, inTurn } from '../support/roles';

const STRAYS = ['.DS_Store', 'Thumbs.db', 'desktop.ini', '._1.json', '._do.yaml'];
/** Git itself calls a stray file in these folders a broken ref or object. */
const GITS_OWN = /\/\.git\/(refs|objects|logs)$/;

/** Leaves each stray file in every folder: the checkout, the git folder, the data folder and the worktrees. */
function browse(dir: string): void {
  if (GITS_OWN.test(dir)) return;
  for (const name of readdirSync(dir)) {
    if (statSync(join(dir, name), { throwIfNoEntry: false })?.isDirectory()) browse(join(dir, name));
  }
  for (const name of STRAYS) writeFileSync(join(dir, name), '\0\0\0\x01Bud1');
}

test('the files that Finder and Explorer leave in every folder disturb nothing, and reach no commit', async () => {
  const browsing = (handler) => (call) => {
    browse(call.cwd);
    return handler(call);
  };
  const p = await pipelineProject(
    { T1: {}, T2: {} },
    { implementer: inTurn(hang, browsing(GOOD_ROLES.implementer)), reviewer: browsing(GOOD_ROLES.reviewer) },
    {
      config: { ...TRUSTING, limits: { maxParallel: 1 } },
      files: { ...backlogFiles({ 1: {} }), '.formation/unit/do.yaml': 'role: x\n' },
    },
  );
  const muster = async (...args: string[]) => {
    browse(p.dir);
    const { code, text } = await p.muster(...args);
    expect([code, STRAYS.filter((name) => text.includes(name))], text).toEqual([0, []]);
  };
  await muster('run', '--plan', 'plan.md', '--yes', '--detach');
  await until(() => p.calls.length > 0, 'the first agent');
  await p.muster('stop');
  await muster('resume');
  expect(
    p
      .state()
      .calls.map(({ status }) => status)
      .slice(1),
  ).toEqual(Array(p.calls.length - 1).fill('done'));
  for (const command of ['skills', 'tasks', 'status', 'land']) await muster(command);
  expect(p.git('diff', '--name-only', p.state().spec.base as string, 'main')).toBe('T1.txt\nT2.txt');
  await muster('discard', p.state().id);
});
