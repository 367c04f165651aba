import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Git } from '../../src/core/git/git';
import { WorktreePool } from '../../src/core/worktrees/pool';
import { makeProject } from '../support/project';

test('a worktree that a resumed run gives back, and that the pool has already found, is lent only once', async () => {
  const p = await makeProject();
  const setup = { checkout: p.root, copies: [], dependencyFiles: [], hasHooks: false, branchOf: () => undefined };
  const options = { project: p.project, run: 'run', folder: join(p.dir, 'pool'), git: new Git(p.root, p.env), setup };
  const commit = p.git('rev-parse', 'HEAD');
  const { dir } = await new WorktreePool({ ...options, leased: [] }).take(commit);

  const resumed = new WorktreePool({ ...options, leased: [] });
  resumed.give(dir, false);
  const [first, second] = [await resumed.take(commit), await resumed.take(commit)];
  expect([first.dir, second.dir === dir]).toEqual([dir, false]);
});
