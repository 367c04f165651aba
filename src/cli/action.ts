import type { Command } from 'commander';
import { Cancelled } from '../core/control/host';
import { InputError } from '../core/problem';
import { plain } from '../core/wording';
import { EXIT } from './exit-codes';
import { paintFor } from './paint';
import { errorText, Terminal } from './terminal';

/** An action returns the exit code, or throws before it has printed its result. */
export type Action<Args extends unknown[] = never, Flags = never> = (
  terminal: Terminal,
  args: Args,
  flags: Flags,
) => Promise<number> | number;

/** Runs an action with commander's parsed arguments, and turns an error into a message and an exit code. */
export async function perform(action: Action, command: Command): Promise<void> {
  const flags = command.optsWithGlobals();
  const terminal = new Terminal(flags.json === true);
  try {
    process.exitCode = await action(terminal, command.processedArgs as never, flags as never);
  } catch (error) {
    const message = errorText(error);
    const label = error instanceof Cancelled ? '' : `${paintFor(process.stderr)('red', 'error:')} `;
    process.stderr.write(`${label}${plain(message)}\n`);
    terminal.result({ error: message, problems: error instanceof InputError ? error.problems : [] }, () => []);
    if (terminal.interrupted.aborted) process.exitCode = EXIT.stopped;
    else process.exitCode = error instanceof InputError || error instanceof Cancelled ? EXIT.badInput : EXIT.failed;
  }
}
