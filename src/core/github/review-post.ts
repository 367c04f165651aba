import { type Gh, GitHubError, type Page } from './gh';
import type { ReviewedPull } from './reviewed-pull';

export interface ReviewPost {
  body: string;
  threads: { path: string; line: number; body: string }[];
}

interface Review {
  url: string;
  body: string;
  viewerDidAuthor: boolean;
}

const REVIEWS = `query PostedReviews($id: ID!, $after: String) {
  node(id: $id) {
    ... on PullRequest {
      reviews(first: 100, after: $after) { nodes { url body viewerDidAuthor } pageInfo { hasNextPage endCursor } }
    }
  }
}`;

// It only comments. To approve or to request changes is the person's word.
const POST = `mutation PostReview($id: ID!, $commit: GitObjectID!, $body: String!, $threads: [DraftPullRequestReviewThread]) {
  addPullRequestReview(
    input: { pullRequestId: $id, commitOID: $commit, event: COMMENT, body: $body, threads: $threads }
  ) { pullRequestReview { url } }
}`;

function markOf(commit: string): string {
  return `<!-- muster review of ${commit} -->`;
}

/** Returns the URL of the review that this account has posted for the commit. GitHub knows that even after a crash. */
export async function postedReview(
  gh: Gh,
  { id, repository }: ReviewedPull,
  commit: string,
): Promise<string | undefined> {
  const pageOf = (data: { node: { reviews: Page<Review> } }): Page<Review> => data.node.reviews;
  const reviews = await gh.on(repository.host).all(REVIEWS, { id }, pageOf);
  return reviews.find(({ body, viewerDidAuthor }) => viewerDidAuthor && body.includes(markOf(commit)))?.url;
}

/**
 * Posts one review unless there is one, and returns its URL. GitHub refuses the whole of a review if its diff lacks the
 * line of one thread, so `forms` are tried in turn.
 */
export async function postOnce(
  gh: Gh,
  pull: ReviewedPull,
  commit: string,
  [form, ...plainer]: [ReviewPost, ...ReviewPost[]],
): Promise<{ url: string; isNew: boolean }> {
  const earlier = await postedReview(gh, pull, commit);
  if (earlier) return { url: earlier, isNew: false };
  const threads = form.threads.map((thread) => ({ ...thread, side: 'RIGHT' }));
  const variables = { id: pull.id, commit, body: `${form.body}\n\n${markOf(commit)}`, threads };
  try {
    const data = await gh
      .on(pull.repository.host)
      .graphql<{ addPullRequestReview: { pullRequestReview: { url: string } } }>(POST, variables);
    return { url: data.addPullRequestReview.pullRequestReview.url, isNew: true };
  } catch (error) {
    const [next, ...rest] = plainer;
    if (!next || threads.length === 0 || !(error instanceof GitHubError) || error.kind !== 'refused') throw error;
    return postOnce(gh, pull, commit, [next, ...rest]);
  }
}
