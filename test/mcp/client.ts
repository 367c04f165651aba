import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import { CLI } from '../support/project';

/** The SDK's own client, on the built `muster mcp`. */
export async function connect(
  { root, env }: { root: string; env: Record<string, string> },
  [command, ...args] = [process.execPath, CLI, 'mcp'],
) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, cwd: root, env }));
  onTestFinished(() => client.close());
  const call = async (name: string, input: Record<string, unknown> = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const { text } = content[0];
    return { text, error: isError ? text : undefined, json: text.startsWith('{') ? JSON.parse(text) : undefined };
  };
  /** Waits, as an agent would, until the run has ended or asks something. */
  const settled = async (run: string) => {
    for (;;) {
      const { json } = await call('run_status', { run, wait_seconds: 30 });
      if (json.forUser || !['running', 'waiting'].includes(json.status)) return json;
    }
  };
  return { client, call, settled };
}
