import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { plant } from '../sandbox/support';
import type { Step } from '../support/mock-api';
import { opencode, REAL_OPENCODE } from '../support/real-opencode';

const installed = (name: string) =>
  fileURLToPath(new URL(`../tools/agents/node_modules/.bin/${name}`, import.meta.url));
const KEY = 'dummy-key-for-the-mock';

/** How a person would have set an agent up, but for a mock, with its own reporting and fetching off and few retries. */
export interface RealAgent {
  program: string;
  /** A model that it offers, and is not its default. With a provider of one's own, some offer no other. */
  model?: string;
  /** Files in the home folder. */
  files(url: string, signedIn: boolean): Record<string, string | object>;
  env(url: string): Record<string, string>;
  /** These are set only when it is signed in. */
  signIn(url: string): Record<string, string>;
  write(path: string, content: string): Step;
  bash(command: string): Step;
}

export const REAL_AGENTS = {
  codex: {
    program: installed('codex-acp'),
    model: 'gpt-5.5',
    files: (url, signedIn) => ({
      ...(signedIn && { '.codex/auth.json': { OPENAI_API_KEY: KEY } }),
      '.codex/config.toml': [
        `openai_base_url = "${url}/v1"`,
        `chatgpt_base_url = "${url}"`,
        'check_for_update_on_startup = false',
        'analytics.enabled = false',
        'feedback.enabled = false',
        'features = { plugins = false, apps = false, enable_request_compression = false }',
      ].join('\n'),
    }),
    env: () => ({}),
    signIn: () => ({}),
    write: (path, content) => ({
      tool: 'apply_patch',
      input: { patch: `*** Begin Patch\n*** Add File: ${path}\n+${content.trimEnd()}\n*** End Patch\n` },
    }),
    bash: (cmd) => ({
      tool: 'exec_command',
      input: { cmd, sandbox_permissions: 'require_escalated', justification: 'It writes' },
    }),
  },
  gemini: {
    program: installed('gemini'),
    model: 'gemini-2.5-pro',
    files: () => ({
      '.gemini/settings.json': {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 2 },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: 'gemini-api-key' } },
      },
    }),
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url }),
    signIn: () => ({ GEMINI_API_KEY: KEY }),
    write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
    bash: (command) => ({ tool: 'run_shell_command', input: { command, description: 'A command' } }),
  },
  copilot: {
    program: installed('copilot'),
    files: () => ({}),
    env: () => ({ COPILOT_AUTO_UPDATE: 'false' }),
    signIn: (url) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: 'gpt-4.1',
    }),
    write: (path, file_text) => ({ tool: 'create', input: { path, file_text } }),
    bash: (command) => ({ tool: 'bash', input: { command, description: 'A command' } }),
  },
  qwen: {
    program: installed('qwen'),
    files: () => ({
      '.qwen/settings.json': {
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        model: { generationConfig: { maxRetries: 1, retryInitialDelayMs: 500 } },
      },
    }),
    env: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: 'qwen3-coder-plus' }),
    signIn: () => ({ OPENAI_API_KEY: KEY }),
    write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
    bash: (command) => ({ tool: 'run_shell_command', input: { command, is_background: false } }),
  },
  opencode: {
    program: REAL_OPENCODE,
    model: 'large',
    files: (url) => ({
      '.config/opencode/opencode.json': {
        $schema: 'https://opencode.ai/config.json',
        enabled_providers: ['mock'],
        model: 'mock/small',
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: '{env:MOCK_API_KEY}' },
            models: { small: {}, large: {} },
          },
        },
        share: 'disabled',
      },
    }),
    env: () => ({
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      npm_config_offline: 'true',
    }),
    signIn: () => ({ MOCK_API_KEY: KEY }),
    write: opencode.write,
    bash: opencode.bash,
  },
} satisfies Record<string, RealAgent>;

export type AgentName = keyof typeof REAL_AGENTS;
export const NAMES = Object.keys(REAL_AGENTS) as AgentName[];

/** Sets an agent up in an empty home folder, and returns a whole environment in which it is the only one on PATH. */
export function install(name: AgentName, home: string, url: string, signedIn = true): Record<string, string> {
  const agent: RealAgent = REAL_AGENTS[name];
  const files = Object.entries(agent.files(url, signedIn));
  plant(home, Object.fromEntries(files.map(([at, is]) => [at, typeof is === 'string' ? is : JSON.stringify(is)])));
  const bin = join(home, 'bin');
  mkdirSync(bin);
  symlinkSync(agent.program, join(bin, agent.program.replace(/.*\//, '')));
  symlinkSync(process.execPath, join(bin, 'node'));
  return {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: home,
    ...{ HTTPS_PROXY: url, NO_PROXY: '127.0.0.1,localhost' },
    ...agent.env(url),
    ...(signedIn && agent.signIn(url)),
  };
}
