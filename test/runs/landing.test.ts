import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { makeProject } from '../support/project';
import { CLEAN, DONE, finding, GOOD_ROLES, objecting } from '../support/roles';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n';

/** A finished unit run that has changed the first line of `lines.txt` and added `new.txt`. */
async function finished({ roles = {}, config = undefined, before = (_) => {}, flags = [] } = {}) {
  const agent = async (call) => {
    await call.write('lines.txt', (await call.read('lines.txt')).replace('one', 'ONE'));
    await call.write('new.txt', 'new\n');
    return 'Done.';
  };
  const p = await makeProject({ files: { 'lines.txt': LINES }, config, agent: { ...GOOD_ROLES, agent, ...roles } });
  before(p);
  const run = await p.muster('run', '--task', 'Shout the first line', '--json', ...flags);
  const checkout = () => [
    p.git('rev-parse', 'HEAD'),
    p.git('status', '--porcelain'),
    p.git('diff'),
    p.git('diff', '--cached'),
    p.git('stash', 'list'),
  ];
  return { ...p, run, id: run.json?.id, branch: run.json?.branch, checkout };
}

describe('land', () => {
  test('brings the work home beside the user’s own edits, staged or not, and only once', async () => {
    const p = await finished();
    expect(p.git('rev-list', '--count', 'main')).toBe('1');
    p.write({ 'README.md': 'edited\n', 'staged.txt': 'staged\n' });
    p.git('add', 'staged.txt');
    expect((await p.muster('land')).code).toBe(0);
    expect([p.read('new.txt'), p.git('rev-parse', 'main')]).toEqual(['new\n', p.git('rev-parse', p.branch)]);
    expect(p.git('status', '--porcelain')).toBe(' M README.md\nA  staged.txt');
    expect([(await p.muster('land')).code, p.state().status, p.worktrees()]).toEqual([2, 'done', []]);
  });

  test('--squash makes one commit on a target that has moved', async () => {
    const p = await finished();
    p.commit({ 'other.txt': 'other\n' });
    expect((await p.muster('land', '--squash')).code).toBe(0);
    expect(p.git('log', '--format=%s')).toBe('Shout the first line\nA commit of the user\nStart');
    expect([p.read('new.txt'), p.read('other.txt'), p.git('status', '--porcelain')]).toEqual(['new\n', 'other\n', '']);
  });

  test('moves the target without touching a checkout that is on another branch', async () => {
    const p = await finished();
    p.git('switch', '--quiet', '-c', 'elsewhere');
    const before = p.checkout();
    expect((await p.muster('land')).code).toBe(0);
    expect([p.checkout(), p.git('show', 'main:new.txt')]).toEqual([before, 'new']);
  });

  test.each([
    ['an edit', { 'lines.txt': `${LINES}mine\n` }],
    ['an untracked file', { 'new.txt': 'mine\n' }],
    ['an ignored file', { 'new.txt': 'mine\n', '.git/info/exclude': 'new.txt\n' }],
  ])('refuses, changing nothing, where it would overwrite %s, even with autostash on', async (_, files) => {
    const p = await finished();
    p.git('config', 'merge.autoStash', 'true');
    p.write(files);
    const before = p.checkout();
    const { code, text } = await p.muster('land');
    const [[path, content]] = Object.entries(files);
    expect([code, text, p.checkout(), p.read(path)]).toEqual([1, expect.stringContaining(path), before, content]);
    expect([p.state().status, p.state().landed]).toEqual(['done', undefined]);
  });

  test('checks the work together with a target that has moved, and refuses where that is red', async () => {
    const p = await finished({ config: { check: 'test ! -f new.txt || test ! -f other.txt' } });
    p.commit({ 'other.txt': 'other\n' });
    const before = [p.checkout(), p.git('rev-parse', p.branch)];
    expect((await p.muster('land')).code).toBe(1);
    expect([p.checkout(), p.git('rev-parse', p.branch)]).toEqual(before);
  });

  test('refuses a target that is being rebased', async () => {
    const p = await finished();
    expect(() => p.git('rebase', '--root', '--exec', 'false')).toThrow();
    const before = p.git('rev-parse', 'main');
    expect([(await p.muster('land')).text, p.git('rev-parse', 'main')]).toEqual([
      expect.stringContaining('being rebased'),
      before,
    ]);
  });

  test('is not blocked by a task’s status, which the agent may not change itself', async () => {
    const file = '.taskmaster/tasks/tasks.json';
    const p = await makeProject({
      files: { [file]: JSON.stringify({ tasks: [{ id: 1, title: 'Add it', status: 'pending' }] }) },
      config: { permissions: 'trust' },
      agent: async (call) => {
        await call.shell(`sed -i s/pending/review/ ${file}`);
        return !(await call.write(file, '{}')) && (await call.write('new.txt', 'new\n')) && 'Done.';
      },
    });
    expect((await p.muster('run', '--land')).code).toBe(0);
    expect([p.read('new.txt'), JSON.parse(p.read(file)).tasks[0].status]).toEqual(['new\n', 'done']);
  });

  test('refuses work whose check is red', async () => {
    const p = await finished({ config: { check: 'test ! -f new.txt' } });
    expect([p.run.code, (await p.muster('land')).code, existsSync(join(p.root, 'new.txt'))]).toEqual([1, 1, false]);
  });

  test('offers a resolver for a conflict, and the target moves only once that is reviewed and right', async () => {
    const p = await finished({
      roles: {
        resolver: async (call) => (await call.write('lines.txt', LINES.replace('one', 'ONE'))) && DONE,
        reviewer: ({ prompt }) =>
          prompt.includes('\n-theirs') && !p.read('lines.txt').includes('ONE')
            ? objecting(finding('Theirs is lost'))
            : CLEAN,
        fixer: async (call) => (await call.write('lines.txt', LINES.replace('one', 'theirs\nONE'))) && DONE,
      },
    });
    p.commit({ 'lines.txt': LINES.replace('one', 'theirs\none!') });
    const refused = await p.muster('land');
    expect([refused.code, refused.text, p.cast()]).toEqual([
      1,
      expect.stringMatching(/conflicts with main in lines\.txt.*--yes/),
      ['agent'],
    ]);
    expect((await p.muster('land', '--yes')).code).toBe(0);
    expect(p.cast()).toEqual(['agent', 'resolver', 'reviewer', 'fixer', 're-reviewer']);
    expect([p.read('lines.txt'), p.git('status', '--porcelain'), p.worktrees()]).toEqual([
      LINES.replace('one', 'theirs\nONE'),
      '',
      [],
    ]);
  });

  test('that fails after --land fails the run, and resume lands it with no agent', async () => {
    const agent = async (call) => {
      p.write({ 'new.txt': 'in the way\n' });
      return (await call.write('new.txt', 'new\n')) && 'Done.';
    };
    const p = await makeProject({ agent });
    expect((await p.muster('run', '--task', 'Add it', '--land', '--json')).json).toMatchObject({
      status: 'failed',
      landed: null,
    });
    p.git('clean', '-f', 'new.txt');
    expect([(await p.muster('resume')).code, p.read('new.txt'), p.calls.length]).toEqual([0, 'new\n', 1]);
  });

  test('does not by itself take a squad’s work of which a share is unbuilt', async () => {
    const files = { '.formation/squad/two.yaml': 'members: [{ id: a, role: a }, { id: b, role: b }]\n' };
    const member = async (call) =>
      call.subject === 'a'
        ? (await call.write('a.txt', 'a')) && 'Done.'
        : call.fail({ error: 'invalid_request', status: 400 });
    const p = await makeProject({ files, agent: { member, synthesizer: () => 'Half.' } });
    expect((await p.muster('run', '--skill', 'two', '--task', 'x', '--land', '--json')).json).toMatchObject({
      status: 'failed',
      landed: null,
    });
  });

  test('takes the finished tasks of a run that has failed or paused, which can then go on', async () => {
    const p = await pipelineProject({ T1: {}, T2: { depends: 'T1' } });
    expect((await p.runPlan('--budget-usd', '0.02')).code).toBe(3);
    p.commit({ 'other.txt': 'other\n' });
    expect([(await p.muster('land')).code, p.read('T1.txt'), p.state().status]).toEqual([0, 'T1\n', 'paused']);
    expect([(await p.muster('resume', '--budget-usd', '1')).code, (await p.muster('land')).code]).toEqual([0, 0]);
    expect([p.read('T2.txt'), p.read('other.txt'), p.calls.length]).toEqual(['T2\n', 'other\n', 5]);
  });
});

