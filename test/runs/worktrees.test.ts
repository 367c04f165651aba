import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { checkoutGit, uncommittedPaths } from '../../src/core/git/checkout';
import { recentChanges } from '../../src/core/git/recent-changes';
import { identify } from '../../src/core/processes/identity';
import { pipelineProject } from '../support/pipeline';
import { ASKING, CLI, gate, makeProject, until } from '../support/project';
import { DONE, GOOD_ROLES } from '../support/roles';

const writer = async (call) => (await call.write('new.txt', 'new\n')) && 'Done.';
const doIt = (p, ...flags) => p.muster('run', '--task', 'Add it', '--json', ...flags);
const changed = (p) => p.git('diff', '--name-only', 'main', `muster/${p.state().id}`);

function addSubmodule(p) {
  execFileSync(
    'sh',
    [
      '-c',
      'git init -q lib; cd lib; echo lib > lib.txt; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm lib',
    ],
    { cwd: p.dir, env: p.env },
  );
  p.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', join(p.dir, 'lib'), 'lib');
  p.commit({});
}

describe('a worktree', () => {
  test('has submodules, copied files and installed packages before any agent, and none is committed', async () => {
    const ready = 'test -f lib/lib.txt -a -f .env -a -f conf/local.json -a -f loose.key -a -f packages/installed';
    const p = await makeProject({
      files: { '.gitignore': '.env\nconf/local.json\n', '.worktreeinclude': 'conf/*.json\n' },
      config: {
        check: ready,
        permissions: 'trust',
        worktrees: { copy: ['.env', '*.key'], setup: 'mkdir -p packages; cat lib/lib.txt .env > packages/installed' },
      },
      agent: async (call) =>
        (await call.shell(`${ready} && git add -f .env packages && echo yes`)).output.includes('yes') && writer(call),
    });
    addSubmodule(p);
    p.write({ '.env': 'A=1\n', 'conf/local.json': '{}', 'loose.key': 'k' });
    p.git('config', 'submodule.recurse', 'true');
    const config = p.read('.git/config');
    expect((await doIt(p)).json).toMatchObject({ status: 'done', result: expect.stringContaining('green') });
    expect([changed(p), p.worktrees(), p.read('.git/config'), p.git('status', '--porcelain')]).toEqual([
      'new.txt',
      [],
      config,
      '?? loose.key',
    ]);
  });

  test('is set up again when a lockfile changes, and a lockfile that breaks the set-up is red', async () => {
    const p = await pipelineProject(
      { T1: { writable: 'app', verify: 'grep good installed' } },
      {
        implementer: async (call) => (await call.write('app/yarn.lock', 'broken\n')) && DONE,
        fixer: async (call) => (await call.write('app/yarn.lock', 'good\n')) && DONE,
      },
      {
        files: { 'app/yarn.lock': 'old\n', '.gitignore': 'installed\n' },
        config: { worktrees: { setup: '! grep broken app/yarn.lock && cp app/yarn.lock installed' } },
      },
    );
    expect((await p.runPlan()).json.tasks[0]).toMatchObject({ status: 'done', fixRounds: 1 });
    expect(p.calls[1].prompt).toContain('set-up command');
  });

  test.each(['do', 'ship'])('whose set-up fails costs no agent of %s, and resume tries again', async (skill) => {
    const setup = 'test -f "$HOME/online" || { echo no network; exit 1; }';
    const p = await pipelineProject({ T1: {} }, { agent: writer }, { config: { worktrees: { setup } } });
    const { code, json } = await doIt(p, '--skill', skill, '--yes');
    expect([code, json.reason, p.calls, p.worktrees()]).toEqual([1, expect.stringContaining('no network'), [], []]);
    p.write({ '../home/online': '' });
    expect((await p.muster('resume')).code).toBe(0);
  });

  test('that git cannot check out is rolled back with git’s message, and resume tries again', async () => {
    const p = await makeProject({ files: { '.gitattributes': '*.md filter=broken\n' }, agent: writer });
    for (const [key, value] of Object.entries({ smudge: 'false', clean: 'cat', required: 'true' }))
      p.git('config', `filter.broken.${key}`, value);
    const { json } = await doIt(p);
    expect([json.reason, p.worktrees(), p.git('worktree', 'list').split('\n').length]).toEqual([
      expect.stringContaining('filter broken failed'),
      [],
      1,
    ]);
    p.git('config', 'filter.broken.smudge', 'cat');
    expect((await p.muster('resume')).code).toBe(0);
  });

  test('has a short path outside the repository, whatever the title and the files', async () => {
    const deep = `${'folder-of-some-length/'.repeat(10)}a-file.txt`;
    const p = await makeProject({ files: { [deep]: 'x' }, config: { worktrees: { root: '~/w' } }, agent: writer });
    expect((await p.muster('run', '--task', `../${'a long title '.repeat(10)}`)).code).toBe(0);
    expect(p.calls[0].cwd.slice(p.env.HOME.length)).toMatch(/^\/w\/\d{8}-\d{6}-\w{4}-\w{4}\/m\w{6}-1$/);
  });

  test('is not found by the project’s own test discovery, and has a port that its check can listen on', async () => {
    const listen = `node -e "require('net').createServer().listen(process.env.PORT, '127.0.0.1', () => setTimeout(process.exit, 500))"`;
    const found = () => execFileSync('find', ['.', '-name', '*.test.js'], { cwd: p.root, encoding: 'utf8' });
    const implementer = async (call) =>
      (await until(() => p.calls.length >= 3)) && found() === './a.test.js\n' && GOOD_ROLES.implementer(call);
    const task = { verify: listen };
    const p = await pipelineProject({ T1: task, T2: task, T3: task }, { implementer }, { files: { 'a.test.js': '' } });
    expect([(await p.runPlan()).code, p.calls.length]).toEqual([0, 7]);
    expect(p.report('progress.md')).not.toContain('flaky');
  });

  test('is never made inside the repository', async () => {
    const p = await makeProject({ config: { worktrees: { root: 'trees' } }, agent: writer });
    expect(await doIt(p)).toMatchObject({ code: 2, text: expect.stringContaining('inside the repository') });
  });

  test('that someone removed is made again on resume', async () => {
    const p = await makeProject({ agent: (call) => (call.resumed ? writer(call) : new Promise(() => {})) });
    await doIt(p, '--detach');
    await until(() => p.calls.length === 1);
    await p.muster('stop');
    rmSync(p.calls[0].cwd, { recursive: true });
    expect([(await p.muster('resume')).code, changed(p)]).toEqual([0, 'new.txt']);
  });

  test('of the user’s own is left alone, and a run can start from it', async () => {
    const p = await makeProject({ agent: writer });
    p.git('worktree', 'add', '--quiet', '-b', 'feature', '../linked');
    p.git('worktree', 'add', '--quiet', '-b', 'unplugged', '../unplugged');
    rmSync(join(p.dir, 'unplugged'), { recursive: true });
    const args = [CLI, '--task', 'x', '--land'];
    await promisify(execFile)(process.execPath, args, { cwd: join(p.dir, 'linked'), env: p.env });
    expect([p.read('../linked/new.txt'), existsSync(join(p.root, 'new.txt'))]).toEqual(['new\n', false]);
    expect(p.git('worktree', 'list').split('\n')).toHaveLength(3);
  });
});

