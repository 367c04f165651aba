import { InputError, messageOf } from '../problem';
import { JOURNAL_VERSION, type RunEvent } from './events';
import { applyEvent, initialState } from './fold';
import { checkShape, unknownPart } from './shapes';
import type { RunState } from './state';
import { LineTail } from './tail';
import { upgrade } from './upgrade';

/** The journal is sound, but a newer release wrote it. */
export class NewerJournal extends InputError {}

/** Folds a journal as it grows. Damage anywhere but in an unfinished last line is an error, and the file is kept. */
export class JournalReader {
  private readonly tail: LineTail;
  private lines = 0;
  private damage?: InputError;
  /** The state appears with the first line, and is changed in place from then on. */
  state?: RunState;

  constructor(private readonly file: string) {
    this.tail = new LineTail(file);
  }

  /** The whole lines end at this byte. */
  get length(): number {
    return this.tail.offset;
  }

  /** Takes in what was added, or about `maxBytes` of it, and says whether anything was. */
  advance(maxBytes?: number): boolean {
    if (this.damage) throw this.damage;
    const lines = this.tail.read(maxBytes);
    for (const line of lines) {
      this.lines++;
      try {
        if (line.trim() !== '') this.take(JSON.parse(line.trim()));
      } catch (error) {
        const problem = { file: this.file, line: this.lines, message: messageOf(error), severity: 'error' as const };
        this.damage =
          error instanceof NewerJournal
            ? new NewerJournal('A newer release of Muster wrote this run. Update Muster to open it.', [problem])
            : new InputError("A run's journal cannot be read.", [problem]);
        throw this.damage;
      }
    }
    return lines.length > 0;
  }

  private take(event: RunEvent): void {
    if (event?.type === 'run.created' && event.version !== JOURNAL_VERSION) {
      throw new NewerJournal(`its format is version ${event.version}; update Muster`);
    }
    checkShape(event);
    const unknown = unknownPart(event);
    if (unknown) throw new NewerJournal(`this release does not know ${unknown}; update Muster`);
    upgrade(event);
    if (this.state) applyEvent(this.state, event);
    else if (event.type === 'run.created') this.state = initialState(event);
    else throw new Error('the first line does not start a run');
  }
}
