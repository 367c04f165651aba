import { closeSync, openSync, readSync, statSync } from 'node:fs';

const LF = 10;

/** Follows a file that only grows, a whole line at a time. A last line with no line end is not there yet. */
export class LineTail {
  /** This counts the bytes of the whole lines that have been returned. */
  offset: number;

  constructor(
    private readonly file: string,
    offset = 0,
  ) {
    this.offset = offset;
  }

  /** Returns the lines added since the last call: about `maxBytes` of them, but at least one. */
  read(maxBytes = Number.POSITIVE_INFINITY): string[] {
    const waiting = (statSync(this.file, { throwIfNoEntry: false })?.size ?? 0) - this.offset;
    if (waiting <= 0) return [];
    const bytes = Buffer.allocUnsafe(Math.min(waiting, maxBytes));
    const fd = openSync(this.file, 'r');
    let length: number;
    try {
      length = readSync(fd, bytes, 0, bytes.length, this.offset);
    } finally {
      closeSync(fd);
    }
    const end = bytes.subarray(0, length).lastIndexOf(LF);
    if (end < 0) return waiting > maxBytes ? this.read(maxBytes * 4) : [];
    this.offset += end + 1;
    return bytes.toString('utf8', 0, end).split('\n');
  }
}
