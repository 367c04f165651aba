import type { Git } from '../git/git';
import { InputError, messageOf } from '../problem';
import type { Gh } from './gh';
import { findRoute, push } from './push';

interface NewPullRequest {
  /** The remote's `branch` gets the commit `head`. */
  branch: string;
  head: string;
  target: string;
  title: string;
  body: string;
  draft: boolean;
}

interface Looked {
  repository: {
    ref: { name: string } | null;
    pullRequests: { nodes: { url: string; headRepository: { id: string } | null }[] };
  };
}

const LOOK = `query OpenPullRequests($owner: String!, $name: String!, $target: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    ref(qualifiedName: $target) { name }
    pullRequests(headRefName: $branch, states: OPEN, first: 100) { nodes { url headRepository { id } } }
  }
}`;

const CREATE = `mutation CreatePullRequest($input: CreatePullRequestInput!) {
  createPullRequest(input: $input) { pullRequest { url } }
}`;

/** Returns the URL of the pull request. One that is open already gets the commits, and keeps its text. */
export async function openPullRequest(gh: Gh, git: Git, request: NewPullRequest): Promise<string> {
  const { branch, target, title, body, draft } = request;
  const { base, remote, head } = await findRoute(gh, git, target);
  const { host, owner, name } = base;
  const variables = { owner, name, branch, target: `refs/heads/${target}` };
  const { ref, pullRequests } = (await gh.on(host).graphql<Looked>(LOOK, variables)).repository;
  const open = pullRequests.nodes.find(({ headRepository }) => headRepository?.id === head.id);
  if (!open && !ref)
    throw new InputError(`${owner}/${name} has no branch ${target}. Push it, or land on another branch.`);
  if (!(await push(git, remote, branch, request.head))) {
    const wayOn = open ? 'Sync the run, which keeps them.' : 'Merge them into it, or delete it there, and land again.';
    throw new InputError(`${branch} has commits on ${remote} that the run lacks. ${wayOn}`);
  }
  if (open) return open.url;

  const from = head.id === base.id ? { headRefName: branch } : { headRefName: `${head.owner}:${branch}` };
  // One owner can have a repository and its fork, which only the id tells apart.
  const fork = head.id !== base.id && head.owner === owner ? { headRepositoryId: head.id } : {};
  const input = { repositoryId: base.id, baseRefName: target, ...from, ...fork, title, body, draft };
  try {
    const made = await gh.on(host).graphql<{ createPullRequest: { pullRequest: { url: string } } }>(CREATE, { input });
    return made.createPullRequest.pullRequest.url;
  } catch (error) {
    throw new InputError(`The branch was pushed, but no pull request was opened. ${messageOf(error)}`);
  }
}
