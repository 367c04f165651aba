import type { Git } from './git';
import { isBranchOfRun } from './refs';

const TRUNKS = ['refs/remotes/origin/HEAD', 'refs/heads/main', 'refs/heads/master'];
const REMOTE_TRUNKS = ['refs/remotes/origin/main', 'refs/remotes/origin/master'];

const MOST_BRANCHES = 200;

/** Lists the local and remote branches that are not Muster's own, starting with the one that was committed to last. */
export async function recentBranches(git: Git): Promise<string[]> {
  const format = '--format=%(if)%(symref)%(then)%(else)%(refname:strip=2)%(end)';
  const names = await git.run(['for-each-ref', '--sort=-committerdate', format, 'refs/heads', 'refs/remotes']);
  return names
    .split('\n')
    .filter((name) => name && !isBranchOfRun(name))
    .slice(0, MOST_BRANCHES);
}

/**
 * Returns the commit at which `head` left the project's main branch. Of the local branch and the remote one, either may
 * be behind, so the nearer commit counts. The ref `except` is taken for the main branch only if there is no other.
 */
export async function forkPoint(git: Git, head: string, except?: string): Promise<string | undefined> {
  const refs = await git.run([
    'for-each-ref',
    '--format=%(objectname) %(refname) %(symref)',
    ...TRUNKS,
    ...REMOTE_TRUNKS,
  ]);
  const known = refs.split('\n').map((line) => line.split(' '));
  const tips = known.flatMap(([commit, name, target]) =>
    commit && ![name, target || name].includes(except) ? commit : [],
  );
  if (tips.length > 0) return git.find(['merge-base', head, ...tips]);
  return except && TRUNKS.includes(except) ? head : undefined;
}
