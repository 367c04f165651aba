import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { landRun, requestChanges } from '../../src/core/control/follow-up';
import { rangeOf } from '../../src/extension/review/ranges';
import { RunIndex } from '../../src/extension/run-index';
import { backlogProject, doing, SCHEDULE, TRUSTING } from '../formations/formation';
import { pipelineProject } from '../support/pipeline';
import { makeProject, PRUNE } from '../support/project';
import { DONE, GOOD_ROLES } from '../support/roles';
import { failing } from '../workflows/formation';
import { finished, LINES, withRemote } from './finished-run';

// The person uses git as they please, before a landing and after it.

const SHOUTED = LINES.replace('one', 'ONE');
const leak = (p) => p.commit({ 'creds.txt': 'hunter2\n', 'mine.txt': 'mine\n' }, 'Mine');
const amendAway = (p) => [p.git('rm', '--quiet', 'creds.txt'), p.git('commit', '--quiet', '--amend', '--no-edit')];
const subjects = (p, ref = 'main') => p.git('log', '--format=%s', ref).split('\n');
const everHad = (p, path, ref = 'main') => p.git('log', '--full-history', '--format=%H', ref, '--', path) !== '';
const landed = async (p) => (await p.muster('status', '--json')).json.landed?.form;
const reviewed = (p) => {
  const { base, head } = rangeOf(p.state(), {});
  return p.git('diff', '--unified=0', base, head).match(/^[+-](?![+-]).*/gm);
};
async function changed(p) {
  await requestChanges(p.project, p.id, [{ subject: '', commit: p.state().head, text: 'Louder' }], p.host);
  expect((await p.ended()).status).toBe('done');
}
const LOUDER = {
  fixer: async (call) => (await call.write('lines.txt', (await call.read('lines.txt')).replace('ONE', 'ONE!'))) && DONE,
};

