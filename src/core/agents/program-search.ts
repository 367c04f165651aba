import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import which from 'which';
import { InputError } from '../problem';
import { pathVariable } from '../processes/environment';
import { runProgram } from '../processes/shell-command';

const LOGIN_SHELL_MS = 10_000;

/** Below the home folder. A `*` is any folder, the highest version first. */
const HOME_FOLDERS = [
  '.local/bin',
  '.claude/local',
  '.npm-global/bin',
  '.volta/bin',
  '.bun/bin',
  '.opencode/bin',
  '.asdf/shims',
  '.nodenv/shims',
  '.local/share/mise/shims',
  '.local/share/pnpm',
  'Library/pnpm',
  'n/bin',
  '.nvm/versions/node/*/bin',
  '.fnm/node-versions/*/installation/bin',
  '.local/share/fnm/node-versions/*/installation/bin',
  'Library/Application Support/fnm/node-versions/*/installation/bin',
  'AppData/Roaming/npm',
  'scoop/shims',
];
const SYSTEM_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', '/home/linuxbrew/.linuxbrew/bin'];

export interface Location {
  file: string;
  /** The PATH under which it starts, where that is not the given one. A script needs it to find its `node`. */
  path?: string;
}

/** Finds a command as the person's own shell would, even when the editor was started with a bare PATH. */
export async function locate(command: string, cwd: string, env: NodeJS.ProcessEnv, advice: string): Promise<Location> {
  const home = env.HOME ?? env.USERPROFILE ?? homedir();
  const path = foldersOf(env[pathVariable(env)]);
  if (/[\\/]/.test(command)) {
    const named = resolve(
      cwd,
      command.replace(/^~(?=[\\/])/, () => home),
    );
    const file = executable(named);
    if (!file) throw new InputError(`The agent command ${named} does not exist, or is not executable. ${advice}`);
    return { file, path: path.includes(dirname(file)) ? undefined : [...path, dirname(file)].join(delimiter) };
  }
  const search = (folders: string[]): string | undefined =>
    folders.map((folder) => executable(join(folder, command))).find(Boolean);

  const onPath = search(path);
  if (onPath) return { file: onPath };
  const login = await loginPath(home, env);
  const usual = [...HOME_FOLDERS.flatMap((pattern) => expand(home, pattern)), ...SYSTEM_FOLDERS];
  const file = search(login) ?? search(usual);
  if (file) {
    const first = login.includes(dirname(file)) ? login : [dirname(file), ...login];
    return { file, path: [...new Set([...first, ...path])].join(delimiter) };
  }
  const tried = [...new Set([...path, ...login, ...usual])].join(', ');
  throw new InputError(`The agent command "${command}" was not found. ${advice}\nLooked in:\n  ${tried}`);
}

function executable(file: string): string | undefined {
  return which.sync(file, { nothrow: true }) ?? undefined;
}

/** A relative folder is left out: it would let a repository supply the agent. */
function foldersOf(path = ''): string[] {
  return path.split(delimiter).filter(isAbsolute);
}

async function loginPath(home: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  if (process.platform === 'win32' || !env.SHELL) return [];
  // Interactive too, since version managers add themselves in .bashrc and .zshrc.
  const args = ['-i', '-l', '-c', 'echo; echo muster-path; /usr/bin/printenv PATH'];
  const { output } = await runProgram({
    command: env.SHELL,
    args,
    cwd: home,
    env,
    mark: 'probe',
    timeoutMs: LOGIN_SHELL_MS,
  });
  return foldersOf(/^muster-path\n(.*)/m.exec(output)?.[1]);
}

function expand(home: string, pattern: string): string[] {
  const [before = '', after] = pattern.split('*');
  if (after === undefined) return [join(home, before)];
  try {
    return readdirSync(join(home, before))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((version) => join(home, before, version, after));
  } catch {
    return [];
  }
}
