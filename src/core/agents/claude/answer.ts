import { type Json, objectOf, objectsOf, textOf } from '../json';
import { Report } from '../report';

/** The CLI says this to the model after `max_tokens`. If its words change, the pieces become paragraphs. */
const CONTINUE = /^Output token limit hit/;

/** Collects the report from the main agent's events, since the CLI's `result` holds only the last block of text. */
export class Answer {
  private report = new Report();
  private message: unknown;
  private callsTools = false;
  /** Is true when the model has ended its turn with the current message. */
  private ended = false;

  take(event: Json): void {
    if (event.parent_tool_use_id) return;
    const { id, content } = objectOf(event.message);
    if (event.type === 'assistant' && !event.error) this.onMessage(id, objectsOf(content));
    else if (event.hook_event === 'Stop') this.ended = true;
    else if (event.type === 'user' && event.isSynthetic) {
      if (event.refused_message_id) this.report.drop();
      else if (objectsOf(content).some(({ text }) => CONTINUE.test(textOf(text)))) this.report.cut();
      else this.ended = true;
    }
  }

  /** Returns the report of a turn whose result is `last`. The next turn adds to it, unless `replaceable`. */
  turnEnded(last: string, replaceable: boolean): string {
    if (!this.report.message.includes(last.trim())) this.report.message = last;
    this.report.keep();
    const { text } = this.report;
    if (replaceable) this.report = new Report();
    return text;
  }

  private onMessage(id: unknown, blocks: Json[]): void {
    if (id !== this.message) {
      if (this.ended) this.report.keep();
      // A message that neither ended the turn nor was cut has been withdrawn, as when the connection broke.
      this.report.message = '';
      this.message = id;
      this.ended = this.callsTools = false;
    }
    this.callsTools ||= blocks.some(({ type }) => type === 'tool_use');
    if (this.callsTools) this.report.drop();
    else for (const { type, text } of blocks) if (type === 'text') this.report.add(textOf(text));
  }
}
