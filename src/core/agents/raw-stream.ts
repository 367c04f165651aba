import { closeSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../problem';
import { type Json, parseObject } from './json';
import { LineSplitter } from './lines';

/** The `type` of the lines that Muster adds among an agent's own, for what its output alone does not tell. */
export const NOTE = 'muster';

/** The file that keeps what an agent printed. Each write has reached the system when it returns. */
export class RawStream {
  readonly #path: string;
  #file: number | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  append(text: string): void {
    try {
      if (this.#file === undefined) {
        mkdirSync(dirname(this.#path), { recursive: true });
        this.#file = openSync(this.#path, 'a', 0o600);
      }
      writeFileSync(this.#file, text);
    } catch (error) {
      throw new Error(`Could not save the agent's output to ${this.#path}: ${messageOf(error)}`);
    }
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}

/** The readable lines of a raw stream, in bounded memory. A file that cannot be read has none. */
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
