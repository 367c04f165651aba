import { messageOf } from '../problem';
import { BoundedOutput } from '../processes/bounded-output';
import { type Child, type Exit, startChild, within } from '../processes/child';
import { refusedHostsIn } from '../sandbox/policy';
import type { Activity, AgentHost, AgentRequest, Decision, Failure, ToolUse } from './driver';
import { type Json, parseObject } from './json';
import { LINE_LIMIT_BYTES, LineSplitter } from './lines';
import { NOTE, RawStream } from './raw-stream';
import { TimeLimits } from './time-limits';

/** An interrupted turn has this long to end and report what it spent. */
export const INTERRUPT_MS = 2000;
/** A process has this long to exit once its input is closed. */
const EXIT_GRACE_MS = 2000;
const BAD_LINES_SHOWN = 5;
/** Each field of an activity is cut to this length. The raw stream has the rest. */
const LONGEST_SHOWN = 20_000;

/** A driver receives its process's events through this. If a method throws, the call fails. */
export interface Listener {
  message(message: Json): void;
  /** A fragment is part of a message that will also arrive whole. It only shows that the agent is alive. */
  isFragment?(message: Json): boolean;
  toolOpen(): boolean;
  /** Reports that the call cannot go on. */
  failed(failure: Failure): void;
}

/** Runs an agent that prints JSON lines. It keeps the raw stream, applies the time limits and redacts secrets. */
export class AgentProcess {
  readonly child: Child;
  private readonly raw: RawStream;
  private readonly limits: TimeLimits;
  private readonly errorOutput = new BoundedOutput();
  private readonly over = new AbortController();
  private readonly flushes: (() => void)[] = [];
  private badLines = 0;
  private listening = true;

  /** Throws if the process could not be started. */
  constructor(
    request: AgentRequest,
    private readonly host: AgentHost,
    own: { args: string[]; env: NodeJS.ProcessEnv; through?: string[] },
    private readonly listener: Listener,
  ) {
    const { program, cwd, mark } = request;
    this.raw = new RawStream(request.rawFile);
    try {
      // The first line end closes any line that a crash left unfinished.
      this.raw.append(`\n${JSON.stringify({ type: NOTE, note: 'call', schema: request.schema !== undefined })}\n`);
      const env = { ...request.env, ...program.env, ...own.env };
      const [command = '', ...args] = [...(own.through ?? []), program.command, ...program.args, ...own.args];
      this.child = startChild({ command, args, cwd, env, mark }, 'pipe');
    } catch (error) {
      this.raw.close();
      throw error;
    }
    this.limits = new TimeLimits(request, listener.toolOpen, (message) =>
      listener.failed({ kind: 'timeout', message }),
    );
    // A process that stops reading says why on stderr as it exits, and that is the better message to show.
    this.child.process.stdin?.on('error', () => {});
    this.read('stdout', (lines) => this.onOutput(lines));
    this.read('stderr', (lines) => this.onErrorOutput(lines));
  }

  send(message: object): void {
    const input = this.child.process.stdin;
    if (input?.writable) input.write(`${JSON.stringify(message)}\n`);
  }

  /** Adds a line of Muster's own to the raw stream, and returns it. */
  note(note: string, fields: object = {}): Json {
    const line = { type: NOTE, note, ...fields };
    this.raw.append(`${this.host.redact(JSON.stringify(line))}\n`);
    return line;
  }

  show(activity: Activity): void {
    const fields = Object.entries(activity).flatMap(([key, value]) => {
      if (value === undefined) return [];
      return [[key, typeof value === 'string' && key !== 'kind' ? clip(this.host.redact(value)) : value]];
    });
    this.host.activity(Object.fromEntries(fields) as Activity);
  }

  /** Asks a person, with the time limits paused. Returns undefined if the question is withdrawn or the call ends. */
  ask(use: ToolUse, withdrawn: AbortSignal): Promise<Decision | undefined> {
    if (withdrawn.aborted || this.over.signal.aborted) return Promise.resolve(undefined);
    const question = new AbortController();
    const withdraw = (): void => question.abort();
    const answered = new AbortController();
    for (const signal of [withdrawn, this.over.signal]) {
      signal.addEventListener('abort', withdraw, { signal: answered.signal });
    }
    const dropped = new Promise<undefined>((resolve) =>
      question.signal.addEventListener('abort', () => resolve(undefined)),
    );
    return this.limits
      .pausedFor(() => Promise.race([dropped, this.host.ask(use, question.signal)]))
      .finally(() => answered.abort());
  }