describe('a commit that the person took away after the run began', () => {
  test.each([
    ['an amend', amendAway, ['Mine', 'Start']],
    ['a reset', (p) => p.git('reset', '--quiet', '--hard', 'HEAD~'), ['Start']],
    [
      'a rebase',
      (p) => {
        amendAway(p);
        p.git('switch', '--quiet', '-c', 'upstream', 'HEAD~');
        p.commit({ 'lines.txt': `${LINES}eleven\n` }, 'Upstream');
        p.git('rebase', '--quiet', 'upstream', 'main');
      },
      ['Mine', 'Upstream', 'Start'],
    ],
  ])('by %s stays away, and the run’s own commit lands, checked', async (_, rewrite, history) => {
    const p = await finished({ before: leak, config: { ...TRUSTING, check: 'test -f lines.txt' } });
    const [own] = subjects(p, p.branch);
    rewrite(p);
    expect(await p.muster('land')).toMatchObject({
      code: 0,
      text: expect.stringContaining('until you discard the run'),
    });
    expect([subjects(p), everHad(p, 'creds.txt'), p.git('status', '--porcelain')]).toEqual([
      [own, ...history],
      false,
      '',
    ]);
    expect([p.read('lines.txt').slice(0, 4), reviewed(p)]).toEqual(['ONE\n', ['-one', '+ONE', '+new']]);
    const checks = p.state().history.filter(({ kind }) => kind === 'work.checked');
    expect(checks.at(-1).result).toMatchObject({ green: true, commit: p.git('rev-parse', 'main') });
  });

  test('is not published by a pull request, nor by the next one', async () => {
    const p = await finished({ before: async (made) => leak(await withRemote(made)), roles: LOUDER });
    amendAway(p);
    expect((await p.muster('land', '--pr')).code).toBe(0);
    await changed(p);
    p.commit({ 'other.txt': 'other\n' });
    expect((await p.muster('land', '--pr')).code).toBe(0);
    const pushed = `origin/${p.branch}`;
    expect([everHad(p, 'creds.txt', pushed), p.git('show', `${pushed}:lines.txt`)]).toEqual([
      false,
      expect.stringContaining('ONE!'),
    ]);
  });

  test('stays away where an agent resolves a conflict, or the person does as they are told', async () => {
    const resolver = async (call) => (await call.write('lines.txt', LINES.replace('one', 'UNO'))) && DONE;
    for (const byAgent of [true, false]) {
      const p = await finished({ before: leak, roles: { resolver } });
      amendAway(p);
      p.commit({ 'lines.txt': LINES.replace('one', 'uno') });
      const [, command] = /run "git (rebase .*)" yourself/.exec((await p.muster('land')).text);
      if (!byAgent) {
        p.git(...command.split(' '), '--strategy-option=theirs');
        p.git('switch', '--quiet', 'main');
      }
      expect((await p.muster('land', '--yes')).code).toBe(0);
      expect([p.read('lines.txt').slice(0, 3), everHad(p, 'creds.txt'), subjects(p).length, p.calls.length]).toEqual(
        byAgent ? ['UNO', false, 4, 3] : ['ONE', false, 4, 1],
      );
      for (const { prompt } of p.calls.slice(1))
        expect(prompt).toMatch(
          /same lines in lines\.txt.*Shout the first line.*Those Files\s+- \w+ A commit of the user\n/s,
        );
      expect((await p.muster('discard', p.id)).code).toBe(0);
    }
  });

  test.each([
    [
      'a refused landing',
      async (p) => [p.write({ 'new.txt': 'mine\n' }), await p.muster('land'), p.git('clean', '-fq', 'new.txt')],
    ],
    [
      'the person',
      (p) => [
        p.git('switch', '-q', p.branch),
        p.git('merge', '-q', '--no-edit', 'main'),
        p.git('switch', '-q', 'main'),
      ],
    ],
  ])('stays away although %s had merged it into the run’s branch', async (_, merge) => {
    const p = await finished();
    leak(p);
    await merge(p);
    expect(everHad(p, 'creds.txt', p.branch)).toBe(true);
    amendAway(p);
    expect([(await p.muster('land')).code, everHad(p, 'creds.txt'), p.read('lines.txt')]).toEqual([0, false, SHOUTED]);
  });

  test('stays away when a task that began before the first landing lands after it', async () => {
    let isDown = true;
    const reviewer = (call) => (isDown && call.subject === 'T2' ? failing : GOOD_ROLES.reviewer)(call);
    const p = await pipelineProject({ T1: {}, T2: { depends: 'T1' } }, { reviewer });
    leak(p);
    expect((await p.runPlan()).json.tasks.map(({ status }) => status)).toEqual(['done', 'blocked']);
    isDown = false;
    amendAway(p);
    for (const command of ['land', 'resume', 'land']) expect((await p.muster(command)).code, command).toBe(0);
    expect([everHad(p, 'creds.txt'), p.git('ls-files', 'T*'), reviewed(p)]).toEqual([
      false,
      'T1.txt\nT2.txt',
      ['+T1', '+T2'],
    ]);
    expect(new Set(subjects(p)).size).toBe(subjects(p).length);
  });
});

