import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import which from 'which';

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'muster-tests');
const prefixOf = (name, version) => join(cache, `${name}-${version}`);

/** Where `installFromConda` puts a program. */
export function condaProgram(name, version) {
  return join(prefixOf(name, version), 'bin', name);
}

/** Installs conda-forge's build of a program, where that is possible. */
export function installFromConda(name, version) {
  if (process.platform === 'win32' || !which.sync('micromamba', { nothrow: true })) return;
  const args = ['create', '-y', '-q', '-p', prefixOf(name, version), '-c', 'conda-forge', `${name}=${version}`];
  spawnSync('micromamba', args, { stdio: 'inherit' });
}
