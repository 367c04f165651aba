import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { errorText } from '../../src/cli/terminal';
import { AlreadyRunning } from '../../src/core/control/launch';
import { answerQuestion } from '../../src/core/control/steer';
import { runPaths } from '../../src/core/journal/paths';
import { readRun } from '../../src/core/journal/runs';
import { EDITOR_REMEDIES } from '../../src/extension/advice';
import { created } from './journals';

const root = mkdtempSync(join(tmpdir(), 'muster-refusals-'));
const project = { root, gitDir: join(root, '.git') };
afterAll(() => rmSync(root, { recursive: true }));

function saved(id: string, journal: string) {
  mkdirSync(runPaths(project, id).dir, { recursive: true });
  writeFileSync(runPaths(project, id).journal, `${journal}\n`);
  return id;
}

const whole = saved('20260101-000000-0001', JSON.stringify(created('unit')));
const damaged = saved('20260101-000000-0002', 'not json');

test.each([
  ['muster runs', 'Runs view', async () => readRun(project, 'ffff')],
  [`muster discard ${damaged}`, 'Discard Run', async () => readRun(project, damaged)],
  ['muster status', 'Runs view', () => answerQuestion(project, whole, 'Q9', { choice: 'once' })],
  [`muster logs ${whole} --follow`, 'Show Output', () => Promise.reject(new AlreadyRunning(whole))],
])('a refusal that names "%s" in the terminal names %s in the editor', async (command, button, refused) => {
  const error = await refused().catch((thrown) => thrown);
  expect(errorText(error)).toContain(`"${command}"`);
  expect(error.message).not.toContain('"muster ');
  expect(EDITOR_REMEDIES[error.remedy.kind]).toContain(button);
});
