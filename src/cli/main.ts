import { CommanderError } from 'commander';
import { plain } from '../core/wording';
import { EXIT } from './exit-codes';
import { defineProgram } from './program';

const ABOUT_MUSTER = ['-h', '--help', '-V', '--version'];

/** Flags alone mean `run`. No arguments at all mean help, since a run costs money. */
function withCommand(args: string[]): string[] {
  if (args.length === 0) return ['--help'];
  const first = args.find((arg) => arg !== '--json') ?? '--json';
  return first.startsWith('-') && !ABOUT_MUSTER.includes(first) ? ['run', ...args] : args;
}

async function main(args: string[]): Promise<void> {
  let help = '';
  const program = defineProgram({
    writeOut: (text) => {
      help += text;
    },
    outputError: (text, write) => write(plain(text)),
  });
  try {
    await program.parseAsync(withCommand(args), { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    const message = error.code === 'commander.help' ? 'A command is missing.' : error.message.replace(/^error: /, '');
    const value = error.exitCode === 0 ? { text: help.trimEnd() } : { error: message, problems: [] };
    process.stdout.write(args.includes('--json') ? `${JSON.stringify(value, null, 2)}\n` : help);
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  }
}

// With no one left to read, there is nothing more to do here. A run has a process of its own, and goes on.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => process.exit(EXIT.outputClosed));

void main(process.argv.slice(2));
