import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where Muster keeps what belongs to the user and to no repository. It lasts, since worktrees hold unlanded work. */
export function dataDir(env: NodeJS.ProcessEnv = process.env): string {
  if (env.MUSTER_HOME) return resolve(env.MUSTER_HOME);
  if (process.platform === 'win32') return join(env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'muster');
  return join(env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'muster');
}
