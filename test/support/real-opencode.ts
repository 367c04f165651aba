import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { AgentDefinition } from '../../src/core/settings/settings';
import { type MockApi, type Model, type Step, startMockApi } from './mock-api';

export const REAL_OPENCODE = fileURLToPath(new URL('../tools/node_modules/.bin/opencode', import.meta.url));

export interface RealOpencode extends MockApi {
  /** Plain JSON, which can go under `agents` in the settings. Its `env` gives opencode a home of its own. */
  definition: AgentDefinition;
}

/** The real opencode as an ACP agent, with a mock API behind it and all its own fetching switched off. */
export async function startRealOpencode(
  model: Model,
  permission = { edit: 'ask', bash: 'ask' },
): Promise<RealOpencode> {
  // A request with no tools asks for the conversation's title.
  const api = await startMockApi((request) => (request.tools?.length ? model(request) : { text: 'A title' }));
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'muster-opencode-')));
  const config = {
    enabled_providers: ['anthropic'],
    provider: { anthropic: { options: { baseURL: `${api.url}/v1`, apiKey: 'dummy-key-for-the-mock' } } },
    share: 'disabled',
    snapshot: false,
    permission,
  };
  const env = {
    HOME: home,
    TMPDIR: home,
    ...Object.fromEntries(['CONFIG', 'DATA', 'CACHE', 'STATE'].map((kind) => [`XDG_${kind}_HOME`, join(home, kind)])),
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    npm_config_offline: 'true',
  };
  return {
    ...api,
    definition: { protocol: 'acp', command: REAL_OPENCODE, args: ['acp'], env },
    async close() {
      await api.close();
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Steps in opencode's own tools, for `routes` and `steps`. Its structured reply is a message of JSON. */
export const opencode = {
  read: (filePath: string): Step => ({ tool: 'read', input: { filePath } }),
  write: (filePath: string, content: string): Step => ({ tool: 'write', input: { filePath, content } }),
  bash: (command: string): Step => ({ tool: 'bash', input: { command, description: 'A command' } }),
  reply: (value: object): Step => ({ text: JSON.stringify(value) }),
};
