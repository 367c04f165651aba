import { InputError } from '../problem';
import { plain } from '../wording';
import type { Gh, Page } from './gh';
import { canWrite, type Repository } from './repository';

type Author = { login: string } | null;

export interface PullRequestState {
  id: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  headRefName: string;
  headRefOid: string;
  headRepository: { nameWithOwner: string } | null;
  viewer: string;
}

export interface Comment {
  id: string;
  url: string;
  body: string;
  author: Author;
  viewerDidAuthor: boolean;
  isMinimized?: boolean;
}

interface ThreadComment extends Comment {
  state: 'PENDING' | 'SUBMITTED';
  createdAt: string;
  lastEditedAt: string | null;
  originalCommit: { oid: string } | null;
  pullRequestReview: { authorCanPushToRepository: boolean } | null;
}

interface Thread {
  id: string;
  isResolved: boolean;
  path: string;
  line: number | null;
  originalLine: number | null;
  diffSide: 'LEFT' | 'RIGHT';
  comments: { nodes: ThreadComment[] };
}

interface Review extends Comment {
  state: string;
  authorCanPushToRepository: boolean;
}

/** Someone who may start work has said this. */
export interface Remark {
  key: string;
  url: string;
  author: string;
  text: string;
  thread?: string;
  file?: string;
  line?: number;
  /** `line` is in this commit, or else in the pull request's last one. */
  commit?: string;
}

export interface Discussion {
  remarks: Remark[];
  resolvedThreads: string[];
  /** These people have commented, and GitHub does not say that they have write access. */
  strangers: string[];
}

const COMMENT = 'id url body author { login } viewerDidAuthor';
const THREAD = `id isResolved path line originalLine diffSide comments(last: 100) { nodes { ${COMMENT}
  state isMinimized createdAt lastEditedAt originalCommit { oid } pullRequestReview { authorCanPushToRepository } } }`;
/** The conversation is mostly talk and notices, so a comment there has to ask. */
const COMMAND = /^\s*\/muster\b[:,]?\s*/i;
const TEXT_LENGTH = 12_000;

/** Each of Muster's replies ends with this. It names what the reply answers. */
export function markOf(key: string): string {
  return `<!-- muster:reply ${key} -->`;
}

/** Reads one pull request. */
export class PullRequestReader {
  readonly gh: Gh;
  readonly repository: Omit<Repository, 'id'>;
  private readonly number: number;
  private readonly writers = new Map<string, Promise<boolean>>();

  constructor(gh: Gh, url: string) {
    const [, host, owner, name, number] = /^https?:\/\/([^/]+)\/([^/]+)\/([^/]+)\/pull\/(\d+)/.exec(url) ?? [];
    if (!host || !owner || !name) throw new InputError(`${url} is not the address of a pull request on GitHub.`);
    this.gh = gh.on(host);
    this.repository = { host, owner, name };
    this.number = Number(number);
  }

  async state(): Promise<PullRequestState> {
    const fields = 'id state headRefName headRefOid headRepository { nameWithOwner }';
    const data = await this.gh.graphql<Found<PullRequestState> & { viewer: { login: string } }>(
      queryOf('PullRequest', fields, '', 'viewer { login }'),
      this.variables(),
    );
    return { ...data.repository.pullRequest, viewer: data.viewer.login };
  }

  /** Reads a list to its end. `fields` has `PAGE` where the list's arguments go, and `pageOf` finds the list. */
  list<T, Shape>(name: string, fields: string, pageOf: (pull: Shape) => Page<T> | null | undefined): Promise<T[]> {
    const paged = fields.replace('PAGE {', '(first: 100, after: $after) { pageInfo { hasNextPage endCursor }');
    return this.gh.all<T, Found<Shape>>(queryOf(name, paged, ', $after: String'), this.variables(), (data) =>
      pageOf(data.repository.pullRequest),
    );
  }

  threads(): Promise<Thread[]> {
    return this.all('reviewThreads', THREAD);
  }

  conversation(): Promise<Comment[]> {
    return this.all('comments', `${COMMENT} isMinimized`);
  }