describe('what has landed is read from git', () => {
  test.each([[[]], [['--squash']]])(
    'so a landing %j that was reset away is not landed, is not discarded unasked, and lands again',
    async (flags) => {
      const p = await finished();
      p.commit({ 'other.txt': 'other\n' });
      expect((await p.muster('land', ...flags)).code).toBe(0);
      p.git('reset', '--quiet', '--hard', p.state().spec.base);
      p.git('branch', '--quiet', '-D', p.branch);
      p.git('reflog', 'expire', '--expire=now', '--all');
      p.git('gc', '--quiet', '--prune=now');
      expect([await landed(p), (await p.muster('runs')).text, (await p.muster('discard', p.id)).code]).toEqual([
        undefined,
        expect.stringContaining('not landed'),
        2,
      ]);
      expect([(await p.muster('land', ...flags)).code, p.git('ls-files', '*.txt'), subjects(p).length]).toEqual([
        0,
        'lines.txt\nnew.txt',
        2,
      ]);
      expect([(await p.muster('land')).code, (await p.muster('discard', p.id)).code]).toEqual([2, 0]);
    },
  );

  test('so a landing that had only some of the work to bring is not taken for all of it', async () => {
    const p = await finished();
    p.commit({ 'new.txt': 'new\n' }, 'Picked by hand');
    expect([(await p.muster('land')).code, await landed(p)]).toEqual([0, 'merge']);
    expect(p.git('log', '--full-history', '--format=%s', '--', 'new.txt')).toBe('Picked by hand');
    p.git('reset', '--quiet', '--hard', p.state().spec.base);
    p.write({ 'new.txt': 'in the way\n' });
    expect([(await p.muster('land')).code, await landed(p)]).toEqual([1, undefined]);
    p.git('clean', '-fq', 'new.txt');
    expect([(await p.muster('land')).code, p.read('new.txt'), p.read('lines.txt')]).toEqual([0, 'new\n', SHOUTED]);
    expect(subjects(p)).not.toContain('Picked by hand');
  });

  test('so work stays landed through a rebase, an amend, later edits and the deletion of its branch', async () => {
    const p = await finished({ flags: ['--land'] });
    p.git('switch', '--quiet', '-c', 'upstream', 'HEAD~');
    p.commit({ 'lines.txt': LINES.replace('one', 'uno') });
    p.git('rebase', '--quiet', '--strategy-option=ours', 'upstream', 'main');
    p.commit({ 'new.txt': 'mine now\n' });
    expect([await landed(p), (await p.muster('land')).text]).toEqual([
      'merge',
      expect.stringContaining('already landed'),
    ]);
    p.git('branch', '-m', 'main', 'trunk');
    expect(await landed(p)).toBe('merge');
  });

  test('so work that the person squashed in by hand has landed, in the editor too, until they reset it', async () => {
    const p = await finished();
    const changes = [];
    const index = new RunIndex(p.project, (id) => changes.push(id));
    const inEditor = async () => [index.get(p.id), await index.readLandings(), index.get(p.id).state.landed?.form][2];
    p.commit({ 'lines.txt': `${LINES}eleven\n` });
    expect([await landed(p), await inEditor(), changes]).toEqual([undefined, undefined, []]);
    p.git('merge', '--quiet', '--squash', p.branch);
    p.git('commit', '--quiet', '-m', 'In my own words');
    expect([await landed(p), await inEditor(), changes]).toEqual(['merge', 'merge', [p.id]]);
    p.git('reset', '--quiet', '--hard', 'HEAD~');
    expect([await landed(p), await inEditor()]).toEqual([undefined, undefined]);
  });

  test('so a later change lands alone on a squash that the person has amended, and is reviewed with the first', async () => {
    const p = await finished({ roles: LOUDER });
    expect((await p.muster('land', '--squash')).code).toBe(0);
    p.git('rm', '--quiet', 'new.txt');
    p.git('commit', '--quiet', '--amend', '--no-edit');
    p.commit({ 'lines.txt': `${SHOUTED}eleven\n` });
    await changed(p);
    expect((await p.muster('land')).code).toBe(0);
    expect([p.read('lines.txt'), everHad(p, 'new.txt'), subjects(p).length]).toEqual([
      `${LINES.replace('one', 'ONE!')}eleven\n`,
      false,
      4,
    ]);
    expect(reviewed(p)).toEqual(['-one', '+ONE!']);
  });

  test('so a scheduler’s result follows its landing, and a squash lists its tasks', async () => {
    const p = await backlogProject({ 1: {}, 2: {} });
    expect((await p.muster(...SCHEDULE)).json.result).toBe('0 tasks done, 2 awaiting landing');
    expect((await p.muster('land', '--squash', '--json')).json.result).toBe('2 tasks done');
    expect(p.git('log', '-1', '--format=%b')).toMatch(/^- .*Job 1\n- .*Job 2\n\nMuster-Run: /);
  });

  test('so the landing that ends a scheduler brings back no such task either', async () => {
    const agent = (call) => {
      if (p.calls.length === 2) p.git('reset', '--quiet', '--keep', 'HEAD~');
      if (p.calls.length === 2) p.write({ '2.txt': 'in the way\n' });
      return doing(call);
    };
    const p = await backlogProject({ 1: {}, 2: {} }, { agent });
    expect((await p.muster(...SCHEDULE, '--land')).code).toBe(1);
    p.git('clean', '-fq', '2.txt');
    expect([(await p.muster('resume')).code, p.git('ls-files', '*.txt')]).toEqual([0, '2.txt']);
  });

  test('so a scheduler brings back no task that the person reset away, until it is told to land', async () => {
    let seen: string;
    const p = await backlogProject(
      { 1: {}, 2: {}, 3: {} },
      {
        agent: async (call) => {
          if (p.calls.length === 2) p.git('reset', '--quiet', '--keep', 'HEAD~');
          if (p.calls.length === 3) seen = (await call.shell('ls [0-9].txt')).output;
          return doing(call);
        },
      },
    );
    const queue = async (...args) => (await p.muster(...args, '--json')).json.queue.map(({ status }) => status);
    expect([await queue(...SCHEDULE, '--land'), p.git('ls-files', '*.txt'), seen]).toEqual([
      ['awaiting-landing', 'done', 'done'],
      '2.txt\n3.txt',
      '2.txt\n',
    ]);
    expect([await queue('land'), p.git('ls-files', '*.txt'), p.calls.length]).toEqual([
      ['done', 'done', 'done'],
      '1.txt\n2.txt\n3.txt',
      3,
    ]);
  });
});

