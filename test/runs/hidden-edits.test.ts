import { existsSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkoutGit, treeOfWork } from '../../src/core/git/checkout';
import { commitOfWork, layWork } from '../../src/core/git/transfer';
import { runPaths } from '../../src/core/journal/paths';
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

const MARKS = ['assume-unchanged', 'skip-worktree'];
const editMarked = (mark) => (p, content) => {
  p.git('update-index', `--${mark}`, FILE);
  p.write({ [FILE]: content });
};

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

describe.each([
  ['made in the second in which git wrote the index', editInSameSecond],
  ...MARKS.map((mark) => [`to a file that is marked ${mark}`, editMarked(mark)]),
])('the person’s edit %s', (_, edit) => {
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
});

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

describe.each(MARKS)('an edit to a file that is marked %s', (mark) => {
  test('stops commits from landing, and doing what the refusal says lands them', async () => {
    const p = await scaled([]);
    editMarked(mark)(p, yaml(1, 'b'));
    await expectRefusal(p, `overlook edits to ${FILE}.*git update-index --no-${mark} FILE.*stash`);
    p.git('update-index', `--no-${mark}`, FILE);
    p.git('stash', '--quiet');
    expect((await p.muster('land')).code).toBe(0);
    p.git('stash', 'pop', '--quiet');
    expect(p.read(FILE)).toBe(yaml(5, 'b'));
  });

  test('is kept, and reaches no commit, if the work does not change that file', async () => {
    const p = await scaled(INCLUDE);
    p.git('update-index', `--${mark}`, 'docs/notes.md');
    p.write({ 'docs/notes.md': 'Private.\n' });
    expect([(await p.muster('land')).code, p.read(FILE), p.read('docs/notes.md')]).toEqual([0, yaml(5), 'Private.\n']);
    expect(p.git('log', '--all', '--format=%s', '-SPrivate')).toBe('');
  });

  test('is in the work that goes to another machine', async () => {
    const p = await makeProject({ files: { [FILE]: yaml(1) } });
    editMarked(mark)(p, yaml(2));
    const work = await commitOfWork(checkoutGit(p.root, p.env), p.git('rev-parse', 'HEAD'), []);
    expect(p.git('show', `${work}:${FILE}`)).toBe(yaml(2).trimEnd());
  });
});

describe.each(['--no-sparse-index', '--sparse-index'])('a sparse checkout made with %s', (flag) => {
  const narrow = (p) => p.git('sparse-checkout', 'set', '--cone', flag, 'docs');

  test('gets a new file that lands as an edit outside it', async () => {
    const p = await project(async (call) => (await call.write('deploy/new.yaml', yaml(5))) && 'Done.');
    narrow(p);
    p.write({ 'draft.txt': 'draft\n' });
    const { code, text } = await p.muster('run', '--task', 'Add a stage', ...INCLUDE, '--land');
    expect([code, p.git('status', '--porcelain')], text).toEqual([0, '?? deploy/new.yaml\n?? draft.txt']);
    expect([p.read('deploy/new.yaml'), existsSync(join(p.root, FILE))]).toEqual([yaml(5), false]);
  });

  test('refuses edits to a file that it leaves out, and takes them once that is added', async () => {
    const p = await scaled(INCLUDE);
    narrow(p);
    const { code, text } = await p.muster('land');
    expect([code, text]).toEqual([1, expect.stringMatching(`leaves out ${FILE}.*git sparse-checkout add`)]);
    p.git('sparse-checkout', 'add', 'deploy');
    expect([(await p.muster('land')).code, p.read(FILE)]).toEqual([0, yaml(5)]);
  });

  test('takes commits after a landing that was cut off, and still leaves their files out', async () => {
    const p = await scaled([]);
    narrow(p);
    const { id, head } = p.state();
    writeFileSync(runPaths(p.project, id).landing, `${p.git('rev-parse', 'main')} ${head}`);
    const { code, text } = await p.muster('land');
    expect([code, p.git('rev-parse', 'main'), existsSync(join(p.root, FILE))], text).toEqual([0, head, false]);
  });

  test('gets the edits that another machine made outside it', async () => {
    const p = await makeProject({ files: { [FILE]: yaml(1), 'docs/notes.md': 'Notes.\n' } });
    p.commit({ [FILE]: yaml(5), 'deploy/new.yaml': yaml(3) });
    const work = p.git('rev-parse', 'HEAD');
    p.git('reset', '--quiet', '--hard', 'HEAD~');
    narrow(p);
    const [git, head] = [checkoutGit(p.root, p.env), p.git('rev-parse', 'HEAD')];
    await layWork(git, head, work);
    expect(p.git('diff', work, await commitOfWork(git, head, []))).toBe('');
  });
});
