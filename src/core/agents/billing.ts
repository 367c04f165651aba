export interface BillingRoute {
  route: 'api-key' | 'subscription' | 'cloud';
  /** Names the variable that decides the route, and never shows its value. */
  description: string;
}

const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: 'Amazon Bedrock',
  CLAUDE_CODE_USE_MANTLE: 'Amazon Bedrock',
  CLAUDE_CODE_USE_ANTHROPIC_AWS: 'AWS',
  CLAUDE_CODE_USE_VERTEX: 'Google Vertex AI',
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: 'Google Cloud',
  CLAUDE_CODE_USE_FOUNDRY: 'Microsoft Foundry',
};

/** Headless Claude Code uses either one in place of a subscription, without asking. */
const KEYS = ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY'];

/** Tells who pays for Claude Code in this environment. It does not see a key in Claude Code's own settings. */
export function billingRoute(env: NodeJS.ProcessEnv): BillingRoute {
  const cloud = Object.entries(CLOUDS).find(([name]) => /^(1|true|yes|on)$/i.test(env[name]?.trim() ?? ''));
  if (cloud) return { route: 'cloud', description: `Billed by ${cloud[1]}, since ${cloud[0]} is set.` };
  const key = KEYS.find((name) => env[name]?.trim());
  if (key) return { route: 'api-key', description: `Billed per token to the key in ${key}, not to a subscription.` };
  return { route: 'subscription', description: 'Uses the account that Claude Code is signed in to.' };
}

export function withoutApiKey(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !KEYS.includes(name.toUpperCase())));
}
