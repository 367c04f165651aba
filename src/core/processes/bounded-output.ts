import { StringDecoder } from 'node:string_decoder';

const END_BYTES = 8 * 1024;

/** Keeps the first and the last 8 kB of output of any length. */
export class BoundedOutput {
  private head = Buffer.alloc(0);
  private tail = Buffer.alloc(0);
  private bytes = 0;

  add(chunk: Buffer): void {
    this.bytes += chunk.length;
    const free = END_BYTES - this.head.length;
    if (free > 0) this.head = Buffer.concat([this.head, chunk.subarray(0, free)]);
    this.tail = Buffer.concat([this.tail, chunk.subarray(free).subarray(-END_BYTES)]).subarray(-END_BYTES);
  }

  text(): string {
    const cut = this.bytes - this.head.length - this.tail.length;
    if (cut === 0) return Buffer.concat([this.head, this.tail]).toString();
    // Neither side of the cut keeps half a character.
    const head = new StringDecoder().write(this.head);
    const tail = this.tail.toString().replace(/^\uFFFD+/, '');
    return `${head}\n[… ${cut} bytes of output cut …]\n${tail}`;
  }
}
