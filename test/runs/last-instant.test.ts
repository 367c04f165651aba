import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Git } from '../../src/core/git/git';
import { fastForward } from '../../src/core/git/landing';
import { makeProject } from '../support/project';

test.each([
  ['renames the target', ['branch', '--move', 'main', 'trunk']],
  ['switches to a new branch', ['switch', '--quiet', '--create', 'side']],
  ['switches to the work itself', ['switch', '--quiet', 'work']],
])('a landing changes nothing if the person %s just as git starts to merge', async (_, action) => {
  const p = await makeProject();
  const base = p.git('rev-parse', 'main');
  p.git('switch', '--quiet', '--create', 'work');
  p.commit({ 'new.txt': 'new\n' });
  p.git('switch', '--quiet', 'main');
  p.write({ 'staged.txt': 'staged\n' });
  p.git('add', 'staged.txt');

  const look = () => [p.git('for-each-ref'), p.git('status', '--porcelain', '--branch')];
  let left: string[];
  const { attempt } = Git.prototype;
  const spy = vi.spyOn(Git.prototype, 'attempt').mockImplementation(function (args, options) {
    if (args[0] === 'merge') {
      p.git(...action);
      left = look();
    }
    return attempt.call(this, args, options);
  });
  onTestFinished(() => spy.mockRestore());

  const range = { base, head: p.git('rev-parse', 'work') };
  const refusal = await fastForward(new Git(p.root, p.env), 'main', range, join(p.root, '.git', 'marker'));
  expect([refusal, look()]).toEqual(['main moved meanwhile. Land again.', left]);
});
