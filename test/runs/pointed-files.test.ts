import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sortPointedFiles } from '../../src/core/control/pointed-files';
import { makeProject } from '../support/project';

const GIF = 'GIF89a\0';

test('a file that agents will not find in their worktree is attached, and so is a new image', async () => {
  const p = await makeProject({});
  p.commit({ '.gitignore': '*.log\n', 'art/logo.gif': GIF }, 'Add a logo');
  const { root } = p.project;
  const untracked = { 'new.txt': 'text', 'shot.gif': GIF, 'crash.log': 'text', '../notes.txt': 'text' };
  for (const [name, text] of Object.entries(untracked)) writeFileSync(join(root, name), text);
  const paths = (...names: string[]) => names.map((name) => join(root, name));
  const given = paths('.', 'art', 'art/logo.gif', ...Object.keys(untracked));
  expect(await sortPointedFiles(root, given, { PATH: process.env.PATH })).toEqual({
    named: ['.', 'art', 'art/logo.gif', 'new.txt'],
    attach: paths('shot.gif', 'crash.log', '../notes.txt'),
  });
});
