import { knownName } from '../documents/spelling';
import { type AgentDefinition, DEFAULT_AGENT } from './settings';

/** All that Muster knows of an agent that works by its name alone. */
export interface Recipe extends Omit<AgentDefinition, 'protocol'> {
  title: string;
  /** This npm package installs `command`. */
  package: string;
  /** Says how to sign in, after "To sign in, ". */
  signIn: string;
  /** It needs these hosts in the sandbox, besides those of the common providers of models. */
  hosts: string[];
  reportsCost: boolean;
  /** It gets each of these variables unless the person has set it. */
  defaults?: Record<string, string>;
  /** It would start a sandbox of its own, which does not work inside Muster's. */
  ownSandbox?: boolean;
  /** This is added to the first prompt, where the agent's tools differ from what that prompt says. */
  note?: string;
}

/** The `args` and `env` make each agent ask before it edits or runs a command, whatever mode its own settings choose. */
export const RECIPES = {
  codex: {
    title: 'Codex',
    package: '@agentclientprotocol/codex-acp',
    command: 'codex-acp',
    args: [],
    // In each other mode it edits without asking.
    env: { INITIAL_AGENT_MODE: 'read-only' },
    // A login shell can replace the person's PATH, and would then not find the programs that the checks run.
    defaults: { CODEX_CONFIG: '{"allow_login_shell":false}' },
    signIn: 'run "codex-acp cli login", or for a key "printenv OPENAI_API_KEY | codex-acp cli login --with-api-key"',
    hosts: [],
    reportsCost: false,
    ownSandbox: true,
    note:
      'Ask for escalated permissions with every shell command, from its first try, even one that only reads: your own ' +
      'sandbox may not start here, and Muster answers each request by the rules above. If your role has no shell, ' +
      'you can still read and search your working folder with cat, sed -n, ls, find and rg. If your role edits ' +
      'files, do that only with apply_patch.',
  },
  gemini: {
    title: 'Gemini CLI',
    package: '@google/gemini-cli',
    command: 'gemini',
    args: ['--acp', '--approval-mode', 'default'],
    // Each worktree is a new folder, whose GEMINI.md it would not read otherwise.
    env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    signIn: 'run "gemini" and choose a method, or set GEMINI_API_KEY',
    hosts: ['aiplatform.googleapis.com'],
    reportsCost: false,
  },
  copilot: {
    title: 'GitHub Copilot CLI',
    package: '@github/copilot',
    command: 'copilot',
    // Its built-in MCP server would act on GitHub as the person.
    args: ['--acp', '--disable-builtin-mcps'],
    env: { COPILOT_ALLOW_ALL: 'false' },
    signIn: 'run "copilot login", or set COPILOT_GITHUB_TOKEN',
    hosts: ['api.github.com'],
    reportsCost: false,
  },
  qwen: {
    title: 'Qwen Code',
    package: '@qwen-code/qwen-code',
    command: 'qwen',
    args: ['--acp', '--approval-mode', 'default'],
    env: {},
    signIn: 'run "qwen" and enter /auth, or set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL',
    hosts: ['*.dashscope.aliyuncs.com', 'coding-intl.dashscope.aliyuncs.com', 'dashscope-us.aliyuncs.com'],
    reportsCost: false,
  },
  opencode: {
    title: 'opencode',
    package: 'opencode-ai',
    command: 'opencode',
    args: ['acp'],
    env: { OPENCODE_PERMISSION: '{"edit":"ask","bash":"ask"}' },
    signIn: 'run "opencode auth login"',
    hosts: [],
    reportsCost: true,
  },
} satisfies Record<string, Recipe>;

export const RECIPE_NAMES = Object.keys(RECIPES) as (keyof typeof RECIPES)[];

export function recipeNamed(name: string | undefined): Recipe | undefined {
  return RECIPE_NAMES.map((known) => known === name && RECIPES[known]).find((recipe) => recipe !== false);
}

/** Lists each name that a role can be given to. `own` are the agents in the settings. */
export function agentNames(own: Record<string, AgentDefinition>): string[] {
  const names = [...new Set([DEFAULT_AGENT, ...Object.keys(own)])];
  return [...names, ...RECIPE_NAMES.filter((name) => knownName(names, name) === undefined)];
}

export function agentMeant(own: Record<string, AgentDefinition>, written: string): string | undefined {
  return knownName(agentNames(own), written);
}

export function definitionFrom({ command, args, env }: Recipe): AgentDefinition {
  return { protocol: 'acp', command, args: [...args], env: { ...env } };
}

export function installCommand(recipe: Recipe): string {
  return `npm install -g ${recipe.package}`;
}

const KNOWN_PROGRAMS = new RegExp(`\\b(${RECIPE_NAMES.join('|')}|claude|goose|cursor|kimi)\\b`);

/** Tells which program a definition starts, whatever its name in the settings, and also through `npx` or `node`. */
export function programName({ command, args }: Pick<AgentDefinition, 'command' | 'args'>): string {
  const program = command.replace(/^.*[\\/]/, '').replace(/\.\w+$/, '');
  return KNOWN_PROGRAMS.exec([program, ...args].join(' '))?.[1] ?? program;
}

/** Returns the recipe that a definition follows in full, as it does if the agent was only named. */
export function recipeFollowed(definition: AgentDefinition): Recipe | undefined {
  const recipe = recipeOf(definition);
  const follows =
    recipe?.args.every((arg) => definition.args.includes(arg)) &&
    Object.entries(recipe.env).every(([name, value]) => definition.env[name] === value);
  return follows ? recipe : undefined;
}

/** Returns the recipe of the program that a definition starts. The definition may be a person's own. */
export function recipeOf(definition: AgentDefinition): Recipe | undefined {
  return definition.protocol === 'acp' ? recipeNamed(programName(definition)) : undefined;
}
