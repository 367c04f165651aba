import * as z from 'zod';
import { flag, type Group, group, list, named, pathList, quote, shapeOf, word } from '../documents/fields';
import { ROLES } from '../roles';
import { MAX_ATTEMPTS } from './attempts';
import { hostOf } from './hosts';
import { agentNames } from './recipes';
import { DEFAULT_SETTINGS, type Limits, type Settings } from './settings';

/** This is two weeks. A timer cannot be set much further ahead. */
export const MAX_MINUTES = 20_160;
const MAX_AT_ONCE = 1000;
const BRANCH_PREFIX = /^(?!.*(\.\.|\.lock\/|\/[./]))\w[\w./#+-]{0,99}$/;
const AGENTS = `${agentNames({}).join(', ')} or one under "agents"`;

/** A group of settings. It must have a field for each default, and it adds each single default to its description. */
function withDefaults<Defaults extends object, Shape extends z.ZodRawShape>(
  defaults: Defaults,
  description: string,
  shape: Shape & Record<keyof Defaults, z.ZodType>,
): Group<Shape> {
  const described = Object.entries(defaults).flatMap(([key, value]) => {
    const field = shape[key as keyof Defaults];
    return value instanceof Object ? [] : [[key, field.describe(`${field.description} Default: ${value}.`)]];
  });
  return group(description, { ...shape, ...Object.fromEntries(described) } as Shape);
}

const count = (description: string): z.ZodNumber => z.number().int().min(1).max(MAX_AT_ONCE).describe(description);
const minutes = (): z.ZodNumber => z.number().positive().max(MAX_MINUTES);

export function limitsSchema(): z.ZodType<Partial<Limits>> {
  const description = 'Limits on agents, time and spend. Flags beat the settings, and the settings beat the skill.';
  return withDefaults(DEFAULT_SETTINGS.limits, description, {
    maxParallel: count('Agents at once in one run.'),
    maxAgents: count('Agents at once across all runs in the repository.'),
    maxChecks: count('')
      .nullable()
      .describe(
        'Verify and check commands at once, or null for two checks, and two verify commands for each parallel agent.',
      ),
    agentMinutes: minutes().describe('Minutes for one agent call.'),
    idleMinutes: minutes().describe('Minutes that an agent may be silent with no tool call open.'),
    checkMinutes: minutes().describe('Minutes for a verify, check or set-up command.'),
    runMinutes: minutes().nullable().describe('Minutes after which the run pauses, or null for no limit.'),
    budgetUsd: z.number().positive().nullable().describe('Dollars after which the run pauses, or null for no limit.'),
    waitOutUsageLimit: flag('Whether to wait until a usage limit ends and then go on.'),
    waitMinutes: minutes().describe('Minutes to wait out an outage, or a limit with no known end, before pausing.'),
    answerMinutes: minutes().describe(
      "Minutes to wait for your answer to an agent's question before going on without.",
    ),
  });
}

function sandboxSchema(): z.ZodType<Partial<Settings['sandbox']>> {
  const checked = (problemWith: (text: string) => string | false): z.ZodString =>
    z.string().superRefine((text, context) => {
      const problem = problemWith(text);
      if (problem) context.addIssue({ code: 'custom', message: `is ${quote(text)}, which ${problem}` });
    });
  const host = checked(
    (text) => !hostOf(text) && 'is no host. Write it like example.com, *.example.com or, with its port, localhost:5432',
  );
  const path = checked(
    (text) => (text.trim() === '' || /[*?[\]]/.test(text)) && 'is no plain path. Name a file or a folder',
  );
  const description = 'What the sandbox allows, besides the worktree, temp files, package caches and registries.';
  return withDefaults(DEFAULT_SETTINGS.sandbox, description, {
    hosts: list(
      'Hosts that commands can reach. localhost:PORT is a service on this machine, such as a database.',
      host,
    ),
    writable: list('Folders that commands can write.', path),
    hidden: list('Files and folders that agents and commands cannot read, besides the usual places of keys.', path),
    outside: list('Commands and git hooks that run unconfined. A * stands for any arguments, or none.', z.string()),
    sockets: flag('Whether commands can use Unix sockets, which also opens those of Docker and ssh-agent.'),
  });
}

function attemptsSchema(): z.ZodType<Settings['attempts']> {
  const entrant = group(
    'One attempt.',
    { agent: word(`The agent that writes it: ${AGENTS}.`), model: word('Its model.') },
    'agent',
  );
  const error = `must be a whole number from 1 to ${MAX_ATTEMPTS}, or a list of 2 to ${MAX_ATTEMPTS} entries such as { agent: claude, model: opus }`;
  return z
    .union(
      [z.number().int().min(1).max(MAX_ATTEMPTS), list('One entry for each attempt.', entrant, MAX_ATTEMPTS).min(2)],
      {
        error,
      },
    )
    .describe('How often a task or a unit is written, of which the best is kept. A list names an agent for each.');
}

// The return type is left to inference: it is the definition of `SettingsFields`.
export function settingsSchema() {
  return withDefaults(DEFAULT_SETTINGS, "Muster's settings for this project.", {
    agent: withDefaults(DEFAULT_SETTINGS.agent, 'The default agent, and which agent and model take each role.', {
      default: word(`The agent that takes every role not given to another: ${AGENTS}.`),
      command: word('Claude Code: a path, or a name on PATH. MUSTER_AGENT_COMMAND overrides it.'),
      models: group('Models by role.', {
        ...shapeOf(ROLES, (role) => word(`The model of the role "${role}".`)),
        escalation: word('The model for retries, and for fix rounds 4 and 5.'),
      }),
      roles: group(
        `Which agent takes a role: ${AGENTS}.`,
        shapeOf(ROLES, (role) => word(`The agent that takes the role "${role}".`)),
      ),
      web: list('The roles that may search the web and fetch pages.', z.enum(ROLES)),
      mcp: list('The roles that get your MCP servers, which run outside the sandbox.', z.enum(ROLES)),
    }),
    agents: named(
      'Other agents, by a name of your choice. An entry with no command adds to the built-in agent of its name.',
      group('A program that can take a role.', {
        protocol: z.enum(['acp', 'claude']).describe('acp, the Agent Client Protocol (the default), or claude.'),
        command: z
          .union([z.string(), list('The program, then its arguments.', z.string())])
          .describe('The program: a path, or a name on PATH. A list is the program, then its arguments.'),
        args: list('Arguments for the program. They pass through no shell.', z.string()),
        env: named('Environment variables for the program.', z.string()),
      }),
    ),
    permissions: z
      .enum(['sandbox', 'ask', 'trust'])
      .describe('How shell commands run: unasked in a sandbox, after asking you, or unasked and unconfined.'),
    sandbox: sandboxSchema(),
    allow: list(
      'Shell commands that never ask under "permissions: ask". A * stands for any arguments, or none.',
      z.string(),
      2000,
    ),
    check: word("The project's own test command. Muster runs it on the base and on each merged result."),
    branchPrefix: z
      .string()
      .superRefine((text, context) => {
        if (BRANCH_PREFIX.test(text)) return;
        const message = `is ${quote(text)}, which cannot begin a branch's name. Write it like feature/ or feature/PROJ-1-`;
        context.addIssue({ code: 'custom', message });
      })
      .describe("How the names of Muster's branches begin, for hooks that demand a pattern. Default: muster/."),
    proof: flag('Whether Muster also runs the tests without the change, to show that they fail there.'),
    workers: flag('Whether agents and tests run on the workers at MUSTER_QUEUE, and not on this machine.'),
    attempts: attemptsSchema(),
    worktrees: withDefaults(DEFAULT_SETTINGS.worktrees, 'Where worktrees go, and how they are made ready.', {
      root: word("The folder for worktrees. Default: in Muster's per-user data folder."),
      copy: pathList('Ignored files to copy into each worktree, such as .env.'),
      setup: word(
        'The command that makes a worktree ready, such as "npm ci". It runs again when a manifest or a lockfile changes.',
      ),
      keepGb: z.number().min(0).describe('Gigabytes of set-up worktrees to keep for later runs. With 0, none is kept.'),
    }),
    limits: limitsSchema(),
    backlog: group('The backlog.', {
      taskMasterTag: word("The tag to read in Task Master's tasks.json. Default: its current tag."),
      github: group("GitHub's issues, read through your gh.", {
        label: word('The open issues with this label are in the backlog.').min(1),
      }),
    }),
  });
}

export type SettingsFields = z.infer<ReturnType<typeof settingsSchema>>;
