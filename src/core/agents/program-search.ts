import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import which from 'which';
import { InputError } from '../problem';
import { pathVariable } from '../processes/environment';

export interface Location {
  file: string;
  /** Is set when the program needs a longer PATH. A script that npm installed must find the `node` beside it. */
  path?: string;
}

/**
 * Finds a command by its path, or by its name on PATH. No other folder is searched: when VS Code is started from the
 * desktop, it takes PATH from the person's login shell itself.
 */
export async function locate(command: string, cwd: string, env: NodeJS.ProcessEnv, advice: string): Promise<Location> {
  // A relative folder would let a repository supply the agent.
  const folders = (env[pathVariable(env)] ?? '').split(delimiter).filter(isAbsolute);
  if (/[\\/]/.test(command)) {
    const expanded = command.replace(/^~(?=[\\/])/, () => env.HOME ?? env.USERPROFILE ?? homedir());
    const named = resolve(cwd, expanded);
    const file = executable(named);
    if (!file) throw new InputError(`The agent command ${named} does not exist, or is not executable. ${advice}`);
    return { file, path: folders.includes(dirname(file)) ? undefined : [...folders, dirname(file)].join(delimiter) };
  }
  // Given a bare name, `which` would also look in the current folder on Windows.
  const file = folders.map((folder) => executable(join(folder, command))).find(Boolean);
  if (file) return { file };
  const tried = folders.join(', ');
  throw new InputError(`The agent command "${command}" was not found on PATH. ${advice}\nLooked in:\n  ${tried}`);
}

function executable(file: string): string | undefined {
  return which.sync(file, { nothrow: true }) ?? undefined;
}
