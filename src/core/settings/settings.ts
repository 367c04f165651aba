import type { Role } from '../roles';

/** A program that can take a role. */
export interface AgentDefinition {
  protocol: 'claude' | 'acp';
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** One of several attempts is written by this agent and model. What is not named is the writer's usual one. */
export interface Entrant {
  agent?: string;
  model?: string;
}

/** This is the name of Claude Code, whose program is `agent.command`. */
export const DEFAULT_AGENT = 'claude';

/**
 * Every setting has its default here, and takes its type from it. To add one, add a line here and a line in schema.ts,
 * which describes and checks it. The two are apart so that `muster status` can read a journal without loading zod.
 * A run from an earlier release gets a new setting's default, so choose the value that keeps the old behaviour.
 */
export const DEFAULT_SETTINGS = {
  agent: {
    default: DEFAULT_AGENT,
    command: DEFAULT_AGENT,
    models: {} as Partial<Record<Role | 'escalation', string>>,
    roles: {} as Partial<Record<Role, string>>,
    web: [] as Role[],
    mcp: [] as Role[],
  },
  agents: {} as Record<string, AgentDefinition>,
  permissions: 'sandbox' as 'sandbox' | 'ask' | 'trust',
  // A path here may begin with `~`, or be relative to the project.
  sandbox: {
    hosts: [] as string[],
    writable: [] as string[],
    hidden: [] as string[],
    outside: [] as string[],
    sockets: false,
  },
  allow: [] as string[],
  proof: true,
  workers: false,
  attempts: 1 as number | Entrant[],
  worktrees: { copy: [], keepGb: 5 } as { root?: string; copy: string[]; setup?: string; keepGb: number },
  limits: {
    maxParallel: 5,
    maxAgents: 10,
    maxChecks: null as number | null,
    agentMinutes: 60,
    idleMinutes: 10,
    checkMinutes: 30,
    runMinutes: null as number | null,
    budgetUsd: null as number | null,
    waitOutUsageLimit: true,
    // This is longer than the five hours in which a subscription's usage is counted.
    waitMinutes: 360,
    answerMinutes: 30,
  },
  /** A run fills in the rest when it starts, from the other tools' own settings. */
  backlog: {} as { taskMasterTag?: string; backlogMdFolder?: string; github?: { label?: string } },
};

/** The settings with every default filled in. A run stores them in its journal, so they are plain JSON. */
export type Settings = typeof DEFAULT_SETTINGS & { check?: string; branchPrefix?: string };
export type Limits = Settings['limits'];

/** Any of the settings, and any of the keys in each group. */
type SomeSettings = { [Key in keyof Settings]?: Partial<Settings[Key]> };

/** Lays each source over the defaults, key by key. A later source wins, but not with a value that is undefined. */
export function withDefaultSettings(...sources: SomeSettings[]): Settings {
  return sources.reduce(overlay, structuredClone<unknown>(DEFAULT_SETTINGS)) as Settings;
}

function overlay(below: unknown, above: unknown): unknown {
  if (!isGroup(below) || !isGroup(above)) return above;
  const given = Object.entries(above).filter(([, value]) => value !== undefined);
  return { ...below, ...Object.fromEntries(given.map(([key, value]) => [key, overlay(below[key], value)])) };
}

function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What must be added to the sandbox's settings for a command to pass in it. */
export type SandboxMend = Partial<Omit<Settings['sandbox'], 'hidden'>>;

export function withMend<T extends SandboxMend>(settings: T, mend: SandboxMend): T & Required<SandboxMend> {
  const both = (key: 'hosts' | 'writable' | 'outside'): string[] => [
    ...new Set([...(settings[key] ?? []), ...(mend[key] ?? [])]),
  ];
  const sockets = settings.sockets === true || mend.sockets === true;
  return { ...settings, hosts: both('hosts'), writable: both('writable'), outside: both('outside'), sockets };
}

/** Returns the additions as a person would write them in the settings file. */
export function mendText(mend: SandboxMend): string {
  const given = Object.entries(mend).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
  return given.map(([key, value]) => `sandbox.${key}: ${JSON.stringify(value)}`).join(' and ');
}
