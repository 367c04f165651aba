import { describeProblem, InputError, messageOf, type Problem, type Remedy } from '../core/problem';
import { commandRemedy } from '../core/reports/advice';
import { withAdvice } from '../core/reports/run-view';
import { plain } from '../core/wording';
import { EXIT } from './exit-codes';
import { type Paint, paintFor } from './paint';

export class Terminal {
  /** With `--json`, stdout is kept for the one value. */
  readonly progress: NodeJS.WriteStream;
  readonly hasPerson = Boolean(process.stdin.isTTY && process.stderr.isTTY);
  private readonly interruption = new AbortController();
  /** Fires on Ctrl-C at a question, and on any Ctrl-C after `catchInterrupt`. */
  readonly interrupted = this.interruption.signal;

  constructor(readonly json: boolean) {
    this.progress = json ? process.stderr : process.stdout;
  }

  /** Prints the command's result. `lines` must pass any text that is not Muster's own through `plain`. */
  result(value: unknown, lines: (paint: Paint) => string[]): void {
    if (this.json) process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
    else this.say(lines);
  }

  say(lines: (paint: Paint) => string[]): void {
    const text = lines(paintFor(this.progress)).join('\n');
    if (text) this.progress.write(`${text}\n`);
  }

  notify(message: string, remedy?: Remedy): void {
    const text = withAdvice(message, remedy && commandRemedy(remedy));
    process.stderr.write(`${paintFor(process.stderr)('yellow', plain(text))}\n`);
  }

  /** With `--json` the problems are part of the value instead. */
  listProblems(problems: Problem[]): void {
    if (!this.json) for (const problem of problems) this.notify(describeProblem(problem));
  }

  /** From here on the first Ctrl-C fires `interrupted`, and only a second ends this process. */
  catchInterrupt(): void {
    process.on('SIGINT', () => this.interrupt());
  }

  interrupt(): void {
    if (this.interrupted.aborted) process.exit(EXIT.stopped);
    this.interruption.abort();
  }
}

/** Resolves once the text is written, so that a slow reader holds up the writer and nothing piles up in memory. */
export function write(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((resolve) => stream.write(text, () => resolve()));
}

export function errorText(error: unknown): string {
  return withAdvice(messageOf(error), error instanceof InputError ? error.remedy && commandRemedy(error.remedy) : '');
}
