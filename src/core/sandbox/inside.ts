import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { smallText } from '../files';
import { privateGitDir } from '../project';
import { localPorts } from '../settings/hosts';
import { type Policy, SCRIPTS } from './policy';

export function inWorktree(policy: Policy, worktree: string): Policy {
  return { ...policy, worktree, readOnly: [...policy.readOnly, ...gitLinksIn(worktree)] };
}

/** A `.git` file names a git folder, whose configuration could make Muster's own git start any program. */
function gitLinksIn(dir: string): string[] {
  if (!existsSync(join(dir, '.git'))) return [];
  const submodules = [...smallText(join(dir, '.gitmodules')).matchAll(/^\s*path\s*=\s*(.*\S)/gm)]
    .map(([, path = '']) => join(dir, path))
    .filter((path) => path.length > dir.length + 1);
  return [join(dir, '.git'), ...submodules.flatMap(gitLinksIn)];
}

/** Returns the variables that the scripts in `tools` need inside the sandbox. `temp` must be writable there. */
export function insideVariables(
  policy: Policy,
  tools: string,
  env: NodeJS.ProcessEnv,
  temp: string,
): NodeJS.ProcessEnv {
  return {
    PATH: [join(tools, SCRIPTS.bin), env.PATH].join(delimiter),
    // A first shell whose input is a socket takes itself for a remote login, and reads .bashrc, which may be hidden.
    SHLVL: '2',
    MUSTER_TEMP: temp,
    MUSTER_WORKTREE: policy.worktree,
    MUSTER_GIT_DIR: policy.worktree && privateGitDir(policy.worktree),
    MUSTER_PORTS: localPorts(policy.hosts).join(' '),
  };
}
