import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { redact } from '../secrets';
import { plain } from '../wording';
import { FailureLines } from './failure-lines';

/** Output up to this length is given whole. */
const WHOLE_CHARS = 16_384;
const [HEAD_CHARS, TAIL_CHARS] = [2000, 6000];
/** A command that prints without end must not fill the disk. */
const FILE_CHARS = 64 * 1024 * 1024;
const LONGEST_LINE = 1024 * 1024;

/** Takes the output of a project's command, and redacts it. Long output goes to a file, and is given as an excerpt. */
export class CommandOutput {
  private readonly decoder = new StringDecoder();
  private readonly failures = new FailureLines();
  private unfinished = '';
  private head = '';
  private tail = '';
  private length = 0;
  private lost = false;

  constructor(
    private readonly path: string,
    private readonly secrets: string[],
  ) {}

  /** This names the file with the whole output, if the output is long and the file could be written. */
  get file(): string | undefined {
    return this.length > WHOLE_CHARS && !this.lost ? this.path : undefined;
  }

  /** Text is redacted in whole lines, since a chunk may end in the middle of a key. */
  add(chunk: Buffer): void {
    const text = this.decoder.write(chunk);
    const end = text.lastIndexOf('\n') + 1;
    if (end > 0) this.keep(this.cleaned(this.unfinished + text.slice(0, end)));
    this.unfinished = end > 0 ? text.slice(end) : this.unfinished + text;
    if (this.unfinished.length < LONGEST_LINE) return;
    const line = this.cleaned(this.unfinished);
    this.keep(line.slice(0, -WHOLE_CHARS));
    this.unfinished = line.slice(-WHOLE_CHARS);
  }

  /** Call this after the command has ended. */
  text(): string {
    this.keep(this.cleaned(this.unfinished + this.decoder.end()));
    this.unfinished = '';
    if (this.length <= WHOLE_CHARS) return this.head;
    const part = this.length > FILE_CHARS ? 'Its first 64 MB are' : 'All of it is';
    const where = this.file ? `${part} in ${this.file}` : 'It could not be saved';
    return [
      this.failures.text(),
      `[… The output is too long to show. ${where}. Its start and its end follow. …]`,
      this.head.slice(0, HEAD_CHARS).replace(/\n.*$|[\uD800-\uDBFF]$/, ''),
      '[…]',
      this.tail.replace(/^.*\n(?=.)|^[\uDC00-\uDFFF]/, ''),
    ]
      .filter(Boolean)
      .join('\n');
  }

  removeFile(): void {
    if (this.file) rmSync(this.file, { force: true });
    this.lost = true;
  }

  private cleaned(text: string): string {
    return redact(plain(text), this.secrets);
  }

  private keep(text: string): void {
    const before = this.length;
    this.length += text.length;
    this.failures.add(text);
    this.tail = (this.tail + text).slice(-TAIL_CHARS);
    if (before <= WHOLE_CHARS) this.head += text;
    if (!this.file || before > FILE_CHARS) return;
    try {
      if (before <= WHOLE_CHARS) mkdirSync(dirname(this.path), { recursive: true });
      appendFileSync(this.path, before <= WHOLE_CHARS ? this.head : text);
    } catch {
      // The excerpt is still of use, so a full disk does not fail the command.
      this.lost = true;
    }
  }
}