  /** `known` holds the keys that have been taken up before. */
  async discussion(known: Set<string>): Promise<Discussion> {
    const [threads, reviews, conversation] = await Promise.all([
      this.threads(),
      this.all<Review>('reviews', `${COMMENT} state authorCanPushToRepository`),
      this.conversation(),
    ]);
    const remarks: Remark[] = [];
    const strangers = new Set<string>();
    const take = (comment: Comment, mayAsk: boolean, text: string): void => {
      if (!mayAsk) strangers.add(nameOf(comment));
      else if (!known.has(comment.id)) remarks.push(remarkOf(comment, text));
    };
    for (const thread of threads.filter(({ isResolved }) => !isResolved)) {
      const comments = thread.comments.nodes.filter((each) => each.state !== 'PENDING' && !each.isMinimized);
      const asking = comments.filter(isWords);
      for (const comment of asking) if (!mayStart(comment)) strangers.add(nameOf(comment));
      const last = asking.findLast(mayStart);
      if (last && !known.has(last.id))
        remarks.push({ ...remarkOf(last, threadText(comments, last)), ...placeOf(thread, comments) });
    }
    for (const review of reviews.filter((each) => /^(CHANGES_REQUESTED|COMMENTED)$/.test(each.state) && isWords(each)))
      take(review, review.viewerDidAuthor || review.authorCanPushToRepository, wordsOf(review));
    for (const comment of conversation.filter((each) => COMMAND.test(each.body) && !each.isMinimized)) {
      const text = wordsOf(comment).replace(COMMAND, '');
      if (text && !known.has(comment.id))
        take(comment, comment.viewerDidAuthor || (await this.isWriter(comment.author?.login)), text);
    }
    const resolvedThreads = threads.filter(({ isResolved }) => isResolved).map(({ id }) => id);
    return { remarks, resolvedThreads, strangers: [...strangers] };
  }

  /** Names the authors of these commits who have no write access. A commit that the base has is nobody's. */
  async strangersAmong(commits: string[], viewer: string): Promise<string[]> {
    type Node = { commit: { oid: string; author: { name: string | null; user: Author } | null } };
    const strangers = new Set<string>();
    for (const { commit } of await this.all<Node>('commits', 'commit { oid author { name user { login } } }')) {
      const login = commit.author?.user?.login;
      if (commits.includes(commit.oid) && login !== viewer && !(await this.isWriter(login)))
        strangers.add(login ?? commit.author?.name ?? 'someone');
    }
    return [...strangers];
  }

  private isWriter(login = ''): Promise<boolean> {
    const answer = this.writers.get(login) ?? canWrite(this.gh, this.repository, login);
    this.writers.set(login, answer);
    return answer;
  }

  private all<T>(list: string, fields: string): Promise<T[]> {
    return this.list<T, Record<string, Page<T>>>(list, `${list} PAGE { nodes { ${fields} } }`, (pull) => pull[list]);
  }

  private variables(): object {
    return { owner: this.repository.owner, name: this.repository.name, number: this.number };
  }
}

type Found<T> = { repository: { pullRequest: T } };

function queryOf(name: string, fields: string, variables: string, beside = ''): string {
  return `query ${name}($owner: String!, $name: String!, $number: Int!${variables}) {
    ${beside} repository(owner: $owner, name: $name) { pullRequest(number: $number) { ${fields} } }
  }`;
}

/** GitHub does not show an HTML comment, so nobody who reads the page has agreed to what it says. */
function wordsOf({ body }: Comment): string {
  return plain(body.replace(/<!--.*?(-->|$)/gs, '')).trim();
}

/** A reply of any Muster asks for nothing, or two of them could keep each other working. */
function isWords(comment: Comment): boolean {
  return wordsOf(comment) !== '' && !/^<!-- muster:reply \S+ -->\s*$/m.test(comment.body);
}

function mayStart({ viewerDidAuthor, pullRequestReview }: ThreadComment): boolean {
  return viewerDidAuthor || pullRequestReview?.authorCanPushToRepository === true;
}

function nameOf({ author }: Comment): string {
  return author?.login ?? 'ghost';
}

function remarkOf(comment: Comment, text: string): Remark {
  const cut = text.length > TEXT_LENGTH ? `${text.slice(0, TEXT_LENGTH)}\n[…cut]` : text;
  return { key: comment.id, url: comment.url, author: nameOf(comment), text: cut };
}

/** A stranger's words come along only as they stood when someone with write access answered them. */
function threadText(comments: ThreadComment[], last: ThreadComment): string {
  const seen = comments
    .slice(0, comments.indexOf(last))
    .filter((comment) => mayStart(comment) || (comment.lastEditedAt ?? '') <= last.createdAt);
  if (seen.length === 0) return wordsOf(last);
  const earlier = seen.map((comment) => {
    const who = mayStart(comment)
      ? isWords(comment)
        ? nameOf(comment)
        : 'Muster'
      : `${nameOf(comment)} (no write access)`;
    return `${who}:\n${wordsOf(comment).slice(0, 2000).replace(/^/gm, '> ')}`;
  });
  return [wordsOf(last), 'Earlier in this thread:', ...earlier.slice(-5)].join('\n\n');
}

function placeOf(thread: Thread, [first]: ThreadComment[]): Partial<Remark> {
  const { id, path: file, line, originalLine, diffSide } = thread;
  if (diffSide === 'LEFT') return { thread: id, file };
  return line
    ? { thread: id, file, line }
    : { thread: id, file, line: originalLine ?? undefined, commit: first?.originalCommit?.oid };
}
