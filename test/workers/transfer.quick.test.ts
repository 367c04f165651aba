import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Git } from '../../src/core/git/git';
import { takeBundle, withBundle } from '../../src/core/git/transfer';
import { makeProject } from '../support/project';

test.each([1, 200])('a bundle of %i changed files is taken in while a worktree is half added', async (length) => {
  const text = Array.from({ length: 300 }, (_, line) => `Line ${line}\n`).join('');
  const files = (end: string) => Object.fromEntries(Array.from({ length }, (_, at) => [`${at}.txt`, at + text + end]));
  const [from, to] = [await makeProject({ files: files('first') }), await makeProject()];
  const send = (had: string[]) =>
    withBundle(new Git(from.root, from.env), from.git('rev-parse', 'HEAD'), had, (file) =>
      takeBundle(new Git(to.root, to.env), readFileSync(file)),
    );
  const first = from.git('rev-parse', 'HEAD');
  await send([]);
  from.commit(files('second'));
  // This is what `git worktree add` has written just before it sets the new HEAD.
  const half = { HEAD: '0'.repeat(40), commondir: '../..', gitdir: `${to.dir}/half/.git` };
  for (const [name, line] of Object.entries(half)) to.write({ [`.git/worktrees/half/${name}`]: `${line}\n` });
  await send([first]);
  expect(to.git('show', `${from.git('rev-parse', 'HEAD')}:0.txt`)).toBe(`0${text}second`);
});
