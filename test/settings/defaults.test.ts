import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { initialState } from '../../src/core/journal/fold';
import { readSettings } from '../../src/core/settings/reader';
import { resolveSettings } from '../../src/core/settings/resolve';
import { DEFAULT_SETTINGS } from '../../src/core/settings/settings';

const settingsOfRun = (settings) =>
  initialState({ type: 'run.created', id: 'run', at: 0, spec: {}, settings }).settings;

test('a journal from an earlier release gets the default of each setting that it lacks, and keeps the others', () => {
  expect(settingsOfRun({})).toStrictEqual(DEFAULT_SETTINGS);
  expect(settingsOfRun({ allow: ['make'], limits: { maxParallel: 1, waitOutUsageLimit: false } })).toStrictEqual({
    ...DEFAULT_SETTINGS,
    allow: ['make'],
    limits: { ...DEFAULT_SETTINGS.limits, maxParallel: 1, waitOutUsageLimit: false },
  });
});

test('the schema takes every default', () => {
  const { value, problems } = readSettings(JSON.stringify(DEFAULT_SETTINGS), 'config.yaml');
  expect(problems).toEqual([]);
  expect(value).toEqual(DEFAULT_SETTINGS);
});

test('resolving settings changes neither the file nor the defaults', () => {
  const file = { agents: { a: { command: '~/a', args: [] } }, worktrees: { root: '~/trees' } };
  const before = structuredClone({ file, DEFAULT_SETTINGS });
  resolveSettings({ file, env: { MUSTER_AGENT_COMMAND: 'other' } });
  expect({ file, DEFAULT_SETTINGS }).toStrictEqual(before);
});

test('reading a journal, as "muster status" does, needs the defaults and not zod', async () => {
  const options = { bundle: true, platform: 'node', write: false, metafile: true };
  const { metafile } = await build({ ...options, entryPoints: ['src/core/journal/runs.ts'] });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContain('src/core/settings/settings.ts');
  expect(inputs.filter((path) => path.includes('node_modules/zod/'))).toEqual([]);
});
