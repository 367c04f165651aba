import pLimit from 'p-limit';
import type { IssueCopy } from '../backlog/issues';
import { oneLine } from '../wording';
import type { Gh, Page } from './gh';
import { type IssueWords, issueText, priorityOf, visible } from './issue-text';
import { canWrite, type Repository } from './repository';

type Actor = { login: string } | null;

interface Issue extends IssueWords {
  number: number;
  title: string;
  closed: boolean;
  lastEditedAt: string | null;
  editor: Actor;
  /** An event with no label gave the issue another title. */
  timelineItems: { nodes: { createdAt: string; actor: Actor; label?: { name: string } }[] };
}

export const MOST_ISSUES = 500;

const ISSUE = `fragment issue on Issue {
  number url title body closed lastEditedAt authorAssociation
  author { login }
  editor { login }
  labels(first: 100) { nodes { name } }
  comments(last: 100) { totalCount nodes { body isMinimized authorAssociation author { login } } }
  timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) {
    nodes {
      ... on LabeledEvent { createdAt actor { login } label { name } }
      ... on RenamedTitleEvent { createdAt actor { login } }
    }
  }
}`;

const LABELLED = `query LabelledIssues($owner: String!, $name: String!, $label: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    issues(first: 50, after: $after, states: [OPEN], labels: [$label], orderBy: { field: CREATED_AT, direction: ASC }) {
      nodes { ...issue }
      pageInfo { hasNextPage endCursor }
    }
  }
}
${ISSUE}`;

const ONE = `query OneIssue($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { ...issue } }
}
${ISSUE}`;

/** Reads the issues of one repository. It asks once about each person's access. */
export class Issues {
  private readonly gh: Gh;
  private readonly writers = new Map<string | undefined, Promise<boolean>>();
  private readonly fewAtOnce = pLimit(4);

  constructor(
    gh: Gh,
    private readonly repository: Repository,
    private readonly label?: string,
  ) {
    this.gh = gh.on(repository.host);
  }

  /** Returns the open issues that have the label, the oldest first, and says whether there are more than the limit. */
  async labelled(): Promise<{ copies: IssueCopy[]; more: boolean }> {
    const { owner, name } = this.repository;
    const pageOf = (data: { repository: { issues: Page<Issue> } }): Page<Issue> => data.repository.issues;
    const issues = await this.gh.all(LABELLED, { owner, name, label: this.label }, pageOf, MOST_ISSUES + 1);
    const copies = Promise.all(issues.slice(0, MOST_ISSUES).map((issue) => this.copyOf(issue)));
    return { copies: await copies.finally(() => this.fewAtOnce.clearQueue()), more: issues.length > MOST_ISSUES };
  }

  async numbered(number: number): Promise<IssueCopy> {
    const { owner, name } = this.repository;
    const data = await this.gh.graphql<{ repository: { issue: Issue } }>(ONE, { owner, name, number });
    return this.copyOf(data.repository.issue);
  }

  private async copyOf(issue: Issue): Promise<IssueCopy> {
    const { number, url, closed } = issue;
    const labels = issue.labels?.nodes.map(({ name }) => name) ?? [];
    const isListed = !closed && labels.some((name) => this.isOurs(name));
    return {
      ...{ number, url, closed, title: oneLine(visible(issue.title) || issue.title, 300) },
      ...{ text: issueText(issue), priority: priorityOf(labels) },
      ...(isListed && { label: this.label, awaits: await this.awaited(issue) }),
    };
  }

  private isOurs(label: string | undefined): boolean {
    return label !== undefined && label.toLowerCase() === this.label?.toLowerCase();
  }

  /**
   * A label starts paid work, and an issue template lets anyone set one. So it counts only from someone with write
   * access, and only for the words that they saw.
   */
  private async awaited({ timelineItems: { nodes }, lastEditedAt, editor }: Issue): Promise<string | undefined> {
    const labelled = nodes.findLast(({ label }) => this.isOurs(label?.name));
    if (!labelled || !(await this.writes(labelled.actor))) return 'a label from someone with write access';
    const renamed = nodes.findLast(({ label }) => !label);
    for (const edit of [renamed, lastEditedAt && { createdAt: lastEditedAt, actor: editor }]) {
      if (edit && edit.createdAt >= labelled.createdAt && !(await this.writes(edit.actor)))
        return 'a new label, since someone without write access has edited it';
    }
    return undefined;
  }

  private writes(actor: Actor): Promise<boolean> {
    const login = actor?.login;
    const known = this.writers.get(login) ?? this.fewAtOnce(() => canWrite(this.gh, this.repository, login));
    this.writers.set(login, known);
    return known;
  }
}
