import type { Activity, Tokens } from '../driver';
import { amountOf, type Json, objectOf, textOf } from '../json';
import { detailOf, onlyReads, type ToolCall, toolUseOf, withUpdate } from './tools';
import { Turn } from './turn';

interface OpenCall {
  call: ToolCall;
  shown: boolean;
  asked: boolean;
}

const UNASKED = {
  write:
    'This agent edits files without asking, so Muster cannot refuse a write beforehand. It checks the diff afterwards.',
  shell: 'This agent runs commands without asking, so "allow" and the rules for git do not hold it.',
};

const USAGE: [keyof Tokens, string][] = [
  ['input', 'inputTokens'],
  ['output', 'outputTokens'],
  ['cacheRead', 'cachedReadTokens'],
  ['cacheWrite', 'cachedWriteTokens'],
];

/** Builds the state of a call from the agent's `session/update` notifications. */
export class Updates {
  readonly tokens: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  /** This is the cost of the whole conversation. */
  usd: number | undefined;
  turn = new Turn();
  private readonly open = new Map<string, OpenCall>();
  private readonly noticed = new Set<string>();
  private unshown = '';
  private message: unknown;
  /** Counts the output tokens of the turns that have ended. */
  private outputBefore = 0;

  constructor(
    private readonly cwd: string,
    private readonly show: (activity: Activity) => void,
    private readonly onNewCall: (id: string) => void,
  ) {}

  get toolOpen(): boolean {
    return this.open.size > 0;
  }

  private get editing(): boolean {
    return [...this.open.values()].some(({ call }) => toolUseOf(call).kind === 'write');
  }

  take(update: Json): void {
    const kind = update.sessionUpdate;
    this.turn.take(update);
    if (kind === 'agent_message_chunk') {
      this.onText(textOf(objectOf(update.content).text), update.messageId);
      // Qwen Code gives the tokens of each request here, and none at the end of the turn.
      this.count(objectOf(objectOf(update._meta).usage));
    }
    if (kind === 'usage_update' && objectOf(update.cost).currency === 'USD') {
      this.usd = amountOf(objectOf(update.cost).amount) ?? this.usd;
    }
    if (kind === 'tool_call' || (kind === 'tool_call_update' && this.open.has(textOf(update.toolCallId)))) {
      this.onTool(update);
    }
  }

  /** Records that the agent asked for permission, and returns all that is known of the tool call. */
  asked(update: Json): ToolCall {
    const open = this.track(update);
    open.asked = true;
    this.showCall(open);
    return open.call;
  }

  /** The agent wrote this file through Muster, so the guard has checked the edit that names it. */
  wrote(path: string): void {
    for (const open of this.open.values()) open.asked ||= open.call.paths.includes(path);
  }

  /** Shows a notice, unless this call has shown it before. */
  notice(text: string): void {
    if (!this.noticed.has(text)) this.show({ kind: 'notice', text });
    this.noticed.add(text);
  }

  /** Some agents report `usage`, though it is not yet a stable part of the protocol. */
  turnEnded(usage: Json): void {
    this.showText();
    this.open.clear();
    this.count(usage);
    this.turn.ended(this.tokens.output - this.outputBefore);
    this.outputBefore = this.tokens.output;
  }

  private count(usage: Json): void {
    for (const [kind, field] of USAGE) {
      const amount = amountOf(usage[field]) ?? 0;
      // Copilot gives the total so far, where others give the turn's own count.
      this.tokens[kind] = this.turn.isCopilot ? Math.max(this.tokens[kind], amount) : this.tokens[kind] + amount;
    }
  }

  private onText(text: string, message: unknown): void {
    // Copilot names each file that it edits, as if the model had.
    if (text === '' || (this.turn.isCopilot && this.editing && text.startsWith('Info: '))) return;
    const fromModel = this.turn.said(text, message);
    if (message !== this.message || !fromModel) this.showText();
    this.message = message;
    if (fromModel) this.unshown += text;
    else this.notice(text.trim());
    // Text arrives a few letters at a time, and is shown by the paragraph.
    if (text.endsWith('\n\n')) this.showText();
  }

  private showText(): void {
    const text = this.unshown.trim();
    this.unshown = '';
    if (text) this.show({ kind: 'text', text });
  }

  private track(update: Json): OpenCall {
    const id = textOf(update.toolCallId);
    const known = this.open.get(id);
    const open = { shown: false, asked: false, ...known, call: withUpdate(known?.call, update, this.cwd) };
    this.open.set(id, open);
    if (!known) {
      this.showText();
      this.turn.toolCalled();
      this.onNewCall(id);
    }
    return open;
  }

  private onTool(update: Json): void {
    const open = this.track(update);
    // A pending call may not have its input yet.
    if (update.status && update.status !== 'pending') this.showCall(open);
    if (update.status === 'completed' || update.status === 'failed') this.open.delete(textOf(update.toolCallId));
    if (update.status !== 'completed' || open.asked) return;
    const use = toolUseOf(open.call);
    // Most agents do not ask about a command such as `git status`.
    if (use.kind !== 'other' && !onlyReads(use, this.cwd)) this.notice(UNASKED[use.kind]);
  }

  private showCall(open: OpenCall): void {
    if (open.shown) return;
    open.shown = true;
    const use = toolUseOf(open.call);
    this.show({ kind: 'tool', tool: use.tool, detail: detailOf(use) || open.call.title });
  }
}
