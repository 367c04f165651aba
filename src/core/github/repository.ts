import type { Git } from '../git/git';
import { type Gh, GitHubError } from './gh';

export interface Repository {
  /** GitHub's own id. */
  id: string;
  host: string;
  owner: string;
  name: string;
}

/** Returns the repository that gh itself would use here: the one of `gh repo set-default`, `upstream` or `origin`. */
export async function findRepository(gh: Gh): Promise<Repository> {
  const { id, url } = JSON.parse(await gh.run(['repo', 'view', '--json=id,url'])) as { id: string; url: string };
  const { host, pathname } = new URL(url);
  const [, owner = '', name = ''] = pathname.split('/');
  return { id, host, owner, name };
}

export interface Remote {
  name: string;
  /** It fetches from this repository, as `owner/name` in lower case. */
  fetches?: string;
  pushes?: string;
}

/** The host is left out, since an alias in the SSH configuration may stand for it. */
export async function remotesOf(git: Git): Promise<Remote[]> {
  const remotes = new Map<string, Remote>();
  for (const [, name = '', url = '', use] of (await git.run(['remote', '-v'])).matchAll(
    /^(.+)\t(.+) \((fetch|push)\)/gm,
  )) {
    const path = /^(?:\w+:\/\/[^/]+\/|[^/]+:\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url)?.[1]?.toLowerCase();
    remotes.set(name, { name, ...remotes.get(name), [use === 'push' ? 'pushes' : 'fetches']: path });
  }
  return [...remotes.values()];
}

/** Says whether a person has write access. GitHub tells that only to those who have it, so to others nobody has. */
export async function canWrite(
  gh: Gh,
  { host, owner, name }: Omit<Repository, 'id'>,
  login: string | undefined,
): Promise<boolean> {
  if (!login) return false;
  if (login.toLowerCase() === owner.toLowerCase()) return true;
  try {
    const reply = await gh.on(host).api(`repos/${owner}/${name}/collaborators/${encodeURIComponent(login)}/permission`);
    return ['admin', 'write'].includes((JSON.parse(reply) as { permission: string }).permission);
  } catch (error) {
    if (error instanceof GitHubError && (error.kind === 'not-found' || error.kind === 'refused')) return false;
    throw error;
  }
}