describe('commits', () => {
  test('that a hook rejects leave the worktree and show git’s message, and resume pays nothing more', async () => {
    const p = await makeProject({ agent: writer });
    p.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho formatted > new.txt; echo I reformatted it; exit 1\n' }, 0o755);
    const { code, json } = await doIt(p);
    expect([code, json.reason]).toEqual([1, expect.stringContaining('I reformatted it')]);
    expect(readFileSync(join(p.worktrees()[0], 'new.txt'), 'utf8')).toBe('formatted\n');
    rmSync(join(p.root, '.git/hooks/pre-commit'));
    expect([(await p.muster('resume')).code, p.shown('new.txt'), p.calls.length]).toEqual([0, 'formatted', 2]);
  });

  test('are never made unsigned where the signer is missing, and no agent is paid before that is found', async () => {
    const p = await pipelineProject({ T1: {} });
    p.git('config', 'commit.gpgSign', 'true');
    p.git('config', 'gpg.program', 'no-such-signer');
    const { code, json } = await p.runPlan();
    expect([code, json.reason, p.cast()]).toEqual([1, expect.stringMatching(/Unlock your key.*gpg failed/s), []]);
    p.git('config', 'commit.gpgSign', 'false');
    expect([(await p.muster('resume')).code, p.cast()]).toEqual([0, ['implementer T1', 'reviewer T1']]);
  });

  test('do not wait for good on a hook that hangs, and leave none of its processes', async () => {
    const p = await makeProject({ agent: writer, config: { ...ASKING, limits: { checkMinutes: 0.04 } } });
    p.write(
      { '.git/hooks/pre-commit': '#!/bin/sh\ntest -f new.txt || exit 0\necho $$ > "$HOME/pid"; exec sleep 600\n' },
      0o755,
    );
    expect((await doIt(p)).json.reason).toMatch(/ended before it finished.*kept in/s);
    expect(identify(Number(p.read('../home/pid')))).toBeUndefined();
  });

  test('are merged and landed whatever the user’s git settings, with their line ends', async () => {
    const p = await pipelineProject({ T1: {}, T2: {} });
    const settings = {
      ...{ 'merge.ff': 'only', 'merge.autoStash': 'true', 'merge.verifySignatures': 'true', 'rerere.enabled': 'true' },
      ...{
        'branch.main.mergeOptions': '--squash',
        'color.ui': 'always',
        'diff.noprefix': 'true',
        'diff.external': 'false',
      },
      ...{
        'status.showUntrackedFiles': 'no',
        'commit.cleanup': 'strip',
        'log.showSignature': 'true',
        'core.autocrlf': 'true',
      },
    };
    for (const [key, value] of Object.entries(settings)) p.git('config', key, value);
    expect([(await p.runPlan('--land')).code, p.read('T1.txt'), p.git('show', 'main:T2.txt')]).toEqual([
      0,
      'T1\r\n',
      'T2',
    ]);
    expect(p.calls.at(-1).prompt).toContain('\n+++ b/T1.txt\n');
  });

  test('never skip a hooks folder that only the user’s checkout has', async () => {
    const p = await makeProject({ files: { '.gitignore': '.hooks\n' }, agent: writer });
    p.git('config', 'core.hooksPath', '.hooks');
    p.write({ '.hooks/pre-commit': '#!/bin/sh\ntouch "$HOME/hooked"\n' }, 0o755);
    expect([(await doIt(p)).json.reason, p.calls]).toEqual([expect.stringContaining('hooks folder .hooks'), []]);
    p.write({ '.formation/config.yaml': 'worktrees: { copy: .hooks }\nsandbox: { writable: ["~"] }\n' });
    expect([(await p.muster('resume', '--reload-settings')).code, p.read('../home/hooked')]).toEqual([0, '']);
  });

  test('can meet a rule for messages, since the agent may word the subject', async () => {
    const p = await pipelineProject({ T1: {} }, { fixer: () => ({ ...DONE, commitSubject: 'feat: add T1' }) });
    p.write(
      { '.git/hooks/commit-msg': '#!/bin/sh\ngrep -q ^feat: "$1" || { echo use conventional commits; exit 1; }\n' },
      0o755,
    );
    expect(p.git('log', '-1', '--format=%s', (await p.runPlan()).json.branch)).toBe('feat: add T1');
  });

  test('of a squad, its merge and its squash pass a linter of messages', async () => {
    const files = {
      '.formation/squad/two.yaml': 'members: [{ id: a, role: a }, { id: b, role: b }]\ndebate: { enabled: false }\n',
    };
    const member = async (call) =>
      (await call.write(`${call.subject}.txt`, 'x')) && 'Done.\nCommit subject: feat: add it';
    const p = await makeProject({ files, agent: { member, synthesizer: () => 'Fine.' } });
    p.write({ '.git/hooks/commit-msg': '#!/bin/sh\nhead -1 "$1" | grep -qE "^(feat:|Merge .* into )"\n' }, 0o755);
    expect([(await doIt(p, '--skill', 'two')).code, (await p.muster('land', '--squash')).code]).toEqual([0, 0]);
    expect(p.git('log', '-1', '--format=%s', '--name-only')).toBe('feat: add it\n\na.txt\nb.txt');
  });

  test('are what is tested, whatever a hook leaves uncommitted or an agent tries to put in an ignored file', async () => {
    const implementer = async (call) => !(await call.write('build/x.txt', 'x')) && GOOD_ROLES.implementer(call);
    const p = await pipelineProject(
      { T1: { writable: '**', verify: 'grep fixed T1.txt' } },
      { implementer },
      { files: { '.gitignore': 'build\n' } },
    );
    p.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho fixed >> T1.txt\n' }, 0o755);
    expect([(await p.runPlan()).code, p.cast()]).toEqual([0, ['implementer T1', 'fixer T1', 'reviewer T1']]);
    expect(p.report('summary.md')).toContain('Git ignores build/x.txt');
  });

  test('never drop an edit in a submodule in silence', async () => {
    const agent = async (call) => {
      if (call.resumed) return (await call.shell('echo lib > lib/lib.txt')) && 'Undone.';
      return !(await call.write('lib/new.txt', 'x')) && (await call.shell('echo more >> lib/lib.txt')) && writer(call);
    };
    const p = await makeProject({ config: { permissions: 'trust' }, agent });
    addSubmodule(p);
    expect([(await doIt(p)).code, changed(p), p.calls[1].prompt]).toEqual([
      0,
      'new.txt',
      expect.stringContaining('submodule lib'),
    ]);
  });

  test('hold links, modes, deletions, odd names and a file that became a folder', async () => {
    const p = await makeProject({
      files: { was: 'file', 'dir/gone': 'x', 'run.sh': 'x' },
      config: { permissions: 'trust' },
      agent: async (call) => {
        await call.shell(
          'rm -r was dir; mkdir was; touch was/now dir -- "-rf" ":(x) é\tb"; chmod +x run.sh; ln -s run.sh link',
        );
        return 'Done.';
      },
    });
    const { json } = await doIt(p);
    const entries = p.git('ls-tree', '-rz', json.branch).split('\0').filter(Boolean);
    expect(entries.map((entry) => entry.replace(/ blob \w+\t/, ' ').replace('100644 ', ''))).toEqual([
      ...['-rf', '.formation/config.yaml', ':(x) é\tb', 'README.md', 'dir'],
      ...['120000 link', '100755 run.sh', 'was/now'],
    ]);
  });

  test('refuse a repository inside the worktree rather than lose its files', async () => {
    const agent = async (call) =>
      (await call.shell(
        call.resumed ? 'rm -rf sub/.git' : 'mkdir sub; cp -r "$HOME/../repo/.git" sub; echo x > sub/a',
      )) && 'Done.';
    const p = await makeProject({ config: { permissions: 'trust' }, agent });
    expect([(await doIt(p)).code, changed(p)]).toEqual([0, 'sub/a']);
  });

  test('do not move the run’s branch under a person who has checked it out', async () => {
    const held = gate();
    const p = await pipelineProject(
      { T1: {} },
      { reviewer: (call) => held.opened.then(() => GOOD_ROLES.reviewer(call)) },
    );
    const running = p.runPlan();
    await until(() => p.calls.length === 2);
    p.git('switch', '--quiet', `muster/${p.state().id}`);
    held.open();
    expect([(await running).json.reason, p.git('status', '--porcelain')]).toEqual([
      expect.stringContaining('is checked out'),
      '',
    ]);
    p.git('switch', '--quiet', 'main');
    expect([(await p.muster('resume')).code, p.calls.length]).toEqual([0, 2]);
  });
});

