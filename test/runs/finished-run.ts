import { TRUSTING } from '../formations/formation';
import { withGitHub } from '../github/pulls';
import { makeProject } from '../support/project';
import { GOOD_ROLES } from '../support/roles';

export const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n';

/** A finished unit run that has changed the first line of `lines.txt` and added `new.txt`. */
export async function finished({ roles = {}, config = TRUSTING, before = (_) => {}, flags = [] } = {}) {
  const agent = async (call) => {
    await call.write('lines.txt', (await call.read('lines.txt')).replace('one', 'ONE'));
    await call.write('new.txt', 'new\n');
    return 'Done.';
  };
  const p = await makeProject({ files: { 'lines.txt': LINES }, config, agent: { ...GOOD_ROLES, agent, ...roles } });
  await before(p);
  const run = await p.muster('run', '--task', 'Shout the first line', '--json', ...flags);
  const checkout = () => [
    p.git('rev-parse', 'HEAD'),
    p.git('status', '--porcelain'),
    p.git('diff'),
    p.git('diff', '--cached'),
    p.git('stash', 'list'),
  ];
  return { ...p, run, id: run.json?.id, branch: run.json?.branch, checkout };
}

/** Puts the project on a stand-in for GitHub. */
export const withRemote = async (p) => Object.assign(p, await withGitHub(p));
