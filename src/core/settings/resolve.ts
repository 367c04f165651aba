import { homedir } from 'node:os';
import { join } from 'node:path';
import { hostOf } from './hosts';
import type { SettingsFile } from './reader';
import { DEFAULT_AGENT, DEFAULT_SANDBOX, DEFAULT_WAIT_MINUTES, type Limits, type Settings } from './settings';

const DEFAULT_LIMITS: Limits = {
  maxParallel: 5,
  maxAgents: 10,
  maxChecks: 2,
  agentMinutes: 60,
  idleMinutes: 10,
  checkMinutes: 30,
  runMinutes: null,
  budgetUsd: null,
  waitOutUsageLimit: true,
  waitMinutes: DEFAULT_WAIT_MINUTES,
};

export interface SettingsSources {
  file: SettingsFile;
  skill?: { limits?: Partial<Limits> };
  /** From flags. A limit that is `undefined` was not given; `null` lifts it. */
  limits?: Partial<Limits>;
  env: NodeJS.ProcessEnv;
}

/** Flags beat the file, the file beats the skill, and the skill beats the defaults. */
export function resolveSettings({ file, skill, limits = {}, env }: SettingsSources): Settings {
  const home = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  const expand = (path: string): string => (/^~($|[\\/])/.test(path) ? join(home, path.slice(1)) : path);
  const { agent = {}, agents = {}, worktrees = {} } = file;
  const given = Object.entries(limits).filter(([, value]) => value !== undefined);
  return {
    agent: {
      command: expand(env.MUSTER_AGENT_COMMAND || agent.command || agents[DEFAULT_AGENT]?.command || DEFAULT_AGENT),
      models: agent.models ?? {},
      roles: agent.roles ?? {},
      web: agent.web ?? [],
      mcp: agent.mcp ?? [],
    },
    agents: Object.fromEntries(
      Object.entries(agents).map(([name, each]) => [
        name,
        { ...each, command: expand(each.command), args: each.args.map(expand) },
      ]),
    ),
    permissions: file.permissions ?? 'sandbox',
    sandbox: {
      ...DEFAULT_SANDBOX,
      ...file.sandbox,
      hosts: (file.sandbox?.hosts ?? []).flatMap((host) => hostOf(host) ?? []),
    },
    allow: file.allow ?? [],
    ...(file.check && { check: file.check }),
    worktrees: { ...worktrees, ...(worktrees.root && { root: expand(worktrees.root) }), copy: worktrees.copy ?? [] },
    limits: { ...DEFAULT_LIMITS, ...skill?.limits, ...file.limits, ...Object.fromEntries(given) },
    backlog: { taskMasterTag: file.backlog?.taskMasterTag ?? 'master' },
  };
}