test('a commit that the person made on the run’s branch outlasts that branch and git’s clean-up', async () => {
  const p = await finished();
  p.git('switch', '--quiet', p.branch);
  p.commit({ 'mine.txt': 'mine\n' }, 'Mine');
  p.git('switch', '--quiet', 'main');
  p.write({ 'new.txt': 'in the way\n' });
  expect((await p.muster('land')).code).toBe(1);
  p.git('clean', '--quiet', '--force', 'new.txt');
  p.git('branch', '-D', p.branch);
  p.git(...PRUNE);
  const { code, text } = await p.muster('land');
  expect(code, text).toBe(0);
  expect([p.read('mine.txt'), p.read('new.txt')]).toEqual(['mine\n', 'new\n']);
});

test('a commit of the run that the person has cherry-picked does not land a second time', async () => {
  const p = await pipelineProject({ T1: {}, T2: { depends: 'T1' } }, {}, { config: TRUSTING });
  await p.runPlan();
  p.commit({ 'other.txt': 'other\n' });
  p.git('cherry-pick', p.state().tasks[0].head);
  expect([await landed(p), (await p.muster('land')).code]).toEqual([undefined, 0]);
  expect(subjects(p).slice(0, 4)).toEqual(['Make T2', 'Make T1', 'A commit of the user', 'Start']);
});

test('after a landing on a branch that has moved, the review shows only the run’s work', async () => {
  const p = await finished();
  p.commit({ 'other.txt': 'other\n', 'lines.txt': `${LINES}eleven\n` });
  expect([(await p.muster('land')).code, reviewed(p)]).toEqual([0, ['-one', '+ONE', '+new']]);
});

test('a target that is gone can be named with --into, and the editor offers the current branch', async () => {
  const p = await finished({ roles: LOUDER });
  p.git('branch', '-m', 'main', 'trunk');
  expect((await p.muster('land')).text).toContain(`muster land ${p.id} --into BRANCH`);
  for (const into of ['main', p.branch, 'trunk~0']) expect((await p.muster('land', '--into', into)).code, into).toBe(2);
  expect([(await p.muster('land', '--into', 'trunk')).code, p.read('new.txt')]).toEqual([0, 'new\n']);

  await changed(p);
  p.git('branch', '-m', 'trunk', 'stem');
  const asked = [];
  const person = { choose: async ({ text, choices }) => asked.push(text) && choices[0].id };
  await landRun(p.project, p.id, { form: 'merge' }, { ...p.host, person });
  await p.ended();
  expect([asked, p.read('lines.txt').slice(0, 4)]).toEqual([
    ['The branch trunk no longer exists. Land on stem?'],
    'ONE!',
  ]);
});

