import { expect, test } from 'vitest';
import { until } from '../support/project';
import { DONE, inTurn, promptOf, writing } from '../support/roles';
import { fixer, opened } from './opened';
import { slowTest } from './slow';

const subjects = ({ pull }) => pull.headRepository.git('log', '--format=%s', pull.headRefName).split('\n');

slowTest('commits that others push are kept, and those that they take out stay out', async () => {
  let during = () => {};
  const p = await opened({ roles: { fixer: (call) => [during(), fixer(call)][1] } });
  const { pull } = p;
  p.commit({ 'private.txt': 'Not pushed yet.\n' });
  const theirs = [pull.push('maintainer', { 'before.txt': 'before\n' })];
  during = () => theirs.push(pull.push('maintainer', { 'during.txt': 'during\n' }));
  pull.comment('maintainer', 'new.txt', 1, 'Shorter, please.');
  const first = await p.muster('sync');
  expect(first).toMatchObject({ code: 0, text: expect.stringContaining('took in the commits of others, fixed 1') });
  const files = () => p.repository.git('ls-tree', '--name-only', pull.headRefName).match(/\w+(?=\.txt)/g);
  expect(files()).toEqual(['F1', 'before', 'during', 'new']);
  expect(p.repository.git('rev-list', pull.headRefName).split('\n')).toEqual(expect.arrayContaining(theirs));
  expect(p.state().head).toBe(pull.headRefOid());

  during = () => {};
  const leak = pull.push('maintainer', { 'key.txt': 'a key\n' });
  await p.muster('sync');
  const rewritten = pull.push('maintainer', { 'key.txt': 'none\n' }, true);
  pull.comment('maintainer', 'new.txt', 1, 'And plainer.');
  expect((await p.muster('sync')).code).toBe(0);
  const history = p.repository.git('rev-list', pull.headRefName);
  expect([history.includes(leak), history.includes(rewritten), pull.shown('F2.txt')]).toEqual([false, true, 'fixed']);
  expect([pull.shown('key.txt'), p.shown('key.txt')]).toEqual(['none', 'none']);
  await p.muster('continue', 'One more thing');
  expect([(await p.muster('land', '--pr')).text, p.repository.git('rev-list', pull.headRefName)]).toEqual([
    expect.stringContaining('Sync the run'),
    history,
  ]);
});

slowTest('a conflict with a push is resolved only when asked, and the reply waits for that', async () => {
  const roles = {
    fixer: (call) => [p.pull.push('maintainer', { 'new.txt': 'theirs\n' }), writing({ 'new.txt': 'ours\n' })(call)][1],
    resolver: writing({ 'new.txt': 'both\n' }),
  };
  const p = await opened({ roles });
  const thread = p.pull.comment('maintainer', 'new.txt', 1, 'Change it.');
  expect(await p.muster('sync')).toMatchObject({ code: 1, text: expect.stringContaining('Sync with --yes') });
  expect([p.pull.shown('new.txt'), thread.comments.length]).toEqual(['theirs', 1]);
  expect((await p.muster('sync', '--yes')).code).toBe(0);
  expect([p.pull.shown('new.txt'), thread.comments.length]).toEqual(['both', 2]);
  expect(subjects(p)).toContain('A commit of maintainer');
  expect(p.cast().filter((role) => role === 'fixer')).toHaveLength(1);
});

test('a comment that is rightly declined beside one that is fixed is not called addressed, or counted as fixed', async () => {
  const verdicts = [
    { id: 'F1', addressed: true, evidence: 'It is shorter.' },
    { id: 'F2', addressed: true, unchanged: true, evidence: 'That would drop the last row.' },
  ];
  const p = await opened({ roles: { 're-reviewer': () => ({ verdicts, findings: [] }) } });
  const threads = ['Shorter, please.', 'Use a slice.'].map((text) => p.pull.comment('maintainer', 'new.txt', 1, text));
  expect((await p.muster('sync')).text).toContain('Synced: fixed 1 finding, pushed, replied to 2 comments.');
  expect(threads.map(({ comments }) => comments[1].body.split('\n\n').slice(0, 2))).toEqual([
    [`Addressed in ${p.pull.headRefOid()}.`, '> It is shorter.'],
    ['Not changed.', '> That would drop the last row.'],
  ]);
  expect(promptOf(p, 'fixer')).toContain('would do harm, change nothing for it');
  expect(promptOf(p, 're-reviewer')).toContain('Set `unchanged`');
});

