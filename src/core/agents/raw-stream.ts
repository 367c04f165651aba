import { closeSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../problem';
import { type Json, parseObject } from './json';
import { LineSplitter } from './lines';

/** Muster adds lines of this `type` among the agent's own, to record what the agent's output does not show. */
export const NOTE = 'muster';

/** Saves what an agent prints to a file. Each write has reached the operating system when it returns. */
export class RawStream {
  private file: number | undefined;

  constructor(private readonly path: string) {}

  append(text: string): void {
    try {
      if (this.file === undefined) {
        mkdirSync(dirname(this.path), { recursive: true });
        this.file = openSync(this.path, 'a', 0o600);
      }
      writeFileSync(this.file, text);
    } catch (error) {
      throw new Error(`Could not save the agent's output to ${this.path}: ${messageOf(error)}`);
    }
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}

/** Yields the readable lines of a raw stream, in bounded memory. It yields nothing if the file cannot be read. */
export function* readRawStream(path: string): Generator<Json> {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const splitter = new LineSplitter();
    for (let more = true; more; ) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      const size = readSync(file, chunk);
      more = size > 0;
      for (const line of more ? splitter.push(chunk.subarray(0, size)) : splitter.flush()) {
        const event = parseObject(line);
        if (event) yield event;
      }
    }
  } catch {
    return;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
