import { closeSync, fdatasyncSync, openSync, truncateSync, writeFileSync } from 'node:fs';
import { InputError } from '../problem';
import { type EventBody, JOURNAL_VERSION, type RunEvent, type RunSpec } from './events';
import { applyEvent } from './fold';
import { JournalReader } from './reader';
import { redactor } from './redaction';
import type { RunState } from './state';

/**
 * Losing one of these to a power cut would cost money or an answer, or would let a later effect outrun its record. The
 * others can be worked out again, and reach the disk with the next of these.
 */
const SYNCED = new Set<EventBody['type']>([
  'agent.started',
  'agent.ended',
  'question.closed',
  'workspace.released',
  'job.added',
  'run.ended',
]);

/** Only the holder of the run's lock may call this, and only while the journal has no whole line. */
export function createJournal(file: string, id: string, spec: RunSpec, settings: RunState['settings']): void {
  const event: RunEvent = { type: 'run.created', at: Date.now(), version: JOURNAL_VERSION, id, spec, settings };
  writeFileSync(file, `${JSON.stringify(event)}\n`, { flush: true });
}

/** Appends to a journal. Only the holder of the run's `owner` lock may open one. */
export class Journal {
  readonly state: RunState;
  private readonly fd: number;
  private length: number;
  private readonly listeners: ((event: RunEvent) => void)[] = [];
  private replacer?: ReturnType<typeof redactor>;

  /** Whoever opens a journal that is still live, and is not its runner, has found a crash. */
  afterCrash?: true;

  constructor(private readonly file: string) {
    const reader = new JournalReader(file);
    reader.advance();
    if (!reader.state) throw new InputError(`${file} is empty: the run never started.`);
    this.state = reader.state;
    this.length = reader.length;
    truncateSync(file, this.length);
    this.fd = openSync(file, 'a');
  }

  /** Keeps these values out of every later line. The list may grow afterwards. */
  hide(secrets: string[]): void {
    this.replacer = redactor(this.state, secrets);
  }

  append(body: EventBody): void {
    const line = `${JSON.stringify({ ...body, at: Date.now(), afterCrash: this.afterCrash }, this.replacer)}\n`;
    try {
      writeFileSync(this.fd, line);
      // Each step of a scheduler leads to an effect outside its journal: on the backlog, or in another run.
      if (SYNCED.has(body.type) || this.state.spec.skill.formation === 'legacy') fdatasyncSync(this.fd);
    } catch (error) {
      // A full disk leaves half a line, which must not end up in the middle of the file.
      truncateSync(this.file, this.length);
      throw error;
    }
    this.afterCrash = undefined;
    this.length += Buffer.byteLength(line);
    // The writer folds what a reader would, so a value that JSON changes is the same before and after a resume.
    const event: RunEvent = JSON.parse(line);
    applyEvent(this.state, event);
    for (const listener of this.listeners) listener(event);
  }

  sync(): void {
    fdatasyncSync(this.fd);
  }

  onEvent(listener: (event: RunEvent) => void): void {
    this.listeners.push(listener);
  }

  close(): void {
    closeSync(this.fd);
  }
}
