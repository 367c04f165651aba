import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Limits } from '../core/settings/settings';

/** This repeats the settings' limit, as their schema is slow to load. A timer cannot be set much further ahead. */
const MAX_MINUTES = 20_160;

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

function amount(text: string): number {
  if (!/^\d{0,9}\.?\d{1,9}$/.test(text) || Number(text) === 0) {
    throw new InvalidArgumentError('It must be a number above 0, such as 5 or 0.5.');
  }
  return Number(text);
}

function minutes(text: string): number {
  if (amount(text) > MAX_MINUTES)
    throw new InvalidArgumentError(`It can be at most ${MAX_MINUTES}, which is two weeks.`);
  return amount(text);
}

/** Commander has no null, so "none" stays a word until `limitsIn`. */
function orNone(parse: (text: string) => number): (text: string) => number | 'none' {
  return (text) => (text === 'none' ? text : parse(text));
}

const LIMIT_FLAGS: [flag: string, description: string, parse: (text: string) => number | 'none'][] = [
  ['--max-parallel <n>', 'agents at once in this run', wholeNumber],
  ['--max-agents <n>', 'agents at once across all runs in the repository', wholeNumber],
  ['--max-checks <n>', 'verify and check commands at once', wholeNumber],
  ['--budget-usd <x>', 'pause once this much is spent, or "none"', orNone(amount)],
  ['--run-minutes <x>', 'pause after this long, or "none"', orNone(minutes)],
  ['--agent-minutes <x>', 'time for one agent call', minutes],
  ['--idle-minutes <x>', 'silence after which an agent is ended', minutes],
  ['--check-minutes <x>', 'time for one verify, check or set-up command', minutes],
];

export function addLimitFlags(command: Command): Command {
  for (const [flag, description, parse] of LIMIT_FLAGS) {
    command.addOption(new Option(flag, description).argParser(parse).helpGroup('Limits:'));
  }
  return command;
}

/** Returns only the limits that were given, so that the others keep the values of the settings. */
export function limitsIn(flags: Record<string, unknown>): Partial<Limits> {
  const names = LIMIT_FLAGS.map(([flag]) => new Option(flag).attributeName()).filter((name) => name in flags);
  return Object.fromEntries(names.map((name) => [name, flags[name] === 'none' ? null : flags[name]]));
}