  /** Runs part of the call. An error, such as a full disk, fails the call and never the runner. */
  attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.listener.failed({ kind: 'error', message: messageOf(error) });
    }
  }

  /** Stops the time limits and withdraws open questions. */
  stopWaiting(): void {
    this.limits.stop();
    this.over.abort();
  }

  /** Closes the process's input, waits briefly if `waitForExit` is set, then ends it and all that it started. */
  async close(waitForExit: boolean): Promise<Exit | undefined> {
    this.stopWaiting();
    this.child.process.stdin?.end();
    const exited = await within(waitForExit ? EXIT_GRACE_MS : 0, this.child.exited);
    // What the process prints while it is being ended is saved, but not acted on.
    if (!exited) this.listening = false;
    try {
      await this.child.end();
      for (const flush of this.flushes) flush();
      const text = `${this.badLines} lines of output could not be read in all.`;
      if (this.badLines > BAD_LINES_SHOWN) this.attempt(() => this.show({ kind: 'notice', text }));
    } finally {
      this.raw.close();
    }
    return exited ? this.child.exited : undefined;
  }

  /** Returns the hosts that the sandbox did not let the agent reach. */
  get refusedHosts(): string[] {
    return refusedHostsIn(this.errorOutput.text());
  }

  /** Explains why there is no result, and quotes the program's error output if it has any. */
  describeExit(exit: Exit | undefined): string {
    if (exit?.error) return exit.error;
    const how =
      exit?.code == null ? `was ended${exit?.signal ? ` by ${exit.signal}` : ''}` : `exited with code ${exit.code}`;
    const said = this.errorOutput.text().trim();
    return `The agent ${how} before it finished${said ? `: ${said}` : '.'}`;
  }

  private read(name: 'stdout' | 'stderr', take: (lines: string[]) => void): void {
    const splitter = new LineSplitter(() => this.onBadLine(`it is longer than ${LINE_LIMIT_BYTES / 2 ** 20} MB`));
    const pass = (lines: string[]): void => {
      if (lines.length > 0) take(lines);
    };
    this.child.process[name]?.on('data', (chunk: Buffer) => {
      this.limits.resetIdle();
      this.attempt(() => pass(splitter.push(chunk)));
    });
    const flush = (): void => this.attempt(() => pass(splitter.flush()));
    this.child.process[name]?.on('end', flush);
    this.flushes.push(flush);
  }

  /** Only whole lines are redacted and no fragment is saved, since a part may end in the middle of a secret. */
  private onOutput(all: string[]): void {
    const lines = all
      .map((line) => ({ line, message: parseObject(line) }))
      .filter(({ message }) => !(message && this.listener.isFragment?.(message)));
    if (lines.length === 0) return;
    try {
      this.raw.append(this.host.redact(lines.map(({ line }) => line).join('\n')));
      this.raw.append('\n');
    } finally {
      // On a full disk, a result that has been paid for still counts.
      this.passOn(lines);
    }
  }

  private passOn(lines: { line: string; message: Json | undefined }[]): void {
    for (const { line, message } of lines) {
      if (!this.listening) return;
      if (message && message.type !== NOTE) this.listener.message(message);
      else if (line.trim()) {
        const text = this.host.redact(line).slice(0, 200);
        this.errorOutput.add(Buffer.from(`${text}\n`));
        this.onBadLine(text);
      }
    }
  }

  private onErrorOutput(lines: string[]): void {
    const text = this.host.redact(lines.join('\n'));
    this.errorOutput.add(Buffer.from(`${text}\n`));
    this.note('stderr', { text });
  }

  private onBadLine(detail: string): void {
    if (++this.badLines <= BAD_LINES_SHOWN) this.show({ kind: 'notice', text: `Skipped a line of output: ${detail}` });
  }
}

function clip(text: string): string {
  if (text.length <= LONGEST_SHOWN) return text;
  // The text is copied because a slice would keep the long string in memory.
  return `${Buffer.from(text.slice(0, LONGEST_SHOWN))} [… ${text.length - LONGEST_SHOWN} more characters]`;
}
