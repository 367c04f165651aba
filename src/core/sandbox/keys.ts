import { join } from 'node:path';
import { smallText } from '../files';
import { findSecrets } from '../find-secrets';
import { homeOf } from './packages';

// The sandbox hides the keys listed here. `.npmrc` and the like stay readable, since a private registry needs them.

const IN_HOME = [
  ...['.ssh', '.gnupg', '.aws', '.azure', '.kube', '.config/gcloud', '.docker/config.json', '.vault-token', '.netrc'],
  ...['.git-credentials', '.config/git/credentials', '.config/gh', '.config/glab-cli', '.config/op', '.password-store'],
  ...['.pypirc', '.cargo/credentials', '.cargo/credentials.toml', '.gem/credentials', '.terraform.d'],
  ...['.local/share/keyrings', 'Library/Keychains', '.mozilla', '.config/google-chrome', '.config/chromium'],
  ...['Library/Application Support/Google/Chrome', 'Library/Application Support/Firefox'],
  ...['.claude.json', '.codex/auth.json', '.gemini', '.qwen', '.copilot', '.local/share/opencode/auth.json'],
  ...['.bash_history', '.zsh_history', '.config/fish'],
];
/** One of these is hidden only if it holds a key, because a shell complains about a file that it cannot read. */
const START_UP_FILES = ['.bashrc', '.bash_profile', '.profile', '.zshrc', '.zshenv', '.zprofile'];
const IN_CLAUDE_CONFIG = ['.credentials.json', '.claude.json', 'settings.json', 'backups'];

/** These variables hold the keys that pay for an agent's model. */
const KEY_VARIABLES = [
  ...['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_CUSTOM_HEADERS', 'ANTHROPIC_FOUNDRY_API_KEY'],
  ...['ANTHROPIC_AWS_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN', 'CLAUDE_CODE_MESSAGING_TOKEN', 'AWS_BEARER_TOKEN_BEDROCK'],
  ...['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN', 'OPENAI_API_KEY', 'CODEX_API_KEY'],
  ...['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'OPENROUTER_API_KEY', 'DASHSCOPE_API_KEY', 'COPILOT_GITHUB_TOKEN'],
  ...['COPILOT_PROVIDER_API_KEY', 'COPILOT_PROVIDER_BEARER_TOKEN', 'BAILIAN_CODING_PLAN_API_KEY', 'OPENCODE_API_KEY'],
];

export function claudeConfigDir(env: NodeJS.ProcessEnv): string {
  return env.CLAUDE_CONFIG_DIR || join(homeOf(env), '.claude');
}

export function keyFiles(env: NodeJS.ProcessEnv): string[] {
  return [
    ...IN_HOME.map((path) => join(homeOf(env), path)),
    ...START_UP_FILES.map((name) => join(homeOf(env), name)).filter(
      (file) => findSecrets({}, [smallText(file)]).length > 0,
    ),
    ...IN_CLAUDE_CONFIG.map((name) => join(claudeConfigDir(env), name)),
    ...[env.GOOGLE_APPLICATION_CREDENTIALS, env.AWS_SHARED_CREDENTIALS_FILE].flatMap((path) => path || []),
  ];
}

/** `ownVariables` are what the settings give the agents. Any of those that holds one of `secrets` is a key too. */
export function keyVariables(ownVariables: Record<string, string>[], secrets: string[]): string[] {
  const own = ownVariables
    .flatMap(Object.entries)
    .filter(([, value]) => secrets.some((secret) => value.includes(secret)));
  return [...new Set([...KEY_VARIABLES, ...own.map(([name]) => name)])];
}
