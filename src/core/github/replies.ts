import type { Origin } from '../journal/events';
import { markOf, type PullRequestReader } from './feedback';

const IN_THREAD = `mutation ReplyInThread($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: $id, body: $body }) { comment { id } }
}`;

const IN_CONVERSATION = `mutation ReplyInConversation($id: ID!, $body: String!) {
  addComment(input: { subjectId: $id, body: $body }) { subject { id } }
}`;

/** Replies where the comment was made. GitHub is asked first, since a crash may have lost the record of a reply. */
export async function replyOnce(reader: PullRequestReader, { key, thread, url }: Origin, text: string): Promise<void> {
  const comments = thread
    ? (await reader.threads()).find(({ id }) => id === thread)?.comments.nodes
    : await reader.conversation();
  // A thread that has been deleted has no comments.
  if (!comments || comments.some(({ body, viewerDidAuthor }) => viewerDidAuthor && body.includes(markOf(key)))) return;
  const body = `${thread ? '' : `On ${url}:\n\n`}${text}\n\n${markOf(key)}`;
  await reader.gh.graphql(thread ? IN_THREAD : IN_CONVERSATION, { id: thread ?? (await reader.state()).id, body });
}
