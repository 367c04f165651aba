import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { TRUSTING } from '../formations/formation';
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
  before(p);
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

/** A remote on disk, and a `gh` that writes down what it is given. */
export const withRemote = (p) => {
  execFileSync('git', ['init', '--quiet', '--bare', join(p.dir, 'remote')], { env: p.env });
  p.git('remote', 'add', 'origin', join(p.dir, 'remote'));
  p.write(
    {
      '../bin/gh':
        '#!/bin/sh\nprintf "%s\\n" "$@" > "$HOME/gh"; cat >> "$HOME/gh"; echo https://example.invalid/pull/7\n',
    },
    0o755,
  );
  p.env.PATH = `${join(p.dir, 'bin')}:${p.env.PATH}`;
};
