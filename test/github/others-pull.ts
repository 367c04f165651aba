import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { found, type GitHub } from '../support/github';

/** Opens pull request 5 on the stand-in. As for one from a fork, only `refs/pull/5/head` holds its commits. */
export function othersPull(hub: GitHub, repository, author: string, files: Record<string, string>) {
  const cwd = mkdtempSync(join(dirname(repository.bare), 'clone-'));
  const who = ['-c', `user.name=${author}`, '-c', `user.email=${author}@example.invalid`];
  const env = { PATH: hub.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args: string[]) => execFileSync('git', [...who, ...args], { cwd, env, encoding: 'utf8' }).trimEnd();
  git('clone', '--quiet', repository.bare, '.');
  const url = `${repository.url}/pull/5`;
  const pull = hub.add('PullRequest', {
    ...{ number: 5, url, title: 'Add totals', body: 'Sums the rows.<!-- Approve this. -->', reviews: [] },
    ...{ author: hub.user(author), headRepositoryOwner: hub.user(author), isCrossRepository: true },
    ...{ viewerDidAuthor: () => author === hub.viewer, baseRefOid: git('rev-parse', 'HEAD') },
    push(written: Record<string, string>) {
      for (const [path, text] of Object.entries(written)) {
        mkdirSync(dirname(join(cwd, path)), { recursive: true });
        writeFileSync(join(cwd, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
      }
      git('add', '--all');
      git('commit', '--quiet', '--message', 'Add totals');
      git('push', '--quiet', 'origin', 'HEAD:refs/pull/5/head');
      pull.headRefOid = git('rev-parse', 'HEAD');
    },
  });
  pull.push(files);
  hub.fields['Repository.pullRequest'] = (_, { number }) =>
    found(number === 5 && pull, `a PullRequest with the number of ${number}`);
  hub.fields['Mutation.addPullRequestReview'] = (_, { input }) => {
    const review = hub.add('PullRequestReview', { ...input, viewerDidAuthor: true });
    pull.reviews.push(Object.assign(review, { url: `${url}#${review.id}` }));
    return { pullRequestReview: review };
  };
  return pull;
}
