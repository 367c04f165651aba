import { LINE_LIMIT_BYTES } from './lines';

/**
 * Puts an agent's report together from its messages. The last message may be only a part: a hook or a person can make
 * the agent go on after it has answered, and a long message can be cut at the output limit and then continued.
 */
export class Report {
  /** Holds the text of the current message. */
  message = '';
  /** Holds the earlier pieces of the current message, each of which the output limit cut off. */
  private beginning = '';
  private readonly answers: string[] = [];

  /** Returns each answer once, the current message last. */
  get parts(): string[] {
    const parts = [...this.answers, this.beginning + this.message].map((part) => part.trim());
    return parts.filter((part, index) => part !== '' && !parts.includes(part, index + 1));
  }

  get text(): string {
    return this.parts.join('\n\n');
  }

  /** Returns the messages run together, for an agent that does not say which of them were cut. */
  get unbroken(): string {
    return this.answers.join('') + this.beginning + this.message;
  }

  add(text: string): void {
    this.message += text;
    if (this.message.length > LINE_LIMIT_BYTES) throw new Error('The agent wrote a message of more than 32 MB.');
  }

  /** The current message is an answer, so it stays whatever follows. */
  keep(): void {
    this.answers.push(this.beginning + this.message);
    this.drop();
  }

  /** The output limit cut the current message off, so the next one continues it. */
  cut(): void {
    this.beginning += this.message;
    this.message = '';
  }

  /** The current message is no part of the report, as when it only leads up to a tool call. */
  drop(): void {
    this.beginning = this.message = '';
  }
}
