import { expect, test } from 'vitest';
import { Commits } from '../../src/extension/review/commits';
import { makeProject } from '../support/project';

test('each file of a diff has its own paths and counts, whatever its name looks like', async () => {
  const lookalike = ':100644 100644 aa bb M';
  const p = await makeProject({ files: { 'old name': 'a\nb\nc\n', gone: 'x\n' } });
  const base = p.git('rev-parse', 'HEAD');
  p.git('mv', 'old name', 'new\nname');
  p.git('rm', '--quiet', 'gone');
  p.commit({ [lookalike]: '1\n2\n', 'z.bin': '\0\0' });
  const changes = await new Commits(p.root).changes(base, p.git('rev-parse', 'HEAD'));
  expect(changes.map((each) => [each.before?.path, each.after?.path, each.added, each.removed, each.binary])).toEqual([
    [undefined, lookalike, 2, 0, false],
    ['gone', undefined, 0, 1, false],
    ['old name', 'new\nname', 0, 0, false],
    [undefined, 'z.bin', 0, 0, true],
  ]);
});
