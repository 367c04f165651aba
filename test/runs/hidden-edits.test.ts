import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkoutGit, treeOfWork } from '../../src/core/git/checkout';
import { TRUSTING } from '../formations/formation';
import { makeProject } from '../support/project';
import { DONE, GOOD_ROLES } from '../support/roles';

// Git's index can vouch for a file that has been edited. Muster must find the edit all the same.

const FILE = 'deploy/staging.yaml';
const INCLUDE = ['--dirty', 'include'];
const yaml = (replicas, zone = 'a') => `replicas: ${replicas}\nimage: app\nport: 80\ncpu: 1\nzone: ${zone}\n`;

/** Leaves things as an edit of the same size does, when it is made in the second in which git wrote the index. */
function editInSameSecond(p, content) {
  const date = (path) => utimesSync(join(p.root, path), 1_700_000_000, 1_700_000_000);
  // No program can set a file's change time, so git is told to go by the others.
  p.git('config', 'core.trustctime', 'false');
  date(FILE);
  p.git('update-index', '--refresh');
  p.write({ [FILE]: content });
  date(FILE);
  date('.git/index');
}

const project = (agent) =>
  makeProject({
    files: { [FILE]: yaml(1), 'docs/notes.md': 'Notes.\n' },
    config: TRUSTING,
    agent: { ...GOOD_ROLES, agent, resolver: async (call) => (await call.write(FILE, yaml(6))) && DONE },
  });

/** A finished run that has set `replicas` to 5. With `INCLUDE`, it lands as edits. */
async function scaled(flags) {
  const p = await project(async (call) => (await call.write(FILE, yaml(5))) && 'Done.');
  if (flags === INCLUDE) p.write({ 'draft.txt': 'draft\n' });
  expect((await p.muster('run', '--task', 'Scale staging', ...flags)).code).toBe(0);
  return p;
}

async function expectRefusal(p, words) {
  const mine = p.read(FILE);
  const { code, text } = await p.muster('land');
  expect([code, text, p.read(FILE)]).toEqual([1, expect.stringMatching(words), mine]);
}

describe.each([['made in the second in which git wrote the index', editInSameSecond]])(
  'the person’s edit %s',
  (_, edit) => {
    test('is merged with edits that land, and the index stays as it was', async () => {
      const p = await scaled(INCLUDE);
      edit(p, yaml(1, 'b'));
      const index = p.git('ls-files', '-v', '--stage');
      const { code, text } = await p.muster('land');
      expect([code, p.read(FILE), p.git('ls-files', '-v', '--stage')], text).toEqual([0, yaml(5, 'b'), index]);
    });

    test('conflicts with edits to the same line, and --yes resolves that', async () => {
      const p = await scaled(INCLUDE);
      edit(p, yaml(2));
      await expectRefusal(p, /conflicts with your checkout.*--yes/);
      expect([(await p.muster('land', '--yes')).code, p.read(FILE)]).toEqual([0, yaml(6)]);
    });
  },
);

describe('an edit made in the second in which git wrote the index', () => {
  test('is not overwritten by commits that land', async () => {
    const p = await scaled([]);
    editInSameSecond(p, yaml(2));
    await expectRefusal(p, /Commit, stash or move that/);
  });

  test('is in the uncommitted work that a run includes', async () => {
    const p = await project(async (call) => (await call.write('seen.yaml', await call.read(FILE))) && 'Done.');
    editInSameSecond(p, yaml(2));
    await p.muster('run', '--task', 'Copy staging', ...INCLUDE);
    expect(p.shown('seen.yaml')).toBe(yaml(2).trimEnd());
  });

  test('is in the tree that is taken from a worktree', async () => {
    const p = await makeProject({ files: { [FILE]: yaml(1) } });
    editInSameSecond(p, yaml(2));
    const tree = await treeOfWork(checkoutGit(p.root, p.env), []);
    expect(p.git('show', `${tree}:${FILE}`)).toBe(yaml(2).trimEnd());
  });
});
