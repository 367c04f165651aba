import type { Settings } from '../settings/settings';

// A stranger's code runs only in the sandbox. The runner refuses to go on without one, and copies no private file in.

export const NO_SANDBOX = 'This code is a stranger’s, so it runs only in a sandbox.';

/** Takes away each way past the sandbox that the person has opened for their own code. */
export function confined(settings: Settings): Settings {
  const hidden = [...settings.sandbox.hidden, '.env', ...settings.worktrees.copy];
  const sandbox = { ...settings.sandbox, hidden, outside: [], writable: [], sockets: false };
  // An MCP server is not confined, and may be a script of the repository. A worker may have no sandbox.
  return {
    ...settings,
    workers: false,
    permissions: 'sandbox',
    sandbox,
    agent: { ...settings.agent, mcp: [], web: [] },
  };
}
