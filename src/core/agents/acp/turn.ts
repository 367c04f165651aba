import { type Json, objectOf, textOf } from '../json';
import { Report } from '../report';
import { kindOf } from './failures';

/** Copilot says these as if the model had, and what the model said just before is void. */
const ASIDE = /^Info: (Operation cancelled by user|.* Retrying\.\.\.)$/;
const COPILOT_ERROR = /^Error: (Failed to get response from the AI model|Authentication failed with provider)/;
const ERROR_START = /^(\[?(API )?Error:|unexpected status|exceeded retry limit|stream disconnected)/;
const ONLY_WARNINGS = /^(Warning: .*\n\n)*$/;

/**
 * Sorts the text of one turn into the model's report and the program's own words. Codex and Copilot send an API's error
 * as a piece of a message, with no message id, and then end the turn as if all were well.
 */
export class Turn {
  private messageId: unknown;
  /** Holds the last piece of text, if it had no message id and no tool call has followed it. */
  private lastPiece = '';
  private calledTools = false;
  private usedTokens = false;
  private markedFailed = false;
  readonly isCopilot: boolean;

  constructor(
    agentName?: string,
    readonly report = new Report(),
  ) {
    this.isCopilot = agentName === 'Copilot';
  }

  /** Returns the error that ended the turn. Words alone never make one, since a report may discuss an error. */
  get error(): string | undefined {
    const piece = this.lastPiece.trim();
    if (this.markedFailed) return piece || 'The agent says that its turn failed.';
    if (COPILOT_ERROR.test(piece)) return piece;
    // Copilot passes on the model's words a few at a time, and its own errors whole.
    if (this.isCopilot && piece.startsWith('Error: ') && (this.calledTools || !this.usedTokens)) return piece;
    if (this.usedTokens) return undefined;
    const alone = ONLY_WARNINGS.test(this.report.message.slice(0, -this.lastPiece.length));
    return alone && ERROR_START.test(piece) && kindOf(piece) ? piece : undefined;
  }

  /** Is true if nothing shows that a model answered. */
  get blank(): boolean {
    return !this.usedTokens && !this.calledTools && this.report.text === '';
  }

  /** Takes a piece of a message, and returns false if it is known not to be the model's. */
  said(text: string, messageId: unknown): boolean {
    const unnamed = messageId === undefined || messageId === null;
    this.lastPiece = unnamed ? text : '';
    if (unnamed && this.markedFailed) return false;
    if (unnamed && ASIDE.test(text)) {
      this.report.message = '';
      return false;
    }
    if ((messageId ?? undefined) !== this.messageId) {
      // An agent that gives ids to the model's messages gives none to its own warnings.
      if (this.messageId === undefined) this.report.message = '';
      else this.report.keep();
    }
    this.messageId = messageId ?? undefined;
    this.report.add(text);
    return true;
  }

  toolCalled(): void {
    this.calledTools = true;
    this.lastPiece = '';
    this.report.drop();
  }

  take({ sessionUpdate, _meta }: Json): void {
    // Copilot has no message ids, but sends this update before each request to the model.
    if (this.isCopilot && sessionUpdate === 'usage_update' && this.report.message) this.report.keep();
    const { threadStatus, error } = objectOf(objectOf(_meta).codex);
    const status = textOf(objectOf(threadStatus).type);
    if (status === 'systemError' || status === 'active') this.markedFailed = status === 'systemError';
    // The model writes its message again from the start.
    if (objectOf(error).willRetry) this.report.message = '';
  }

  ended(outputTokens: number): void {
    this.usedTokens = outputTokens > 0;
  }
}
