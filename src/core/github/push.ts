import { type Git, gitFailure } from '../git/git';
import { InputError } from '../problem';
import { type Gh, GitHubError } from './gh';
import { findRepository, type Remote, type Repository, remotesOf } from './repository';

/** A pull request into `base` comes from a branch that is pushed to `remote`, which is the repository `head`. */
export interface Route {
  base: Repository;
  remote: string;
  head: { id: string; owner: string };
}

interface Standing {
  id: string;
  isFork: boolean;
  owner: { login: string };
  /** GitHub gives none to an app, such as a workflow's token. */
  viewerPermission: string | null;
}

const STANDING = `query Standing($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { id isFork owner { login } viewerPermission }
}`;

/** Finds where a pull request into `target` would go. It writes nothing, so it fails before anything is pushed. */
export async function findRoute(gh: Gh, git: Git, target: string): Promise<Route> {
  const [remotes, named] = await Promise.all([remotesOf(git), pushRemotes(git, target)]);
  if (remotes.length === 0) {
    throw new InputError(
      'There is no remote named origin to push to. Add one with "git remote add origin URL" and land again, or land without a pull request.',
    );
  }
  const base = await findRepository(gh);
  const usual = named.flatMap((name) => remotes.find((remote) => remote.name === name) ?? []);
  for (const remote of new Set([...usual, ...remotes])) {
    const standing = await standingOf(gh, base, remote);
    if (!standing) continue;
    const { id, isFork, owner, viewerPermission } = standing;
    const mayPush = viewerPermission !== 'READ' && viewerPermission !== 'TRIAGE';
    // A remote that git would not push to by itself serves only if it is the repository, or the person's own fork.
    const isOwn = remote.pushes !== undefined && (id === base.id || (isFork && viewerPermission === 'ADMIN'));
    if (mayPush && (usual.includes(remote) || isOwn))
      return { base, remote: remote.name, head: { id, owner: owner.login } };
  }
  throw new InputError(
    `Your account cannot push to ${base.owner}/${base.name}, and no remote is a fork of yours. Make one with "gh repo fork --remote", and try again.`,
  );
}

/** Names the remotes that git would push the target to, in its own order. */
export async function pushRemotes(git: Git, target: string): Promise<string[]> {
  const keys = [`branch.${target}.pushRemote`, 'remote.pushDefault', `branch.${target}.remote`];
  const named = await Promise.all(keys.map((key) => git.find(['config', key])));
  return [...named.filter((name) => name !== undefined && name !== '.'), 'origin'] as string[];
}

/** A remote whose URL names no repository, as that of a mirror may not, is taken for the base. */
async function standingOf(gh: Gh, base: Repository, { pushes }: Remote): Promise<Standing | undefined> {
  const [owner, name] = pushes?.split('/') ?? [base.owner, base.name];
  try {
    return (await gh.on(base.host).graphql<{ repository: Standing }>(STANDING, { owner, name })).repository;
  } catch (error) {
    if (error instanceof GitHubError && error.kind === 'not-found') return undefined;
    throw error;
  }
}

/** Only this function pushes, and never by force. Returns false if the remote's branch has commits that `commit` lacks. */
export async function push(git: Git, remote: string, branch: string, commit: string): Promise<boolean> {
  const args = ['push', '--porcelain', '--no-follow-tags', '--', remote, `${commit}:refs/heads/${branch}`];
  const pushed = await git.attempt(args);
  if (pushed.exitCode === 0) return true;
  if (/^!\t.*\t\[rejected\]/m.test(pushed.stdout)) return false;
  throw gitFailure(args, pushed, `Check that you can push to ${remote}, and try again.`);
}

/** Fetches a branch from where it is pushed to, which may not be where the remote fetches from. Returns its tip. */
export async function fetchPushed(git: Git, remote: string, branch: string, into: string): Promise<string> {
  const url = await git.run(['remote', 'get-url', '--push', '--', remote]);
  const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  const args = ['fetch', ...flags, '--', url, `+refs/heads/${branch}:${into}`];
  const fetched = await git.attempt(args);
  if (fetched.exitCode !== 0) throw gitFailure(args, fetched, `Check that ${remote} has ${branch}, and try again.`);
  return git.run(['rev-parse', into]);
}
