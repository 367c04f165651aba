import { expect } from 'vitest';
import { TRUSTING } from '../formations/formation';
import { makeProject } from '../support/project';
import { DONE, findingsIn, GOOD_ROLES, writing } from '../support/roles';
import { withGitHub } from './pulls';

/** Writes a file for each finding that it is given. */
export const fixer = async (call) => {
  for (const id of findingsIn(call.prompt)) await call.write(`${id}.txt`, 'fixed\n');
  return DONE;
};

/** A project on GitHub whose unit run writes `new.txt`. */
export async function project({ roles = {}, config = TRUSTING, files = {} } = {}) {
  const agent = { ...GOOD_ROLES, agent: writing({ 'new.txt': 'new\n' }, 'I added new.txt.'), fixer, ...roles };
  const p = await makeProject({ files, config, agent });
  return { ...p, ...(await withGitHub(p)) };
}

/** The same project, once the run has opened its pull request. */
export async function opened(options?: Parameters<typeof project>[0]) {
  const p = await project(options);
  expect(await p.muster('run', '--task', 'Add it', '--pr')).toMatchObject({ code: 0 });
  return { ...p, pull: p.pulls[0] };
}
