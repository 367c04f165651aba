import type { Command } from 'commander';
import { perform } from './action';
import { serve } from './mcp/server';

// This is the entry of dist/cli-mcp.js, the only bundle that holds the MCP SDK.

export function performServing(command: Command): Promise<void> {
  return perform(serve, command);
}
