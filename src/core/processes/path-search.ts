import { delimiter, isAbsolute, join } from 'node:path';
import which from 'which';
import { pathVariable } from './environment';

/** Leaves out relative folders, which would let a repository supply a program. */
export function foldersOnPath(env: NodeJS.ProcessEnv): string[] {
  return (env[pathVariable(env)] ?? '')
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter(isAbsolute);
}

/** Given a bare name, `which` and Node would both look in the current folder first on Windows. */
export function onPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  for (const folder of foldersOnPath(env)) {
    const file = executable(join(folder, name));
    if (file) return file;
  }
  return undefined;
}

let git: { path?: string; file: string } | undefined;

/** On Windows, a `git.exe` in the repository would otherwise be started in git's place. */
export function gitProgram(env: NodeJS.ProcessEnv): string {
  if (process.platform !== 'win32') return 'git';
  const path = env[pathVariable(env)];
  if (!git || git.path !== path) git = { path, file: onPath('git.exe', env) ?? 'git' };
  return git.file;
}

export function executable(file: string): string | undefined {
  return which.sync(file, { nothrow: true }) ?? undefined;
}
