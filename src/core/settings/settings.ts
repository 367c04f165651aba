import type { Role } from '../roles';

export interface Limits {
  maxParallel: number;
  maxAgents: number;
  maxChecks: number;
  agentMinutes: number;
  idleMinutes: number;
  checkMinutes: number;
  runMinutes: number | null;
  budgetUsd: number | null;
  waitOutUsageLimit: boolean;
  waitMinutes: number;
}

/** What the sandbox allows besides its defaults. A path may begin with `~`, or be relative to the project. */
export interface SandboxSettings {
  hosts: string[];
  writable: string[];
  hidden: string[];
  outside: string[];
  sockets: boolean;
}

/** What must be added to the sandbox for a command to pass in it. */
export type SandboxMend = Partial<Omit<SandboxSettings, 'hidden'>>;

export const DEFAULT_SANDBOX: SandboxSettings = { hosts: [], writable: [], hidden: [], outside: [], sockets: false };
/** Longer than the five hours in which a subscription's usage is counted. */
export const DEFAULT_WAIT_MINUTES = 360;

export function withMend<T extends SandboxMend>(settings: T, mend: SandboxMend): T & Required<SandboxMend> {
  const both = (key: 'hosts' | 'writable' | 'outside'): string[] => [
    ...new Set([...(settings[key] ?? []), ...(mend[key] ?? [])]),
  ];
  const sockets = settings.sockets === true || mend.sockets === true;
  return { ...settings, hosts: both('hosts'), writable: both('writable'), outside: both('outside'), sockets };
}

/** A mend as it would stand in the settings file. */
export function mendText(mend: SandboxMend): string {
  const given = Object.entries(mend).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
  return given.map(([key, value]) => `sandbox.${key}: ${JSON.stringify(value)}`).join(' and ');
}

/** A program that can take a role. */
export interface AgentDefinition {
  protocol: 'claude' | 'acp';
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** The name under which `agent.command` takes every role that is not given to another agent. */
export const DEFAULT_AGENT = 'claude';

/** The settings with every default filled in, as a run freezes them. Plain JSON. */
export interface Settings {
  agent: {
    command: string;
    models: Partial<Record<Role | 'escalation', string>>;
    /** Which of `agents` takes a role. */
    roles: Partial<Record<Role, string>>;
    /** The roles that get web tools, and those that get the person's MCP servers. */
    web: Role[];
    mcp: Role[];
  };
  agents: Record<string, AgentDefinition>;
  permissions: 'sandbox' | 'ask' | 'trust';
  sandbox: SandboxSettings;
  allow: string[];
  check?: string;
  worktrees: { root?: string; copy: string[]; setup?: string };
  limits: Limits;
  backlog: { taskMasterTag: string };
}

/** Settings that an earlier release froze lack the keys that have been added since. */
export function completed(frozen: Settings): Settings {
  const { agent, limits, sandbox } = frozen;
  return {
    ...frozen,
    agent: { ...agent, web: agent?.web ?? [], mcp: agent?.mcp ?? [] },
    sandbox: { ...DEFAULT_SANDBOX, ...sandbox },
    limits: { ...limits, waitMinutes: limits.waitMinutes ?? DEFAULT_WAIT_MINUTES },
  };
}