describe('work that lands as edits', () => {
  const block = (replicas) =>
    `  image: app\n  port: 80\n  cpu: 1\n  replicas: ${replicas}\n  memory: 2\n  disk: 3\n  zone: a\n`;
  const file = (staging, production) => `staging:\n${block(staging)}production:\n${block(production)}`;

  test('conflicts with the person’s edit of the same line, and never goes into a block that looks alike', async () => {
    const p = await makeProject({
      files: { 'deploy.yaml': file(1, 1) },
      config: TRUSTING,
      agent: {
        ...GOOD_ROLES,
        agent: async (call) => (await call.write('deploy.yaml', file(5, 1))) && 'Done.',
        resolver: async (call) => (await call.write('deploy.yaml', file(6, 1))) && DONE,
      },
    });
    p.write({ 'notes.txt': 'draft\n' });
    await p.muster('run', '--task', 'Scale staging', '--dirty', 'include');
    p.write({ 'deploy.yaml': file(2, 1) });
    const { code, text } = await p.muster('land');
    expect([code, text, p.read('deploy.yaml')]).toEqual([
      1,
      expect.stringMatching(/conflicts with your checkout in deploy\.yaml.*--yes/),
      file(2, 1),
    ]);
    expect([(await p.muster('land', '--yes')).code, p.read('deploy.yaml'), await landed(p)]).toEqual([
      0,
      file(6, 1),
      'edits',
    ]);
    expect([p.git('status', '--porcelain'), subjects(p)]).toEqual([' M deploy.yaml\n?? notes.txt', ['Start']]);
  });

  test('has landed once it is whole in the checkout, although no landing was recorded', async () => {
    const p = await finished({
      before: (made) => made.write({ 'notes.txt': 'draft\n' }),
      flags: ['--dirty', 'include'],
    });
    p.write({ 'lines.txt': `${SHOUTED}mine\n` });
    expect(await landed(p)).toBeUndefined();
    p.write({ 'new.txt': 'new\n' });
    expect(await landed(p)).toBe('edits');
    p.git('switch', '--quiet', '-c', 'side');
    expect(await landed(p)).toBeUndefined();
  });

  test('stays landed while the person works on it, is not while it is stashed, and lands again once it is gone', async () => {
    const p = await finished({
      before: (made) => made.write({ 'notes.txt': 'draft\n' }),
      flags: ['--dirty', 'include', '--land'],
    });
    p.write({ 'lines.txt': LINES.replace('one', 'ONE and mine') });
    expect(await landed(p)).toBe('edits');
    p.git('stash', '--quiet');
    expect([await landed(p), (await p.muster('discard', p.id)).code]).toEqual([undefined, 2]);
    p.git('clean', '-fq', 'notes.txt');
    expect([(await p.muster('land')).code, p.git('status', '--porcelain'), p.read('lines.txt')]).toEqual([
      0,
      ' M lines.txt\n?? new.txt',
      SHOUTED,
    ]);
  });
});

describe.each([
  ['commits', []],
  ['edits', ['--dirty', 'include']],
])('a disk that fills while %s land', (_, flags) => {
  async function filling(commands: string) {
    const big = 'x'.repeat(200_000);
    const p = await makeProject({
      files: { 'a.txt': 'a\n', 'gone.txt': 'gone\n', 'z.txt': `${big}\n` },
      config: TRUSTING,
      agent: async (call) =>
        `Did: ${await call.shell('echo A >> a.txt; rm gone.txt; echo b > b.txt; echo Z >> z.txt')}`,
    });
    if (flags.length > 0) p.write({ 'a.txt': 'mine\n' });
    await p.muster('run', '--task', 'Change all', ...flags);
    p.write({ 'README.md': 'Mine.\n' });
    // In the checkout, these commands of the real git can write no file past 50 kB.
    const limited = `[ "$PWD" = "${p.root}" ] && case " $* " in ${commands}) trap '' XFSZ; ulimit -f 100;; esac`;
    p.write({ '../bin/git': `#!/bin/sh\n${limited}\nexec /usr/bin/git "$@"\n` }, 0o755);
    const look = () => [p.git('status', '--porcelain'), p.git('diff'), p.git('rev-parse', 'HEAD')];
    const [before, { PATH }] = [look(), p.env];
    p.env.PATH = `${join(p.dir, 'bin')}:${PATH}`;
    const refused = await p.muster('land');
    p.env.PATH = PATH;
    return { p, refused, before, after: look() };
  }

  const finishes = async (p) => {
    expect((await p.muster('land')).code).toBe(0);
    expect([p.read('a.txt'), p.read('b.txt'), p.read('z.txt').slice(-4), p.read('README.md')]).toEqual([
      flags.length > 0 ? 'mine\nA\n' : 'a\nA\n',
      'b\n',
      'x\nZ\n',
      'Mine.\n',
    ]);
    expect(existsSync(join(p.root, 'gone.txt'))).toBe(false);
  };

  test('leaves the checkout as it was', async () => {
    const { p, refused, before, after } = await filling('*" merge "*|*" -u "*');
    expect([refused.code, refused.text, after]).toEqual([
      1,
      expect.stringContaining('your checkout is as it was'),
      before,
    ]);
    await finishes(p);
  });

  test('and stays full says what is left, and the next landing finishes', async () => {
    const { p, refused } = await filling('*" merge "*|*" -u "*|*" checkout-index "*');
    expect([refused.code, refused.text]).toEqual([
      1,
      expect.stringMatching(/half changed: .*z\.txt.*land again to finish/),
    ]);
    await finishes(p);
  });
});
