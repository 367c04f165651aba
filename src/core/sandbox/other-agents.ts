import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import { smallText } from '../files';
import { programName, recipeOf } from '../settings/recipes';
import type { AgentDefinition } from '../settings/settings';
import { homeOf, hostsIn, makeIfPossible } from './packages';
import type { Policy } from './policy';

const MODEL_HOSTS = [
  ...['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com', 'api.openai.com', 'auth.openai.com'],
  ...['chatgpt.com', 'generativelanguage.googleapis.com', 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'],
  ...['*.githubcopilot.com', 'openrouter.ai', 'opencode.ai', 'models.dev', 'dashscope.aliyuncs.com', 'portal.qwen.ai'],
  ...['dashscope-intl.aliyuncs.com', 'chat.qwen.ai', 'api.deepseek.com', 'api.mistral.ai', 'api.groq.com', 'api.x.ai'],
];
const SETTINGS = ['settings.json', 'config.toml', 'config.json', 'config.yaml', '.env'];
/** These hold or name programs, or say what needs no permission. Copilot unpacks itself into `pkg`. */
const PROGRAMS = ['bin', 'pkg', 'hooks', 'hooks.json', 'mcp-config.json', 'policies', 'rules'];
const ENDPOINT_VARIABLE = /_(BASE_URL|API_BASE|ENDPOINT)$/;

/**
 * An ACP agent has no sandbox of its own to switch on, so its whole process is confined. It then needs its model's host
 * and its own folders, which by convention carry its name. Its settings stay read-only, since they can name programs.
 */
export function forOtherAgent(policy: Policy, agent: AgentDefinition, inherited: NodeJS.ProcessEnv): Policy {
  const env = { ...inherited, ...agent.env };
  const home = homeOf(env);
  const name = programName(agent);
  const prefix = name.toUpperCase();
  const dotFolder = env[`${prefix}_HOME`] || join(env[`${prefix}_CLI_HOME`] || home, `.${name}`);
  const config = join(env.XDG_CONFIG_HOME || join(home, '.config'), name);
  const state = [
    join(env.XDG_DATA_HOME || join(home, '.local', 'share'), name),
    join(env.XDG_STATE_HOME || join(home, '.local', 'state'), name),
    join(env.XDG_CACHE_HOME || join(home, '.cache'), name),
  ];
  for (const dir of [...state, config]) makeIfPossible(dir);
  const own = [...state, join(home, 'Library', 'Caches', name), dotFolder, `${dotFolder}.json`].filter(existsSync);
  const settings = [...SETTINGS, `${name}.json`, `${name}.jsonc`]
    .flatMap((file) => [join(dotFolder, file), join(config, file)])
    .filter(existsSync);
  const endpoints = Object.entries(env).flatMap(([variable, value]) =>
    ENDPOINT_VARIABLE.test(variable) ? [value] : [],
  );
  const programs = own.flatMap((dir) => PROGRAMS.map((file) => join(dir, file))).filter(existsSync);
  const configured = [...endpoints, ...Object.values(agent.env), ...agent.args, ...settings.map(smallText)];
  const hosts = [...MODEL_HOSTS, ...(recipeOf(agent)?.hosts ?? []), ...hostsIn(configured.join('\n'))];
  return {
    ...policy,
    writable: [...policy.writable, ...own],
    readOnly: [...policy.readOnly, ...settings, ...programs],
    hidden: policy.hidden.filter((path) => !own.some((dir) => `${path}${sep}`.startsWith(`${dir}${sep}`))),
    hosts: [...new Set([...policy.hosts, ...hosts])],
    unset: [],
  };
}
