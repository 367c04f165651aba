import { homedir } from 'node:os';
import { join } from 'node:path';
import { hostOf } from './hosts';
import type { SettingsFile } from './reader';
import { DEFAULT_AGENT, type Limits, type Settings, withDefaultSettings } from './settings';

interface SettingsSources {
  file: SettingsFile;
  skill?: { limits?: Partial<Limits> };
  /** These come from flags. A limit that is `undefined` was not given, and `null` lifts it. */
  limits?: Partial<Limits>;
  env: NodeJS.ProcessEnv;
}

/** Flags beat the file, the file beats the skill, and the skill beats the defaults. */
export function resolveSettings({ file, skill, limits, env }: SettingsSources): Settings {
  const settings = withDefaultSettings({ limits: skill?.limits }, file, { limits });
  const { agent, agents, sandbox, worktrees } = settings;
  const home = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  const expand = (path: string): string => (/^~($|[\\/])/.test(path) ? join(home, path.slice(1)) : path);

  const command = env.MUSTER_AGENT_COMMAND || file.agent?.command || agents[DEFAULT_AGENT]?.command;
  agent.command = expand(command || DEFAULT_AGENT);
  for (const [name, each] of Object.entries(agents)) {
    agents[name] = { ...each, command: expand(each.command), args: each.args.map(expand) };
  }
  sandbox.hosts = sandbox.hosts.flatMap((host) => hostOf(host) ?? []);
  if (worktrees.root) worktrees.root = expand(worktrees.root);
  if (!settings.check) delete settings.check;
  return settings;
}
