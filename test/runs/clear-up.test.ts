import { randomBytes } from 'node:crypto';
import { linkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { runIds } from '../../src/core/journal/runs';
import { TRUSTING } from '../formations/formation';
import { makeProject } from '../support/project';

test('discard takes the runs that git shows as landed, or several ids, and says what came free', async () => {
  let number = 0;
  const agent = async (call) => `${await call.write(`${++number}.txt`, 'text\n')}`;
  const p = await makeProject({ config: TRUSTING, agent });
  const ids: string[] = [];
  for (let run = 0; run < 4; run++) ids.push((await p.muster('run', '--task', 'Write', '--json')).json.id);
  const [first, second, third, unlanded] = ids;
  expect((await p.muster('discard', '--landed')).stdout).toBe('No run has landed.\n');
  p.git('merge', '--quiet', `muster/${first}`);
  // A file that also has a link elsewhere frees nothing.
  const { dir } = runPaths(p.project, first);
  for (const name of ['own', 'shared']) writeFileSync(join(dir, name), randomBytes(2e6));
  linkSync(join(dir, 'shared'), join(p.dir, 'shared'));

  const { json } = await p.muster('discard', '--landed', '--json');
  expect({ ...json, freedBytes: Math.round(json.freedBytes / 1e6) }).toEqual({
    ids: [first],
    skipped: [],
    kept: [],
    freedBytes: 2,
  });

  p.git('merge', '--quiet', '--no-edit', `muster/${second}`);
  expect((await p.muster('discard', second, 'nope')).code).toBe(2);
  expect((await p.muster('discard', second, '--landed')).stderr).toContain('not both');
  const several = await p.muster('discard', unlanded, second, second.slice(-9));
  expect(several.code).toBe(1);
  expect(several.stdout).toMatch(
    new RegExp(`^Discarded ${second}.\nKept ${unlanded}:.*--yes.*\nDiscarded 1 run, which freed \\d+ kB.\n$`, 's'),
  );
  expect(await p.muster('discard', third, '--yes')).toMatchObject({
    stdout: `Discarded ${third}.\n`,
    stderr: expect.stringMatching(/freed \d+ kB/),
  });
  expect(runIds(p.project)).toEqual([unlanded]);
});
