import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { errorText } from '../../src/cli/terminal';
import { startReview } from '../../src/core/control/review';
import { reviewTarget } from '../../src/core/control/review-target';
import { inspectCheckout } from '../../src/core/control/start-checks';
import { reviewedCheck } from '../../src/core/journal/review';
import { withDefaultSettings } from '../../src/core/settings/settings';
import { ESCAPES } from '../cli/agents';
import { gate, makeProject, type TestProject, until } from '../support/project';
import { finding, GOOD_ROLES, inTurn, objecting, promptOf, writing } from '../support/roles';

const BUG = finding(`It is off by one ${ESCAPES}`, { file: 'sum.txt', line: 1, fix: 'Count from 0' });
const ROLES = { ...GOOD_ROLES, reviewer: () => objecting(BUG), fixer: writing({ 'sum.txt': 'right\n' }) };
const QUICK = { permissions: 'trust', proof: false };

/** Commits on a new branch, and goes back to main. */
function branch(p: TestProject, name: string, files: Record<string, string>) {
  p.git('switch', '--quiet', '--create', name);
  p.commit(files, `Work on ${name}`);
  p.git('switch', '--quiet', 'main');
  return p.git('rev-parse', `refs/heads/${name}`);
}

const checkoutOf = (p: TestProject) => ({
  index: readFileSync(join(p.root, '.git', 'index'), 'base64'),
  status: p.git('--no-optional-locks', 'status', '--porcelain', '--branch'),
  branches: p.git('for-each-ref', 'refs/heads'),
});

test('a branch is tested and reviewed where it is, and its fixes land on it after a kill', async () => {
  const held = gate();
  const fixer = inTurn(() => held.opened, ROLES.fixer);
  const p = await makeProject({ agent: { ...ROLES, fixer }, config: { ...QUICK, check: 'test -f sum.txt' } });
  branch(p, 'feature', { 'sum.txt': 'off\n' });
  p.commit({ 'later.txt': 'main went on\n' });
  p.write({ 'mine.txt': 'unrelated\n' });
  const before = checkoutOf(p);

  const { code, stdout } = await p.muster('review', 'feature');
  const { id } = p.state();
  expect(code).toBe(1);
  expect(stdout).toContain(
    'F1  important  sum.txt:1\n    It is off by one beforeafter\n    Suggested fix: Count from 0',
  );
  expect(stdout).toContain('1 finding (1 to fix); the check is green');
  expect(stdout).toContain(`muster resume ${id} --fix`);
  expect(promptOf(p, 'reviewer')).toMatch(/Work on feature.*\+off/s);
  expect(promptOf(p, 'reviewer')).not.toMatch(/later.txt|mine.txt/);
  expect(checkoutOf(p)).toEqual(before);

  const fixing = p.start('resume', '--fix');
  await until(() => p.cast().includes('fixer'), 'the fixer');
  await p.kill();
  await fixing.ended;
  expect((await p.muster('resume', '--json')).json).toMatchObject({ status: 'done', branch: `muster/${id}` });
  expect(p.cast()).toEqual(['reviewer', 'fixer', 'fixer', 're-reviewer']);
  expect(p.git('show', 'feature:sum.txt')).toBe('off');
  expect((await p.muster('land')).code).toBe(0);
  expect(p.git('show', 'feature:sum.txt')).toBe('right');
  expect(existsSync(join(p.root, 'sum.txt'))).toBe(false);
});

test('uncommitted work is reviewed whole, and its fixes land as edits', async () => {
  const p = await makeProject({ agent: ROLES, config: QUICK, files: { 'gone.txt': 'old\n' } });
  p.write({ 'staged.txt': 'staged\n' });
  p.git('add', 'staged.txt');
  p.git('rm', '--quiet', 'gone.txt');
  p.write({ 'README.md': 'edited\n', 'sum.txt': 'off\n', '.env': 'NAME=private\n' });
  const { index, status } = checkoutOf(p);

  const { code, json } = await p.muster('review', '--fix', '--json');
  expect({ code, findings: json.findings }).toMatchObject({ code: 0, findings: [{ ...BUG, state: 'addressed' }] });
  expect(promptOf(p, 'reviewer')).toMatch(/\+edited.*-old.*\+staged.*\+off/s);
  expect(promptOf(p, 'reviewer')).not.toContain('private');
  expect([checkoutOf(p), p.read('sum.txt')]).toMatchObject([{ index, status }, 'off\n']);
  expect((await p.muster('land', '--json')).json.landed.form).toBe('edits');
  expect([p.read('sum.txt'), p.git('log', '--format=%s')]).toEqual(['right\n', 'Start']);
});

