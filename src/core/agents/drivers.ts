import type { AgentDefinition } from '../settings/settings';
import { acpDriver } from './acp/call';
import { claudeDriver } from './claude/call';
import type { AgentDriver } from './driver';

export function driverFor(protocol: AgentDefinition['protocol']): AgentDriver {
  return protocol === 'acp' ? acpDriver : claudeDriver;
}
