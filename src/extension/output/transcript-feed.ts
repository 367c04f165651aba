import { LineTail } from '../../core/journal/tail';
import { decodeLine } from '../../core/journal/transcript';

const SLICE_BYTES = 256 * 1024;
const SLICE_MS = 5;
const LINE_LENGTH = 2000;

export interface Batch {
  lines: string[];
  /** This many lines came before `lines` and were dropped. */
  skipped: number;
}

/** Follows a run's transcript, or one log in it, in pieces that are quick to read and to draw. */
export class TranscriptFeed {
  private readonly tail: LineTail;
  private batch: Batch = { lines: [], skipped: 0 };

  constructor(
    transcript: string,
    private readonly log: string | undefined,
  ) {
    this.tail = new LineTail(transcript);
  }

  /** Returns the last `most` lines added since the previous batch, or undefined while it is still catching up. */
  next(most: number): Batch | undefined {
    const deadline = performance.now() + SLICE_MS;
    do {
      const from = this.tail.offset;
      const { lines } = this.batch;
      for (const line of this.tail.read(SLICE_BYTES)) {
        const { log, text } = decodeLine(line);
        if (this.log !== undefined && log !== this.log) continue;
        lines.push(text.length > LINE_LENGTH ? `${text.slice(0, LINE_LENGTH)}…` : text);
      }
      this.batch.skipped += lines.splice(0, Math.max(0, lines.length - most)).length;
      if (this.tail.offset === from) {
        const { batch } = this;
        this.batch = { lines: [], skipped: 0 };
        return batch;
      }
    } while (performance.now() < deadline);
    return undefined;
  }
}
