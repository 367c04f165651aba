import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { ASKING, CLI, makeProject, type TestProject, until, WRITING_HOME } from '../support/project';

// People's repositories as they are: with hooks, submodules and branches of their own, and in folders that move.

const writer = async (call) => (await call.write('new.txt', 'new\n')) && 'Done.';
const doIt = (p, ...flags) => p.muster('run', '--task', 'Add it', '--json', ...flags);
const branches = (p) => p.git('for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n');
const hook = (p, name: string, script: string) => p.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` }, 0o755);
const demanding = (pattern: string) =>
  `git symbolic-ref --short HEAD | grep -qE '${pattern}' || { echo 'The branch name is invalid.'; exit 1; }`;

/** Runs the CLI in another folder than the project's first. */
async function musterIn(p: TestProject, cwd: string, ...args: string[]) {
  const run = promisify(execFile)(process.execPath, [CLI, ...args], { cwd, env: p.env });
  const { code = 0, stdout, stderr } = await run.catch((failure) => failure);
  return { code, text: stdout + stderr };
}

function addSubmodule(p: TestProject, name: string) {
  const script = `git init -q ${name}; cd ${name}; echo lib > lib.txt; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm lib`;
  execFileSync('sh', ['-c', script], { cwd: p.dir, env: p.env });
  p.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', join(p.dir, name), name);
  p.commit({});
  rmSync(join(p.dir, name), { recursive: true });
}

describe('a hook', () => {
  test('that refuses a detached HEAD passes each commit, merge and squash, and no branch is left', async () => {
    const p = await pipelineProject({ T1: {}, T2: {} });
    hook(p, 'commit-msg', 'git symbolic-ref --quiet HEAD');
    const { code, json } = await p.runPlan();
    expect([code, p.cast().filter((call) => call.startsWith('fixer'))]).toEqual([0, []]);
    expect([(await p.muster('land', '--squash')).code, p.read('T2.txt')]).toEqual([0, 'T2\n']);
    expect(branches(p)).toEqual(['main', json.branch]);
  });

  test.each([
    ['main', '^(feat|fix)/[a-z0-9-]+$'],
    ['PROJ-12/login', '^[A-Z]+-[0-9]+/'],
  ])('that demands a pattern of branch names is met from %s', async (branch, pattern) => {
    const p = await makeProject({ agent: writer, config: ASKING });
    p.git('branch', '--move', branch);
    hook(p, 'pre-commit', demanding(pattern));
    const { code, json } = await doIt(p);
    expect([code, p.calls.length, branches(p)]).toEqual([0, 1, [branch, json.branch]]);
  });

  test('that no usual name meets costs no agent, and branchPrefix meets it', async () => {
    const p = await makeProject({ agent: writer, config: ASKING });
    hook(p, 'pre-commit', demanding('^team/'));
    const { code, json } = await doIt(p);
    expect([code, p.calls, branches(p)]).toEqual([1, [], ['main']]);
    expect(json.reason).toMatch(/refuses the names.*The branch name is invalid/s);
    p.write({ '.formation/config.yaml': 'permissions: ask\nbranchPrefix: team/\n' });
    expect((await p.muster('resume', '--reload-settings')).code).toBe(0);
    expect((await doIt(p)).json).toMatchObject({ status: 'done', branch: expect.stringMatching(/^team\/\d{8}-/) });
    p.git('branch', 'crew');
    p.write({ '.formation/config.yaml': 'branchPrefix: crew/\n' });
    expect(await doIt(p)).toMatchObject({ code: 2, text: expect.stringContaining('there is a branch crew') });
  });

  test('that lacks its program costs no agent, and a second try is the person’s to make', async () => {
    const p = await makeProject({ agent: writer, config: ASKING });
    hook(p, 'pre-commit', 'git diff --cached --quiet || exit 0\nno-such-linter');
    expect([(await doIt(p)).json.reason, p.calls]).toEqual([expect.stringMatching(/Install it.*no-such-linter/s), []]);
    expect([(await p.muster('resume')).code, p.calls.length]).toEqual([0, 1]);
  });

  test('that the sandbox stops costs no agent, and the setting that is named mends it', async () => {
    const p = await makeProject({ agent: writer });
    mkdirSync(join(p.env.HOME, 'linter'));
    hook(p, 'pre-commit', 'touch "$HOME/linter/cache"');
    expect([(await doIt(p)).json.reason, p.calls]).toEqual([expect.stringContaining('writable: ["~/linter"]'), []]);
    p.write({ '.formation/config.yaml': 'sandbox: { writable: ["~/linter"] }\n' });
    expect((await p.muster('resume', '--reload-settings')).code).toBe(0);
  });

  test('whose tests are red before the work lets the agent start, and cannot move the branch that it is on', async () => {
    const p = await makeProject({ agent: writer, config: WRITING_HOME });
    const tamper = `git update-ref -d HEAD; git branch planted; git --git-dir=${p.root}/.git branch planted`;
    hook(p, 'pre-commit', `test -f new.txt || { echo 'File | % Stmts | % Branch | % Funcs | name'; exit 1; }`);
    hook(p, 'post-commit', `git symbolic-ref HEAD > "$HOME/branch"; ${tamper}`);
    const { code, json } = await doIt(p);
    expect([code, p.calls.length, branches(p)]).toEqual([0, 1, ['main', json.branch]]);
    expect([p.read('../home/branch'), p.git('rev-list', '--count', json.branch)]).toEqual([
      expect.stringContaining('refs/heads/muster-'),
      '2',
    ]);
  });

  test('leaves a branch only for a worktree that is kept, and a discard removes that', async () => {
    const p = await makeProject({ agent: writer, config: ASKING });
    hook(p, 'pre-commit', 'git diff --cached --quiet');
    expect([(await doIt(p)).code, p.worktrees().length, branches(p).length]).toEqual([1, 1, 2]);
    expect([(await p.muster('discard', p.state().id, '--yes')).code, branches(p)]).toEqual([0, ['main']]);
  });

  test('that rejects each message is met by a commit by hand, which is kept', async () => {
    const p = await makeProject({ agent: writer, config: ASKING });
    hook(p, 'commit-msg', 'grep -q ^PROJ- "$1" && git symbolic-ref --quiet HEAD');
    expect((await doIt(p)).json.reason).toContain('commit them there yourself');
    p.git('-C', p.worktrees()[0], 'commit', '--quiet', '-m', 'PROJ-7 Add it');
    const byHand = p.git('-C', p.worktrees()[0], 'rev-parse', 'HEAD');
    const { code, json } = await p.muster('resume', '--json');
    expect([code, p.git('rev-parse', json.branch), p.calls.length, p.worktrees()]).toEqual([0, byHand, 2, []]);
  });
});

describe('a branch named muster', () => {
  test('leaves a run its own branch under another name, to land and to discard', async () => {
    const p = await makeProject({ agent: writer });
    p.git('switch', '--quiet', '--create', 'muster');
    const { code, json } = await doIt(p);
    expect([code, json.branch]).toEqual([0, `muster-${json.id}`]);
    p.commit({ 'new.txt': 'mine\n' });
    expect((await p.muster('land')).text).toContain(`merge muster into ${json.branch} yourself`);
    p.git('reset', '--quiet', '--hard', 'main');
    expect([(await p.muster('land')).code, p.read('new.txt')]).toEqual([0, 'new\n']);
    expect([(await p.muster('discard', json.id)).code, branches(p)]).toEqual([0, ['main', 'muster']]);
  });

  test('that is made during a run is named, and the run goes on once it is renamed', async () => {
    const p = await makeProject({ agent: (call) => writer(call).finally(() => p.git('branch', 'muster')) });
    expect((await doIt(p)).json.reason).toContain('there is a branch muster. Rename that');
    p.git('branch', '--move', 'muster', 'mine');
    expect([(await p.muster('resume')).code, p.shown('new.txt'), p.calls.length]).toEqual([0, 'new', 1]);
  });
});

test('a project in a folder of a monorepo is set up and tested there, and agents are told of it', async () => {
  const files = { 'apps/web/Makefile': 'test:\n\ttest -f page.txt\n', 'apps/api/Makefile': 'test:\n\tfalse\n' };
  const agent = async (call) => (await call.write('apps/web/page.txt', '')) && 'Done.';
  const p = await makeProject({ files, agent });
  const web = join(p.root, 'apps/web');
  await musterIn(p, web, 'init');
  expect((await musterIn(p, web, 'run', '--task', 'Add it')).text).toContain('the check is green');
  expect(p.calls[0].prompt).toContain('started this run in the folder "apps/web"');
  expect((await musterIn(p, join(web, '../api'), 'init')).text).toMatch(/was kept.*cd apps\/api && make test/);
});

test('what a compiler leaves is not committed though git does not ignore it, unless it is test data', async () => {
  const build = 'mkdir testdata __pycache__; cp /bin/true app; cp app testdata; echo x > __pycache__/a.pyc';
  const agent = async (call) => (await call.shell(build)) && writer(call);
  const p = await makeProject({ agent, config: { permissions: 'trust' } });
  expect(p.git('diff', '--name-only', 'main', (await doIt(p)).json.branch)).toBe('new.txt\ntestdata/app');
  expect(p.report('summary.md')).toContain('removed and not committed: ');
});

describe('a submodule', () => {
  test('that the person has not initialised is left alone, and so is a link that names no submodule', async () => {
    const check = 'test -f lib/lib.txt -a ! -e private/lib.txt && touch left-behind';
    const p = await makeProject({ agent: writer, config: { ...ASKING, check } });
    for (const name of ['lib', 'private']) addSubmodule(p, name);
    p.git('submodule', '--quiet', 'deinit', 'private');
    rmSync(join(p.root, '.git/modules/private'), { recursive: true });
    mkdirSync(join(p.root, 'stray'));
    p.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},stray`);
    p.commit({});
    const config = p.read('.git/config');
    expect([(await doIt(p, '--land')).code, p.read('new.txt'), p.read('.git/config')]).toEqual([0, 'new\n', config]);
  });

  test('whose commit the person has not fetched costs no agent, and they are told how to get it', async () => {
    const p = await makeProject({ agent: writer });
    addSubmodule(p, 'lib');
    p.git('update-index', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
    p.git('commit', '--quiet', '-m', 'Move the submodule');
    const { json } = await doIt(p, '--dirty', 'ignore');
    expect([json.reason, p.calls]).toEqual([expect.stringContaining('Run "git submodule update"'), []]);
  });
});

