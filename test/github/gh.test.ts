import { expect, test } from 'vitest';
import { Git } from '../../src/core/git/git';
import { Gh } from '../../src/core/github/gh';
import { canWrite, findRepository, remotesOf } from '../../src/core/github/repository';
import { HOST, onGitHub } from '../support/github';
import { makeProject } from '../support/project';

async function connected() {
  const p = await makeProject();
  return { p, ...(await onGitHub(p)), gh: new Gh(p.root, p.env) };
}

const VIEWER = 'query Viewer { viewer { login } }';

test('gh finds the repository, and git pushes to it', async () => {
  const { p, hub, repository, gh } = await connected();
  expect(await findRepository(gh)).toEqual({ id: repository.id, host: HOST, owner: 'team', name: 'app' });
  await new Git(p.root, p.env).run(['push', 'origin', 'main:other']);
  expect([repository.git('rev-parse', 'other'), hub.writes()]).toEqual([p.git('rev-parse', 'main'), []]);
});

test('remotes are read in each form that git takes', async () => {
  const p = await makeProject();
  const urls = [
    'git@work:Team/App.git',
    'ssh://git@example.invalid:22/team/app',
    'https://u@example.invalid/team/app/',
  ];
  for (const [at, url] of [...urls, '/srv/team/app'].entries()) p.git('remote', 'add', `r${at}`, url);
  p.git('remote', 'set-url', '--push', 'r0', 'git@work:me/app.js.git');
  expect((await remotesOf(new Git(p.root, p.env))).map(({ fetches, pushes }) => [fetches, pushes])).toEqual([
    ['team/app', 'me/app.js'],
    ['team/app', 'team/app'],
    ['team/app', 'team/app'],
    [undefined, undefined],
  ]);
});

test('a list is read through its pages', async () => {
  const { hub, repository, gh } = await connected();
  Object.assign(hub, { pageSize: 2 });
  repository.labels = [...'abcde'].map((name) => ({ name }));
  const query = `query($after: String) { repository(owner: "team", name: "app") {
    labels(first: 100, after: $after) { nodes { name } pageInfo { hasNextPage endCursor } } } }`;
  expect(await gh.all(query, {}, (data) => data.repository.labels)).toEqual(repository.labels);
  expect(await gh.all(query, {}, (data) => data.repository.labels, 3)).toEqual(repository.labels.slice(0, 3));
});

test('a query that the published schema does not allow fails the test', async () => {
  const { hub, gh } = await connected();
  await expect(gh.graphql('{ viewer { nickname } }')).rejects.toMatchObject({ kind: 'refused' });
  expect(hub.close).toThrow('Cannot query field "nickname"');
});

test('write access is what GitHub says, and nobody has it where GitHub will not say', async () => {
  const { hub, gh } = await connected();
  const repository = await findRepository(gh);
  const asked = ['maintainer', 'stranger', undefined].map((login) => canWrite(gh, repository, login));
  expect(await Promise.all(asked)).toEqual([true, false, false]);
  hub.signIn('stranger');
  expect(await canWrite(gh, repository, 'maintainer')).toBe(false);
});

test('each failure has its cause and a way on', async () => {
  const { p, hub, gh } = await connected();
  const fails = (asked: Promise<unknown>, kind: string, words: string, more = {}) =>
    expect(asked).rejects.toMatchObject({ kind, message: expect.stringContaining(words), ...more });
  const replied = (reply) => {
    hub.before = () => reply;
    return gh.graphql(VIEWER);
  };
  await fails(new Gh(p.root, { PATH: p.dir }).graphql(VIEWER), 'missing', 'Install it');
  await fails(gh.graphql('{ repository(owner: "a", name: "b") { id } }'), 'not-found', "'a/b'");

  const headers = { 'X-RateLimit-Remaining': '0', 'X-RateLimit-Reset': '2000000000' };
  const errors = [{ type: 'RATE_LIMITED', message: 'API rate limit exceeded for user ID 1.' }];
  await fails(replied({ headers, body: { errors } }), 'rate-limit', 'Try again after', { until: 2e12 });
  const secondary = { message: 'You have exceeded a secondary rate limit.' };
  await fails(replied({ status: 403, body: secondary }), 'rate-limit', 'in a few minutes');
  await fails(replied({ status: 502, body: 'Bad Gateway' }), 'offline', 'Check the connection');
  await fails(replied('hang-up'), 'offline', 'Check the connection');
  hub.before = () => new Promise(() => {});
  await fails(new Gh(p.root, p.env, { timeoutMs: 200 }).graphql(VIEWER), 'offline', 'did not answer in time');

  hub.signIn('me', 'expired');
  await fails(findRepository(gh), 'signed-out', 'gh auth login');
  hub.signIn();
  await fails(findRepository(gh), 'signed-out', 'gh auth login');
  hub.signIn('me');
  hub.close();
  await fails(findRepository(gh), 'offline', 'Check the connection');
  p.git('remote', 'remove', 'origin');
  await fails(findRepository(gh), 'not-found', 'git remote add origin');
});
