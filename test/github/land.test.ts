import { expect, test } from 'vitest';
import { project } from './opened';

const refsOf = (repository) => repository.git('for-each-ref', '--format=%(refname:short)').split('\n');

test('nothing is pushed until a pull request can be opened, and then it comes from the fork', async () => {
  const p = await project();
  const { branch } = (await p.muster('run', '--task', 'Add it', '--json')).json;
  const refused = async (words: string) => {
    expect(await p.muster('land', '--pr')).toMatchObject({ code: 1, text: expect.stringContaining(words) });
    expect([refsOf(p.repository), p.hub.writes()]).toEqual([['main'], []]);
  };
  p.hub.signIn('me', 'expired');
  await refused('gh auth login');
  p.hub.signIn('visitor');
  await refused('gh repo fork --remote');

  const fork = p.hub.addRepository('visitor/app', { parent: p.repository });
  p.git('remote', 'rename', 'origin', 'upstream');
  p.git('remote', 'add', 'origin', `${fork.url}.git`);
  expect((await p.muster('land', '--draft')).text).toContain(`Opened ${p.repository.url}/pull/100`);
  expect(p.hub.requests.at(-1).body.variables.input).toMatchObject({
    repositoryId: p.repository.id,
    baseRefName: 'main',
    headRefName: `visitor:${branch}`,
    draft: true,
  });
  expect([refsOf(p.repository), refsOf(fork)]).toEqual([['main'], [branch]]);

  // GitHub does not tell a visitor who has write access, but a review says it of its author.
  fork.git('fetch', '--quiet', p.repository.bare, 'main:main');
  const thread = p.pulls[0].comment('maintainer', 'new.txt', 1, 'Shorter, please.');
  expect((await p.muster('sync')).code).toBe(0);
  expect([p.pulls[0].shown('F1.txt'), thread.comments.length, refsOf(p.repository)]).toEqual(['fixed', 2, ['main']]);
});

test('a run that is to open a pull request pays nobody while gh is signed out', async () => {
  const p = await project();
  p.hub.signIn();
  const { code, text } = await p.muster('run', '--task', 'Add it', '--pr');
  expect([code, text, p.calls]).toEqual([2, expect.stringContaining('gh auth login'), []]);
});

test('a reply that is lost opens no second pull request', async () => {
  const p = await project();
  p.hub.after = async ({ writes }) => writes && (await p.kill());
  await p.muster('run', '--task', 'Add it', '--pr');
  expect([p.state().status, p.pulls.length]).toEqual(['interrupted', 1]);
  const { code, json } = await p.muster('resume', '--json');
  expect([code, json.landed.url, p.hub.writes(), p.cast()]).toEqual([
    0,
    p.pulls[0].url,
    ['CreatePullRequest'],
    ['agent'],
  ]);
});
