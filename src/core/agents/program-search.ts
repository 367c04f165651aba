import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, resolve } from 'node:path';
import { InputError } from '../problem';
import { pathVariable, userEnvironment } from '../processes/environment';
import { executable, foldersOnPath, onPath } from '../processes/path-search';
import { DEFAULT_AGENT, type Settings } from '../settings/settings';
import { claudeInExtension } from './claude/editor-extension';

export interface Location {
  file: string;
  /** Is set when the program needs a longer PATH. A script that npm installed must find the `node` beside it. */
  path?: string;
}

/**
 * Returns the one environment of a run's agents, commands and hooks. Its PATH gains the folder of each agent that is
 * named by a full path, since a version manager keeps `node` and `npm` there too.
 */
export function runEnvironment(given: NodeJS.ProcessEnv, { agent, agents }: Settings): NodeJS.ProcessEnv {
  const env = userEnvironment(given);
  const name = pathVariable(env);
  const listed = env[name]?.split(delimiter) ?? [];
  const beside = [agent, ...Object.values(agents)]
    .flatMap(({ command }) => (isAbsolute(command) ? dirname(command) : []))
    .filter((folder) => !listed.includes(folder));
  return beside.length > 0 ? { ...env, [name]: [...listed, ...new Set(beside)].join(delimiter) } : env;
}

/**
 * Finds a command by its path, or by its name on PATH, or Claude Code in its editor extension. No other folder is
 * searched: when VS Code is started from the desktop, it takes PATH from the person's login shell itself.
 */
export async function locate(command: string, cwd: string, env: NodeJS.ProcessEnv, advice: string): Promise<Location> {
  const folders = foldersOnPath(env);
  if (/[\\/]/.test(command)) {
    const expanded = command.replace(/^~(?=[\\/])/, () => env.HOME ?? env.USERPROFILE ?? homedir());
    const named = resolve(cwd, expanded);
    const file = executable(named);
    if (!file) throw new InputError(`The agent command ${named} does not exist, or is not executable. ${advice}`);
    return { file, path: folders.includes(dirname(file)) ? undefined : [...folders, dirname(file)].join(delimiter) };
  }
  const file = onPath(command, env) ?? (command === DEFAULT_AGENT ? claudeInExtension(env) : undefined);
  if (file) return { file };
  const tried = folders.join(', ');
  throw new InputError(`The agent command "${command}" was not found on PATH. ${advice}\nLooked in:\n  ${tried}`);
}
