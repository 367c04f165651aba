import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { found, type GitHub, HOST, onGitHub, Refusal } from '../support/github';

/** Teaches the stand-in pull requests. Each one that it makes has methods for what other people do there. */
export function withPulls(hub: GitHub, dir: string) {
  const pulls = [];
  const logs = new Map<string, string>();
  let clock = Date.UTC(2030, 0);
  const now = () => {
    clock += 1000;
    return new Date(clock).toISOString();
  };
  const tipOf = (repository, branch: string) =>
    repository.git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  const said = (type: string, pull, login: string, body: string, more = {}) => {
    const node = hub.add(type, { body, author: hub.user(login), createdAt: now(), isMinimized: false, ...more });
    return Object.assign(node, { url: `${pull.url}#${node.id}`, viewerDidAuthor: () => login === hub.viewer });
  };
  const inThread = (thread, login: string, body: string, more = {}) => {
    const { pullRequest: pull } = thread;
    const pullRequestReview = pull.review(login, '', 'COMMENTED');
    const fields = { state: 'SUBMITTED', pullRequestReview, originalCommit: { oid: pull.headRefOid() }, ...more };
    thread.comments.push(said('PullRequestReviewComment', pull, login, body, fields));
    return thread.comments.at(-1);
  };

  function create({ repositoryId, baseRefName, headRefName: named, title, body, draft }) {
    const repository = hub.node(repositoryId);
    const [headRefName, owner] = named.split(':').reverse();
    const headRepository = owner ? hub.repositories.get(`${owner}/${repository.name}`) : repository;
    if (!tipOf(headRepository, headRefName)) throw new Refusal("Head sha can't be blank, Head ref must be a branch");
    if (body.length > 65_536) throw new Refusal('Body is too long (maximum is 65536 characters)');
    if (pulls.some((other) => other.headRefName === headRefName && other.state === 'OPEN'))
      throw new Refusal(`A pull request already exists for ${named}.`);
    const number = 100 + pulls.length;
    const checks = new Map<string, object[]>();
    let lastTip = '';
    /** Runs git in a new clone, as another person on another machine would. */
    const elsewhere = (login: string, from, branch: string) => {
      const cwd = mkdtempSync(join(dir, 'clone-'));
      const who = ['-c', `user.name=${login}`, '-c', `user.email=${login}@example.invalid`];
      const env = { PATH: hub.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
      const git = (...args: string[]) =>
        execFileSync('git', [...who, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
      git('clone', '--quiet', `--branch=${branch}`, from.bare, '.');
      return { cwd, git };
    };
    const pull = hub.add('PullRequest', {
      ...{ number, repository, headRepository, baseRefName, headRefName, title, body, isDraft: draft, state: 'OPEN' },
      ...{ url: `${repository.url}/pull/${number}`, reviewThreads: [], reviews: [], comments: [] },
      headRefOid() {
        lastTip = tipOf(headRepository, headRefName) || lastTip;
        return lastTip;
      },
      commits: () =>
        headRepository
          .git('log', '--reverse', '--format=%H %an', `${baseRefName}..${pull.headRefOid()}`)
          .split('\n')
          .map((line) => {
            const [oid, name] = line.split(' ');
            const statusCheckRollup = checks.has(oid) ? { contexts: checks.get(oid) } : null;
            return { commit: { oid, statusCheckRollup, author: { name, user: hub.user(name) } } };
          }),

      review(login: string, text: string, state = 'CHANGES_REQUESTED') {
        const authorCanPushToRepository = repository.writers.includes(login);
        pull.reviews.push(said('PullRequestReview', pull, login, text, { state, authorCanPushToRepository }));
        return pull.reviews.at(-1);
      },
      say(login: string, text: string) {
        pull.comments.push(said('IssueComment', pull, login, text));
        return pull.comments.at(-1);
      },
      /** Starts a review thread. */
      comment(login: string, path: string, line: number, text: string, more = {}) {
        const place = { path, line, originalLine: line, diffSide: 'RIGHT', isResolved: false };
        const thread = hub.add('PullRequestReviewThread', { ...place, pullRequest: pull, comments: [] });
        thread.reply = (by: string, words: string) => inThread(thread, by, words);
        inThread(thread, login, text, more);
        pull.reviewThreads.push(thread);
        return thread;
      },
      /** Adds a run of a job of GitHub Actions to the last commit. With no `log`, that has expired. */
      check(name: string, conclusion: string | null, log?: string) {
        const databaseId = 1000 + Math.round((Date.parse(now()) / 1000) % 1e6);
        const checkSuite = { app: { slug: 'github-actions' }, workflowRun: { workflow: { name: 'CI' } } };
        if (log) logs.set(`${databaseId}`, `\uFEFF${log.replace(/^/gm, '2030-01-01T00:00:00.0000000Z ')}`);
        pull.addCheck(hub.add('CheckRun', { name, conclusion, databaseId, checkSuite, startedAt: now() }));
      },
      addCheck: (check: object) => checks.set(pull.headRefOid(), [check, ...(checks.get(pull.headRefOid()) ?? [])]),
      /** Pushes a commit to the branch. With `amend`, it replaces the last one by force. */
      push(login: string, files: Record<string, string>, amend = false) {
        const { cwd, git } = elsewhere(login, headRepository, headRefName);
        for (const [path, text] of Object.entries(files)) {
          mkdirSync(dirname(join(cwd, path)), { recursive: true });
          writeFileSync(join(cwd, path), text);
        }
        git('add', '--all');
        git('commit', '--quiet', ...(amend ? ['--amend', '--reset-author'] : []), '-m', `A commit of ${login}`);
        git('push', '--quiet', '--force');
        return git('rev-parse', 'HEAD');
      },
      /** Squashes it into its base, and deletes its branch. */
      merge() {
        const { git } = elsewhere('maintainer', repository, baseRefName);
        git('fetch', '--quiet', headRepository.bare, headRefName);
        git('merge', '--squash', pull.headRefOid());
        git('commit', '--quiet', '-m', `${title} (#${number})`);
        git('push', '--quiet');
        headRepository.git('update-ref', '-d', `refs/heads/${headRefName}`);
        pull.state = 'MERGED';
      },
      shown: (path: string) => headRepository.git('show', `${headRefName}:${path}`),
    });
    pulls.push(pull);
    return pull;
  }

  Object.assign(hub.fields, {
    'Repository.isFork': ({ parent }) => parent !== undefined,
    'Repository.viewerPermission': ({ owner, writers }) =>
      owner.login === hub.viewer ? 'ADMIN' : writers.includes(hub.viewer) ? 'WRITE' : 'READ',
    'Repository.ref': (repository, { qualifiedName }) => {
      const name = qualifiedName.replace('refs/heads/', '');
      return tipOf(repository, name) ? { name } : null;
    },
    'Repository.pullRequest': (repository, { number }) =>
      found(
        pulls.find((pull) => pull.repository === repository && pull.number === number),
        `a PullRequest with the number of ${number}`,
      ),
    'Repository.pullRequests': (repository, { headRefName, states }) =>
      pulls.filter(
        (pull) => pull.repository === repository && pull.headRefName === headRefName && states.includes(pull.state),
      ),
    'Mutation.createPullRequest': (_, { input }) => ({ pullRequest: create(input) }),
    'Mutation.addPullRequestReviewThreadReply': (_, { input }) => ({
      comment: hub.node(input.pullRequestReviewThreadId).reply(hub.viewer, input.body),
    }),
    'Mutation.addComment': (_, { input }) => {
      const subject = hub.node(input.subjectId);
      subject.say(hub.viewer, input.body);
      return { subject };
    },
  });
  hub.routes.push(
    [
      /^GET \/repos\/[^/]+\/[^/]+\/actions\/jobs\/(\d+)\/logs$/,
      ([job]) =>
        logs.has(job)
          ? { status: 302, headers: { Location: `http://logs.${HOST}/job/${job}` } }
          : { status: 410, body: { message: 'Gone' } },
    ],
    [/^GET \/job\/(\d+)$/, ([job]) => ({ body: logs.get(job) })],
  );
  return pulls;
}

/** Puts a project on a stand-in that knows pull requests. */
export async function withGitHub(p, options?: Parameters<typeof onGitHub>[1]) {
  const { hub, repository } = await onGitHub(p, options);
  return { hub, repository, pulls: withPulls(hub, p.dir) };
}
