import type { Git } from './git';

const TRUNKS = ['refs/remotes/origin/HEAD', 'refs/heads/main', 'refs/heads/master'];
const REMOTE_TRUNKS = ['refs/remotes/origin/main', 'refs/remotes/origin/master'];

/**
 * Returns the commit at which `head` left the project's main branch. Of the local branch and the remote one, either may
 * be behind, so the nearer commit counts. The ref `except` is not taken for the main branch.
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
  return tips.length > 0 ? git.find(['merge-base', head, ...tips]) : undefined;
}
