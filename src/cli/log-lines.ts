import { statSync } from 'node:fs';
import { LineTail } from '../core/journal/tail';
import { decodeLine, type TranscriptLine } from '../core/journal/transcript';
import { plain } from '../core/wording';
import type { Paint, Style } from './paint';

/** A followed run is polled, because file watchers miss events and a runner's death causes none. */
export const POLL_MS = 25;
const BATCH_BYTES = 64 * 1024;
const AGENT_STYLES: Style[] = ['cyan', 'magenta', 'blue', 'green', 'yellow'];
const LOG_LINE = /^(\[[\d:]{8}\])(\[[^\]]*\])(\[[^\]]*\])(.*)$/s;
const TROUBLE = /deni|refus|error|fail|retry|block/i;

export function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

export class LogLines {
  private readonly tail: LineTail;

  constructor(
    private readonly file: string,
    offset = 0,
  ) {
    this.tail = new LineTail(file, offset);
  }

  /** Returns the next small batch, which is empty once everything has been read. */
  next(): TranscriptLine[] {
    return this.tail.read(BATCH_BYTES).map(decodeLine);
  }

  /** If more than `maxBytes` are unread, skips to the last batch. Returns the number of bytes skipped. */
  catchUp(maxBytes: number): number {
    const { offset } = this.tail;
    const size = sizeOf(this.file);
    if (size - offset <= maxBytes) return 0;
    this.tail.offset = size - BATCH_BYTES;
    // The jump lands in the middle of a line, so the rest of that line is dropped.
    this.tail.read(1);
    return this.tail.offset - offset;
  }
}

/** Gives each agent a colour in the order in which they first speak, so that neighbours differ. */
export function agentPainter(paint: Paint): (name: string, text?: string) => string {
  const styles = new Map<string, Style>();
  return (name, text = name) => {
    const style = styles.get(name) ?? AGENT_STYLES[styles.size % AGENT_STYLES.length] ?? 'cyan';
    styles.set(name, style);
    return paint(style, text);
  };
}

export type PaintAgent = ReturnType<typeof agentPainter>;

export function paintLines(lines: TranscriptLine[], paint: Paint, paintAgent: PaintAgent): string {
  const paintLine = ({ log, text }: TranscriptLine): string => {
    const line = plain(text);
    const [, time = '', agent = '', tag = '', detail = ''] = LOG_LINE.exec(line) ?? [];
    if (!time) return log === null && line.startsWith('=') ? paint('bold', line) : line;
    // Muster's own lines tell the story of the run, so they stand out from what the agents say.
    if (log === null) return paint('dim', time) + paint('bold', agent + tag) + paintOutcomes(detail, paint);
    return (
      paint('dim', time) +
      paintAgent(agent.slice(1, -1), agent) +
      paint(TROUBLE.test(tag) ? 'red' : 'dim', tag) +
      detail
    );
  };
  return lines.map((line) => `${paintLine(line)}\n`).join('');
}

function paintOutcomes(detail: string, paint: Paint): string {
  return detail
    .replace(/\b(green(?= at )|complete(?= \())/, (word) => paint('green', word))
    .replace(/\b(red(?= at )|BLOCKED|critical(?=:)|important(?=:))/, (word) => paint('red', word));
}
