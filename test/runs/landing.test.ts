import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { factsOf } from '../../src/core/journal/state';
import { TRUSTING } from '../formations/formation';
import { pipelineProject } from '../support/pipeline';
import { makeProject } from '../support/project';
import { DONE } from '../support/roles';
import { finished, LINES, withRemote } from './finished-run';

describe('land', () => {
  test('of two runs at once brings both home, each checked with the other', async () => {
    // Neither landing's check ends before the other's has begun, so both start from the same commit of main.
    const check =
      'test ! -f moved.txt || { touch "$HOME/at-$PORT"; until [ $(ls "$HOME" | grep -c at-) -ge 2 ]; do sleep 0.05; done; }';
    const agent = async (call) => `Wrote: ${await call.write(`${p.calls.length}.txt`, 'new\n')}`;
    const p = await makeProject({ config: { ...TRUSTING, check }, agent });
    const ids = [];
    for (const task of ['One', 'Two']) ids.push((await p.muster('run', '--task', task, '--json')).json.id);
    p.commit({ 'moved.txt': 'moved\n' });
    const landed = await Promise.all(ids.map((id) => p.muster('land', id)));
    const arrived = [0, expect.stringContaining('Landed on main')];
    expect(landed.map(({ code, text }) => [code, text])).toEqual([arrived, arrived]);
    expect(p.git('status', '--porcelain')).toBe('');
    expect(p.git('ls-files', '*.txt')).toBe('1.txt\n2.txt\nmoved.txt');
    const checked = ids.flatMap((id) => factsOf(p.state(id), 'work.checked')).map(({ result }) => result.commit);
    expect(checked).toContain(p.git('rev-parse', 'main'));
  });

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

  test('changes nothing where a moved target makes the check red, and --squash makes one commit on it', async () => {
    const p = await finished({ config: { ...TRUSTING, check: 'test ! -f new.txt || test ! -f red.txt' } });
    p.commit({ 'red.txt': 'red\n' });
    const before = [p.checkout(), p.git('rev-parse', p.branch)];
    expect((await p.muster('land')).code).toBe(1);
    expect([p.checkout(), p.git('rev-parse', p.branch)]).toEqual(before);

    p.git('reset', '--quiet', '--hard', 'HEAD~');
    p.commit({ 'other.txt': 'other\n' });
    expect((await p.muster('land', '--squash')).code).toBe(0);
    expect(p.git('log', '--format=%s')).toBe('Shout the first line\nA commit of the user\nStart');
    expect([p.read('new.txt'), p.read('other.txt'), p.git('status', '--porcelain')]).toEqual(['new\n', 'other\n', '']);
  });

  test('refuses a target in a rebase, and moves one without touching a checkout on another branch', async () => {
    const p = await finished();
    expect(() => p.git('rebase', '--root', '--exec', 'false')).toThrow();
    const tip = p.git('rev-parse', 'main');
    expect([(await p.muster('land')).text, p.git('rev-parse', 'main')]).toEqual([
      expect.stringContaining('being rebased'),
      tip,
    ]);

    p.git('rebase', '--abort');
    p.git('switch', '--quiet', '-c', 'elsewhere');
    const before = p.checkout();
    expect((await p.muster('land')).code).toBe(0);
    expect([p.checkout(), p.git('show', 'main:new.txt')]).toEqual([before, 'new']);
  });

  test('changes nothing rather than overwrite an edit, an untracked or ignored file, with autostash on', async () => {
    const p = await finished();
    p.git('config', 'merge.autoStash', 'true');
    for (const files of [
      { 'lines.txt': `${LINES}mine\n` },
      { 'new.txt': 'mine\n' },
      { 'new.txt': 'mine\n', '.git/info/exclude': 'new.txt\n' },
    ]) {
      p.git('restore', '.');
      p.write(files);
      const before = p.checkout();
      const { code, text } = await p.muster('land');
      const [[path, content]] = Object.entries(files);
      expect([code, text, p.checkout(), p.read(path)]).toEqual([1, expect.stringContaining(path), before, content]);
      expect([p.state().status, p.state().landed]).toEqual(['done', undefined]);
    }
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

  test('offers a resolver for a conflict, whose reviewer sees what the target loses', async () => {
    const resolved = LINES.replace('one', 'theirs\nONE');
    const p = await finished({
      roles: { resolver: async (call) => (await call.write('lines.txt', resolved)) && DONE },
    });
    p.commit({ 'lines.txt': LINES.replace('one', 'theirs\none!') });
    const refused = await p.muster('land');
    expect([refused.code, refused.text, p.cast()]).toEqual([
      1,
      expect.stringMatching(/conflicts with main in lines\.txt.*--yes/),
      ['agent'],
    ]);
    expect((await p.muster('land', '--yes')).code).toBe(0);
    expect([p.cast(), p.calls[2].prompt]).toEqual([
      ['agent', 'resolver', 'reviewer'],
      expect.stringContaining('\n-one!'),
    ]);
    expect([p.read('lines.txt'), p.git('status', '--porcelain'), p.worktrees()]).toEqual([resolved, '', []]);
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

  test('is built on with --dirty include, and landing overwrites none and adds only the run’s edits', async () => {
    const p = await finished({ before: dirty, flags: ['--dirty', 'include'] });
    expect([p.shown('notes.txt'), p.git('status', '--porcelain')]).toEqual([
      'notes',
      ' M lines.txt\nA  staged.txt\n?? notes.txt',
    ]);
    p.write({ 'lines.txt': LINES.replace('one', 'uno') });
    const before = p.checkout();
    expect([(await p.muster('land')).code, p.checkout()]).toEqual([1, before]);

    p.write({ 'lines.txt': `${LINES}draft\n`, 'notes.txt': 'later notes\n' });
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
});

describe('a pull request', () => {
  test('is the only thing that pushes, and leaves the checkout alone', async () => {
    const p = await finished({ before: withRemote });
    const before = p.checkout();
    expect(p.repository.git('branch', '--list', 'muster/*')).toBe('');
    expect((await p.muster('land', '--pr')).text).toContain(`${p.repository.url}/pull/100`);
    expect([p.repository.git('rev-parse', p.branch), p.checkout()]).toEqual([p.git('rev-parse', p.branch), before]);
    const title = 'Shout the first line';
    expect(p.pulls).toMatchObject([{ baseRefName: 'main', headRefName: p.branch, title, isDraft: false }]);
    expect(p.pulls[0].body).not.toContain(p.dir);
  });

  test('leaves a backlog task active until the target shows the work', async () => {
    const files = { '.collaboration/tasks/backlog/TASK_1_a.yaml': 'id: TASK_1\ntitle: Add it\n' };
    const p = await makeProject({
      files,
      config: TRUSTING,
      agent: async (call) => (await call.write('new.txt', 'new\n')) && 'Done.',
    });
    const status = async () => (await p.muster('tasks', '--json')).json.tasks[0].status;
    await withRemote(p);
    const { branch } = (await p.muster('run', '--json')).json;
    expect([(await p.muster('land', '--pr')).code, await status()]).toEqual([0, 'active']);
    p.git('merge', '--quiet', branch);
    expect([(await p.muster('land')).code, await status()]).toEqual([0, 'done']);
  });

  test('publishes no snapshot of uncommitted work unasked', async () => {
    const p = await finished({
      before: async (made) => (await withRemote(made)).write({ 'notes.txt': 'private' }),
      flags: ['--dirty', 'include'],
    });
    expect([(await p.muster('land', '--pr')).code, p.repository.git('branch', '--list', 'muster/*')]).toEqual([2, '']);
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