describe('uncommitted work', () => {
  const dirty = (p) => {
    p.write({ 'lines.txt': `${LINES}draft\n`, 'notes.txt': 'notes\n', 'staged.txt': 'staged\n' });
    p.git('add', 'staged.txt');
  };

  test('is listed, and starts nothing, where there is no one to ask', async () => {
    const p = await finished({ before: dirty });
    expect([p.run.code, p.run.text, p.calls]).toEqual([
      2,
      expect.stringMatching(/lines\.txt.*notes\.txt.*--dirty/s),
      [],
    ]);
  });

  test('does not count where it is Muster’s own, a backlog’s or the plan', async () => {
    const p = await pipelineProject({ T1: {} });
    p.write({
      '.formation/config.yaml': 'check: "true"\n',
      '.collaboration/tasks/backlog/TASK_1_a.yaml': 'title: x\n',
      'plan.md': `${p.read('plan.md')}\n`,
    });
    expect((await p.runPlan('--land')).code).toBe(0);
  });

  test('is left out with --dirty ignore', async () => {
    const p = await finished({ before: dirty, flags: ['--dirty', 'ignore'] });
    expect(p.git('diff', '--name-only', 'main', p.branch)).toBe('lines.txt\nnew.txt');
    expect(p.shown('lines.txt')).not.toContain('draft');
  });

  test('is built on with --dirty include, and landing adds only the run’s changes, as edits', async () => {
    const p = await finished({ before: dirty, flags: ['--dirty', 'include'] });
    expect([p.shown('notes.txt'), p.git('status', '--porcelain')]).toEqual([
      'notes',
      ' M lines.txt\nA  staged.txt\n?? notes.txt',
    ]);
    p.write({ 'notes.txt': 'later notes\n' });
    expect((await p.muster('land')).code).toBe(0);
    expect([p.read('lines.txt'), p.read('notes.txt')]).toEqual([
      `${LINES.replace('one', 'ONE')}draft\n`,
      'later notes\n',
    ]);
    expect([p.git('rev-list', '--count', 'main'), p.git('diff', '--cached', '--name-only')]).toEqual([
      '1',
      'staged.txt',
    ]);
  });

  test('that is committed meanwhile is checked with the edits, and a refusal does not spoil the next landing', async () => {
    const config = { check: 'test ! -f new.txt || test ! -f other.txt' };
    const p = await finished({ before: dirty, config, flags: ['--dirty', 'include'] });
    p.commit({ 'other.txt': 'other\n' });
    expect([(await p.muster('land')).code, p.git('status', '--porcelain')]).toEqual([1, '']);
    p.git('rm', '--quiet', 'other.txt');
    p.commit({ 'third.txt': 'third\n' });
    expect([(await p.muster('land')).code, p.git('status', '--porcelain')]).toEqual([0, ' M lines.txt\n?? new.txt']);
  });

  test('that has changed since at the same place is not overwritten', async () => {
    const p = await finished({ before: dirty, flags: ['--dirty', 'include'] });
    p.write({ 'lines.txt': LINES.replace('one', 'uno') });
    const before = p.checkout();
    expect([(await p.muster('land')).code, p.checkout()]).toEqual([1, before]);
  });
});