test('what is reviewed, and against what', async () => {
  const p = await makeProject();
  const targetOf = async (change: object) => {
    const checkout = await inspectCheckout(p.project, true, { dirty: 'include' }, withDefaultSettings({}), p.host);
    const { base, target, review } = await reviewTarget(p.project, {}, checkout, change, p.host);
    return { files: p.git('diff', '--name-only', review.base, base).split('\n'), target };
  };
  p.git('branch', '--move', 'trunk');
  expect(await targetOf({}).catch(errorText)).toMatch(/no main branch that trunk was started from.*--base/s);
  p.git('branch', '--move', 'main');
  expect(await targetOf({}).catch(errorText)).toMatch(/nothing to review: nothing is uncommitted.*--base/s);
  p.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  p.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/main');
  await expect(targetOf({})).rejects.toThrow(/nothing to review: nothing is uncommitted/);
  p.commit({ unpushed: '1' });
  const head = branch(p, 'feature', { one: '1' });
  p.git('tag', 'feature', 'main');

  expect(await targetOf({})).toEqual({ files: ['unpushed'], target: 'main' });
  expect(await targetOf({ ref: 'feature' })).toEqual({ files: ['one'], target: 'feature' });
  expect(await targetOf({ ref: head, base: 'origin/main' })).toEqual({ files: ['one', 'unpushed'], target: null });
  p.git('switch', '--quiet', 'feature');
  p.write({ two: '2' });
  expect(await targetOf({})).toEqual({ files: ['two'], target: 'feature' });
  expect(await targetOf({ base: 'main' })).toEqual({ files: ['one', 'two'], target: 'feature' });
  expect(await targetOf({ ref: 'HEAD' })).toEqual({ files: ['one'], target: 'feature' });

  for (const ref of ['nope', '--all', 'HEAD:one', '^main', 'main@{9}'])
    await expect(targetOf({ ref })).rejects.toThrow(`There is no branch or commit "${ref}"`);
  await expect(targetOf({ ref: `main..${head}` })).rejects.toThrow(`review "${head}" with "--base main"`);
  const orphan = p.git('commit-tree', '-m', 'Alone', 'HEAD^{tree}');
  await expect(targetOf({ base: orphan })).rejects.toThrow(/no commit in common/);
  for (const path of ['.claude/settings.json', '.opencode/plugin.js']) {
    p.commit({ [path]: '{}' });
    const refusal = await targetOf({ ref: 'HEAD', base: 'HEAD~1', untrusted: true }).catch(errorText);
    expect(refusal).toContain(`edits ${path}`);
    expect(refusal).toContain(`"muster review ${p.git('rev-parse', '--short=7', 'HEAD')}"`);
  }
});

test('a stranger’s code is confined whatever the settings say, and gets no private file', async () => {
  const check = 'sh check.sh';
  const config = {
    ...QUICK,
    check,
    sandbox: { outside: [check], writable: ['~'] },
    worktrees: { copy: ['local.txt'] },
  };
  const p = await makeProject({
    agent: GOOD_ROLES,
    config,
    files: { 'check.sh': 'true\n', '.gitignore': 'local.txt\n' },
  });
  const ref = branch(p, 'theirs', { 'check.sh': 'cat local.txt; echo ran > "$HOME/trace"; exit 1\n' });
  p.write({ 'local.txt': 'private\n' });

  const request = { ref, untrusted: true, context: 'Speeds up the check.' };
  const run = await p.ended(await startReview(p.project, request, p.host));
  expect(run.status).toBe('done');
  expect(reviewedCheck(run).output).toMatch(/local.txt: No such file/);
  expect(existsSync(join(p.env.HOME, 'trace'))).toBe(false);
  expect(promptOf(p, 'reviewer')).toContain('Speeds up the check.');
});