describe('other programs’ git', () => {
  test('may hold locks while eight tasks start, and keeps them', async () => {
    const p = await pipelineProject(Object.fromEntries([...'12345678'].map((n) => [`T${n}`, {}])));
    const config = p.read('.git/config');
    p.write({ '.git/config.lock': 'theirs', '.git/index.lock': 'theirs' });
    const running = p.runPlan('--max-parallel', '8', '--land');
    await until(() => p.cast().includes('final-reviewer'));
    await sleep(2000);
    expect([p.read('.git/config.lock'), p.read('.git/index.lock')]).toEqual(['theirs', 'theirs']);
    for (const name of ['config', 'index']) rmSync(join(p.root, '.git', `${name}.lock`));
    expect([(await running).code, p.read('T8.txt'), p.read('.git/config')]).toEqual([0, 'T8\n', config]);
  });

  test('makes 200 commits without a failure while Muster keeps looking', async () => {
    const p = await makeProject();
    const script = 'for n in $(seq 200); do echo $n > README.md; git commit -qam $n || exit 1; done';
    const committing = promisify(execFile)('sh', ['-c', script], { cwd: p.root, env: p.env });
    const git = checkoutGit(p.root, p.env);
    while (committing.child.exitCode === null) await Promise.allSettled([uncommittedPaths(git), recentChanges(git)]);
    await committing;
    expect(p.git('rev-list', '--count', 'main')).toBe('201');
  });

  test('never finds the index written by Muster’s looking', async () => {
    const p = await makeProject({ agent: () => 'Fine.' });
    await sleep(1100);
    p.write({ 'README.md': p.read('README.md') });
    const index = readFileSync(join(p.root, '.git/index'));
    for (const args of [
      ['--skill', 'council', '--task', 'x'],
      ['--task', 'x'],
      ['--task', 'x', '--dry-run'],
      ['status'],
      ['runs'],
      ['doctor'],
    ])
      await p.muster(...args);
    expect(readFileSync(join(p.root, '.git/index')).equals(index)).toBe(true);
  });
});

test.each(['.formation', '.formation/reports', '.formation/logs/unit'])(
  'a link at %s leads none of Muster’s files outside',
  async (path) => {
    const p = await makeProject({ agent: () => 'Fine.' });
    mkdirSync(join(p.dir, 'outside'));
    mkdirSync(join(p.root, path, '..'), { recursive: true });
    symlinkSync(join(p.dir, 'outside'), join(p.root, path));
    await doIt(p, '--dirty', 'ignore');
    expect(execFileSync('ls', ['-A', join(p.dir, 'outside')], { encoding: 'utf8' })).toBe('');
  },
);
