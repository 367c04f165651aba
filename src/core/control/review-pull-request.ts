import { join } from 'node:path';
import { checkoutGit } from '../git/checkout';
import { type Git, PLAIN_DIFF } from '../git/git';
import { Gh } from '../github/gh';
import { visible } from '../github/issue-text';
import { postedReview, postOnce, type ReviewPost } from '../github/review-post';
import { fetchPull, isStrangers, type ReviewedPull, readPull } from '../github/reviewed-pull';
import { canPost } from '../journal/pull-request';
import { listRuns } from '../journal/runs';
import type { RunState } from '../journal/state';
import { withLock } from '../locks/lock';
import { InputError } from '../problem';
import type { Project } from '../project';
import { compose } from '../prompts/sections';
import { findingsToPost, findingText, type PlacedFinding, reviewBody } from '../reports/posted-review';
import { short } from '../wording';
import type { Host } from './host';
import { refuseInsideRun } from './inside-run';
import { type ReviewRequest, startReview } from './review';

/** `given` is a number or a URL. */
export function findPull({ root }: Project, given: string, { env }: Host): Promise<ReviewedPull> {
  return readPull(new Gh(root, env), given);
}

/** Starts a run that reviews the pull request as it now is, and returns its id. It checks nothing out. */
export async function startPullReview(
  project: Project,
  pull: ReviewedPull,
  request: ReviewRequest,
  host: Host,
): Promise<string> {
  const { root } = project;
  const [untrusted] = await Promise.all([
    isStrangers(new Gh(root, host.env), pull),
    fetchPull(checkoutGit(root, host.env), pull),
  ]);
  if (untrusted) host.notify('This pull request is from outside the project, so its code runs only in the sandbox.');
  const { number, url, title, body, headRefOid, baseRefOid } = pull;
  const words = { title: `Review #${number}: ${visible(title)}`, context: compose(visible(title), visible(body)) };
  return startReview(
    project,
    { ...request, ...words, ref: headRefOid, base: baseRefOid, untrusted, pullRequest: url },
    host,
  );
}

/** Returns the last run for the pull request as it now is, and a finished one before any other. */
export function lastReviewOf(project: Project, { url, headRefOid }: ReviewedPull): RunState | undefined {
  const runs = listRuns(project).runs.filter(
    ({ spec }) => spec.review?.pullRequest === url && spec.base === headRefOid,
  );
  return runs.find(canPost) ?? runs[0];
}

/** Returns the URL of the review that the person has already posted for the pull request as it now is. */
export function alreadyPosted({ root }: Project, pull: ReviewedPull, { env }: Host): Promise<string | undefined> {
  return postedReview(new Gh(root, env), pull, pull.headRefOid);
}

export interface Draft {
  /** This is every word that would be posted, for the person to read. */
  text: string;
  /** Call this only for a person who has been shown `text`. */
  post(): Promise<{ url: string; isNew: boolean }>;
}

/** Words a run's findings as one review. Those on a line of the diff become comments there. */
export async function draftReview(project: Project, run: RunState, { env }: Host): Promise<Draft> {
  const { base: commit, review } = run.spec;
  if (!commit || !review?.pullRequest || !canPost(run))
    throw new InputError(`Run ${run.id} has no finished review of a pull request, so there is nothing to post.`);
  const url = review.pullRequest;
  const git = checkoutGit(project.root, env);
  const inline: PlacedFinding[] = [];
  for (const finding of findingsToPost(run))
    if (finding.file && finding.line && (await isInDiff(git, review.base, commit, finding as PlacedFinding)))
      inline.push(finding as PlacedFinding);
  const threads = inline.map((finding) => ({ path: finding.file, line: finding.line, body: findingText(finding) }));
  const placed: ReviewPost = { body: reviewBody(run, inline), threads };
  return {
    text: compose(placed.body, ...threads.map(({ path, line, body }) => `On ${path}:${line}\n${body}`)),
    post: () =>
      withLock(join(project.gitDir, 'muster', 'posting'), async () => {
        refuseInsideRun({ env });
        const gh = new Gh(project.root, env);
        const pull = await readPull(gh, url);
        if (pull.headRefOid !== commit) {
          throw new InputError(
            `The review is of ${short(commit)}, and the pull request has moved on to ${short(pull.headRefOid)}. Nothing was posted. Review it again.`,
          );
        }
        return postOnce(gh, pull, commit, [placed, { body: reviewBody(run, []), threads: [] }]);
      }),
  };
}

/** GitHub shows three lines around each change, and takes a comment on no other. */
async function isInDiff(git: Git, base: string, head: string, { file, line }: PlacedFinding): Promise<boolean> {
  const flags = [...PLAIN_DIFF, '--unified=3', '--inter-hunk-context=0'];
  const { stdout } = await git.attempt(['diff', ...flags, base, head, '--', `:(literal)${file}`]);
  return [...stdout.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].some(
    ([, first, length = 1]) => line >= Number(first) && line < Number(first) + Number(length),
  );
}