describe('a repository that is moved', () => {
  /** The agent has made an edit when its run is stopped. */
  async function stopped() {
    const agent = async (call) => (call.resumed ? 'Done.' : (await writer(call)) && new Promise(() => {}));
    const p = await makeProject({ agent, config: { check: 'git -C lib log' } });
    addSubmodule(p, 'lib');
    await doIt(p, '--detach');
    await until(() => p.calls[0] && existsSync(join(p.calls[0].cwd, 'new.txt')));
    await p.muster('stop');
    mkdirSync(join(p.dir, 'deeper'));
    return { p, id: p.state().id, moved: join(p.dir, 'deeper', 'moved') };
  }

  test('repairs its worktrees and goes on, though another repository has taken its place', async () => {
    const { p, moved } = await stopped();
    renameSync(p.root, moved);
    execFileSync('git', ['init', '--quiet', p.root], { env: p.env });
    expect(await musterIn(p, moved, 'resume')).toMatchObject({ code: 0 });
    expect([(await musterIn(p, moved, 'land')).code, p.read('../deeper/moved/new.txt')]).toEqual([0, 'new\n']);
    expect([p.worktrees(), existsSync(join(p.root, '.formation'))]).toEqual([[], false]);
  });

  test('can discard its run, but a copy of it leaves the worktrees of the original alone', async () => {
    const { p, id, moved } = await stopped();
    const copy = join(p.dir, 'copy');
    cpSync(p.root, copy, { recursive: true, verbatimSymlinks: true });
    expect((await musterIn(p, copy, 'resume')).text).toContain('Resume the run there');
    expect([(await musterIn(p, copy, 'discard', id, '--yes')).code, p.worktrees().length]).toEqual([0, 1]);
    renameSync(p.root, moved);
    expect([(await musterIn(p, moved, 'discard', id, '--yes')).code, p.worktrees()]).toEqual([0, []]);
  });
});
