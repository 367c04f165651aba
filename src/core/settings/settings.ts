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
  };
  agents: Record<string, AgentDefinition>;
  permissions: 'ask' | 'trust';
  allow: string[];
  check?: string;
  worktrees: { root?: string; copy: string[]; setup?: string };
  limits: Limits;
  backlog: { taskMasterTag: string };
}