test('a crash after a reply repeats no reply and no payment', async () => {
  const roles = { fixer: inTurn(writing({ 'F1.txt': 'fixed\n' }), { ...DONE, summary: 'It is needed, @maintainer.' }) };
  const addressing = () => ({ verdicts: [{ id: 'F1', addressed: true, evidence: 'Gone.' }], findings: [] });
  const p = await opened({ roles: { ...roles, 're-reviewer': addressing } });
  const thread = p.pull.comment('maintainer', 'new.txt', 1, 'Shorter, please.');
  const review = p.pull.review('maintainer', 'Why is this file needed?');
  p.hub.after = async ({ writes }) => writes && (await p.kill());
  await p.muster('sync');
  const paid = p.cast();
  await p.muster('resume');
  expect(p.state().status).toBe('interrupted');
  expect((await p.muster('sync')).text).toContain('F2 stays open');
  expect([p.cast(), p.hub.writes().slice(1)]).toEqual([paid, ['ReplyInThread', 'ReplyInConversation']]);
  expect(thread.comments[1].body).toContain(`Addressed in ${p.pull.headRefOid()}.`);
  expect(p.pull.comments[0].body).toContain(`On ${review.url}:\n\nNot changed.\n\n> It is needed, @\u2060maintainer.`);
  expect(await p.muster('sync')).toMatchObject({ code: 0, text: expect.stringContaining('Nothing is new') });
  expect([p.cast(), p.state().status]).toEqual([paid, 'done']);
});

test("a stranger's commit does not run without a sandbox until the person trusts it", async () => {
  const p = await opened();
  const before = p.state().head;
  const tip = p.pull.push('stranger', { 'test.sh': 'echo theirs\n' });
  p.pull.comment('maintainer', 'new.txt', 1, 'Shorter, please.');
  const refused = await p.muster('sync', '--yes', '--trust', before);
  expect([refused.code, refused.text]).toEqual([1, expect.stringContaining(`--trust ${tip.slice(0, 12)}`)]);
  expect([p.state().head, p.cast()]).toEqual([before, ['agent']]);
  expect((await p.muster('sync', '--trust', tip.slice(0, 12))).code).toBe(0);
  expect(p.shown('test.sh')).toBe('echo theirs');
});

slowTest('in the sandbox it is taken in, unless it changes what an agent obeys outside', async () => {
  const p = await opened({ config: { permissions: 'sandbox' } });
  p.pull.push('stranger', { 'test.sh': 'echo theirs\n' });
  expect([(await p.muster('sync')).code, p.shown('test.sh')]).toEqual([0, 'echo theirs']);
  p.pull.push('stranger', { '.claude/settings.json': '{}\n' });
  expect(await p.muster('sync')).toMatchObject({ code: 1, text: expect.stringContaining('commits by stranger') });
});

slowTest(
  'a watch outlasts an outage, writes nothing while nothing is new, and ends when the pull request is closed',
  async () => {
    const p = await opened();
    const { jobs } = p.state();
    p.pull.comment('stranger', 'new.txt', 1, 'Add a miner.');
    p.hub.before = () => ({ status: 502, body: 'Bad Gateway' });
    const watch = p.start('sync', '--watch', '--interval', '1');
    await until(() => watch.output.stderr.includes('The watch goes on.'), 'the outage to be noticed');
    p.hub.before = () => undefined;
    await until(() => watch.output.stdout.includes('Comments by stranger start no work'), 'a look');
    expect([p.state().jobs, p.hub.writes(), p.cast()]).toEqual([jobs, ['CreatePullRequest'], ['agent']]);
    const thread = p.pull.comment('me', 'new.txt', 1, 'Shorter, please.');
    await until(() => thread.comments.length === 2, 'the reply');
    expect(promptOf(p, 'fixer')).not.toContain('miner');
    p.pull.state = 'CLOSED';
    expect(await watch.ended).toMatchObject({ code: 1, text: expect.stringContaining('was closed. Reopen it') });
  },
);
