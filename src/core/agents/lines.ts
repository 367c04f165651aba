/** A longer line from an agent is dropped as it arrives. */
export const LINE_LIMIT_BYTES = 32 * 1024 * 1024;

const LF = 10;

/** Splits bytes on LF only. `readline` also splits on separators that are legal inside JSON strings. */
export class LineSplitter {
  private pieces: Buffer[] = [];
  private bytes = 0;
  private readonly limit: number;

  constructor(
    private readonly tooLong: () => void = () => {},
    limit = LINE_LIMIT_BYTES,
  ) {
    this.limit = limit;
  }

  /** Returns the non-empty lines that this chunk completes. The caller must not reuse the chunk. */
  push(chunk: Buffer): string[] {
    const lines: string[] = [];
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      this.keep(chunk.subarray(start, end));
      lines.push(...this.flush());
      start = end + 1;
    }
    if (start < chunk.length) this.keep(chunk.subarray(start));
    return lines;
  }

  /** Returns the last line of a stream that ended without an LF. */
  flush(): string[] {
    const line = (this.pieces.length === 1 ? this.pieces[0] : Buffer.concat(this.pieces))?.toString();
    this.pieces = [];
    this.bytes = 0;
    return line ? [line] : [];
  }

  private keep(piece: Buffer): void {
    if (this.bytes > this.limit) return;
    this.bytes += piece.length;
    this.pieces.push(piece);
    if (this.bytes <= this.limit) return;
    this.pieces = [];
    this.tooLong();
  }
}
