import type { createLogUpdate } from 'log-update';
import type { RunState } from '../core/journal/state';
import type { Worker } from '../core/reports/run-view';
import { liveBlock } from './live-block';
import { agentPainter, type LogLines, type PaintAgent, paintLines } from './log-lines';
import { type Paint, paintFor } from './paint';
import { write } from './terminal';

/** A terminal cannot draw a flood, and a person could not read it. A file or a pipe gets every line. */
const TERMINAL_BACKLOG_BYTES = 512 * 1024;

type Block = ReturnType<typeof createLogUpdate>;

/** Prints a run's log lines as they come. In a terminal it also draws the live block under them. */
export class Progress {
  private readonly stream: NodeJS.WriteStream;
  private readonly lines: LogLines;
  private readonly paint: Paint;
  private readonly paintAgent: PaintAgent;
  private readonly block?: Block;

  static async on(stream: NodeJS.WriteStream, lines: LogLines): Promise<Progress> {
    if (!stream.isTTY || !stream.columns || process.env.TERM === 'dumb') return new Progress(stream, lines);
    const { createLogUpdate } = await import('log-update');
    // The cursor stays visible, so that there is nothing to put back however this process ends.
    return new Progress(stream, lines, createLogUpdate(stream, { showCursor: true }));
  }

  private constructor(stream: NodeJS.WriteStream, lines: LogLines, block?: Block) {
    this.stream = stream;
    this.lines = lines;
    this.paint = paintFor(stream);
    this.paintAgent = agentPainter(this.paint);
    this.block = block;
  }

  /** Prints one batch of lines, and returns whether there were any. */
  async printSome(): Promise<boolean> {
    const skipped = this.stream.isTTY ? this.lines.catchUp(TERMINAL_BACKLOG_BYTES) : 0;
    const note = `… ${Math.round(skipped / 1024)} KB of log left out here; "muster logs" has it all`;
    const text =
      (skipped ? `${this.paint('dim', note)}\n` : '') + paintLines(this.lines.next(), this.paint, this.paintAgent);
    if (text === '') return false;
    this.clear();
    await write(this.stream, text);
    return true;
  }

  async printAll(): Promise<void> {
    while (await this.printSome());
  }

  /** `workers` is called only where there is a block to draw. */
  draw(run: RunState, workers: () => Worker[], hint: string): void {
    const { columns, rows } = this.stream;
    this.block?.(liveBlock(run, workers(), hint, { columns, rows, paint: this.paint, paintAgent: this.paintAgent }));
  }

  clear(): void {
    this.block?.clear();
  }
}
