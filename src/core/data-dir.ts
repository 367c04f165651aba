import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Returns Muster's per-user folder. It is not a temp or cache folder, because worktrees hold unlanded work. */
export function dataDir(env: NodeJS.ProcessEnv = process.env): string {
  if (env.MUSTER_HOME) return resolve(env.MUSTER_HOME);
  if (process.platform === 'win32') return join(env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'muster');
  return join(env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'muster');
}
