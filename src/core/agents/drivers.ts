import { InputError } from '../problem';
import type { AgentDefinition } from '../settings/settings';
import { claudeDriver } from './claude/call';
import type { AgentDriver } from './driver';

export function driverFor(protocol: AgentDefinition['protocol']): AgentDriver {
  if (protocol !== 'claude') throw new InputError(`There is no driver for the protocol ${protocol}.`);
  return claudeDriver;
}