describe('a pull request', () => {
  /** A remote on disk, and a `gh` that writes down what it is given. */
  const withRemote = (p) => {
    execFileSync('git', ['init', '--quiet', '--bare', join(p.dir, 'remote')], { env: p.env });
    p.git('remote', 'add', 'origin', join(p.dir, 'remote'));
    p.write(
      {
        '../bin/gh':
          '#!/bin/sh\nprintf "%s\\n" "$@" > "$HOME/gh"; cat >> "$HOME/gh"; echo https://example.invalid/pull/7\n',
      },
      0o755,
    );
    p.env.PATH = `${join(p.dir, 'bin')}:${p.env.PATH}`;
  };

  test('is the only thing that pushes, and leaves the checkout alone', async () => {
    const p = await finished({ before: withRemote });
    const before = p.checkout();
    expect(p.git('ls-remote', 'origin')).toBe('');
    expect((await p.muster('land', '--pr')).text).toContain('https://example.invalid/pull/7');
    expect([p.git('ls-remote', 'origin'), p.checkout()]).toEqual([
      `${p.git('rev-parse', p.branch)}\trefs/heads/${p.branch}`,
      before,
    ]);
    expect(p.read('../home/gh')).toContain(`--base=main\n--head=${p.branch}\n--title=Shout the first line\n`);
    expect(p.read('../home/gh')).not.toContain(p.dir);
  });

  test('leaves a backlog task active until the target shows the work', async () => {
    const files = { '.collaboration/tasks/backlog/TASK_1_a.yaml': 'id: TASK_1\ntitle: Add it\n' };
    const p = await makeProject({ files, agent: async (call) => (await call.write('new.txt', 'new\n')) && 'Done.' });
    const status = async () => (await p.muster('tasks', '--json')).json.tasks[0].status;
    withRemote(p);
    const { branch } = (await p.muster('run', '--json')).json;
    expect([(await p.muster('land', '--pr')).code, await status()]).toEqual([0, 'active']);
    p.git('merge', '--quiet', branch);
    expect([(await p.muster('land')).code, await status()]).toEqual([0, 'done']);
  });

  test('publishes no snapshot of uncommitted work unasked', async () => {
    const p = await finished({
      before: (made) => [withRemote(made), made.write({ 'notes.txt': 'private' })],
      flags: ['--dirty', 'include'],
    });
    expect([(await p.muster('land', '--pr')).code, p.git('ls-remote', 'origin')]).toEqual([2, '']);
    expect((await p.muster('land', '--pr', '--yes')).code).toBe(0);
  });
});

describe('discard', () => {
  test('asks first where work is not landed, and then leaves nothing', async () => {
    const p = await finished();
    expect([(await p.muster('discard', p.id)).code, p.shown('new.txt')]).toEqual([2, 'new']);
    expect((await p.muster('discard', p.id, '--yes')).code).toBe(0);
    expect(p.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
    expect(execFileSync('find', [p.dir, '-name', `*${p.id}*`], { encoding: 'utf8' })).toBe('');
  });

  test('does not ask after a landing, unless someone has added to the branch', async () => {
    const p = await finished({ flags: ['--land'] });
    p.git('update-ref', `refs/heads/${p.branch}`, p.git('commit-tree', '-p', 'main', '-m', 'More', 'main^{tree}'));
    expect((await p.muster('discard', p.id)).code).toBe(2);
    p.git('branch', '--force', p.branch, 'main');
    expect((await p.muster('discard', p.id)).code).toBe(0);
  });
});
