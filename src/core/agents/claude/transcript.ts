import type { Activity, AgentResult, Denial, Failure, Tokens } from '../driver';
import { amountOf, isObject, type Json, objectOf, objectsOf, textOf } from '../json';
import { NOTE } from '../raw-stream';
import { NO_REPLY } from '../results';
import { Answer } from './answer';
import { BackgroundTasks } from './background-tasks';
import { failureOfResult } from './failures';
import { detailOf, REPLY_TOOL, spawns } from './tools';

const MOST_DENIALS = 200;

/** Builds the state of a call from its events, whether they arrive live or are read from the raw stream. */
export class Transcript {
  readonly tasks: BackgroundTasks;
  /** Is true once the CLI has begun its first turn. */
  started = false;
  /** Is true while a turn has begun and has not yet given its result. */
  working = false;
  private readonly tokens: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  /** The key is the id of the tool call. The value is null for a call that was past the tool budget. */
  private readonly denials = new Map<string, Denial | null>();
  /** Holds, for each agent, the tool calls of its latest message that have no result yet. */
  private readonly openTools = new Map<string, { message: unknown; ids: Set<string> }>();
  private readonly answer = new Answer();
  private readonly unreadMessages = new Set<string>();
  private last: Pick<AgentResult, 'failure' | 'text' | 'reply'> | undefined;
  private conversation: string | undefined;
  private usd: number | undefined;
  private turns = 0;
  private outOfTools = false;
  private apiError = '';
  private limit: Json | undefined;
  private state: string | undefined;
  private confirmsMessages = false;
  private owesTurn = false;
  private halted = false;

  constructor(
    private readonly wantsReply: boolean,
    private readonly show: (activity: Activity) => void = () => {},
  ) {
    this.tasks = new BackgroundTasks(show);
  }

  get toolOpen(): boolean {
    return [...this.openTools.values()].some(({ ids }) => ids.size > 0);
  }

  /**
   * `finished` means that the last result is the answer. `resting` means that nothing is running but another turn
   * should follow, since a task has ended or a message is unread.
   */
  get progress(): 'working' | 'resting' | 'finished' {
    if (!this.last || this.working) return 'working';
    // Teammates share the account and the budget, so they would fail in the same way.
    if (this.last.failure && this.last.failure.kind !== 'error') return 'finished';
    if (this.tasks.open !== undefined) return 'working';
    if (this.confirmsMessages && this.unreadMessages.size > 0) return 'resting';
    if (this.state === 'idle') return 'finished';
    return this.owesTurn || (this.tasks.used && this.state !== undefined) ? 'resting' : 'finished';
  }

  /** `unfinished` is the failure to give if there is no result at all. */
  result(unfinished: Failure, halted?: Failure): AgentResult {
    const failure = halted ?? (this.last ? (this.last.failure ?? this.incomplete()) : unfinished);
    return {
      ...(failure || !this.last ? { failure, text: '' } : this.last),
      conversation: failure?.kind === 'lost-conversation' ? undefined : this.conversation,
      conversationUsd: this.usd,
      tokens: { ...this.tokens },
      turns: this.turns,
      denials: [...this.denials.values()].filter((denial) => denial !== null),
      outOfTools: this.outOfTools,
    };
  }

  private incomplete(): Failure | undefined {
    const task = this.tasks.lost ?? this.tasks.open;
    if (task !== undefined)
      return { kind: 'error', message: `The background task "${task}" was stopped before it finished.` };
    if (!this.wantsReply || this.last?.reply !== undefined) return undefined;
    return NO_REPLY;
  }

  take(event: Json): void {
    this.answer.take(event);
    if (event.type === 'assistant') this.onAssistant(event);
    else if (event.type === 'user') this.onToolResults(event);
    else if (event.type === 'system') this.onSystem(event);
    else if (event.type === 'result') this.onResult(event);
    else if (event.type === NOTE) this.onNote(event);
    else if (event.type === 'control_response')
      this.addCost(objectOf(objectOf(objectOf(event.response).response).session));
    else if (event.type === 'rate_limit_event') {
      const info = objectOf(event.rate_limit_info);
      this.limit = info.status === 'rejected' ? info : undefined;
    } else if (event.type === 'command_lifecycle') {
      this.confirmsMessages = true;
      const wasUnread = event.state !== 'queued' && this.unreadMessages.delete(textOf(event.command_uuid));
      if (wasUnread && event.state === 'started') this.working = true;
    }
  }

  private onNote(note: Json): void {
    if (note.note === 'told') this.unreadMessages.add(textOf(note.id));
    if (note.note === 'halted') this.halted = true;
    if (note.note !== 'denied') return;
    this.outOfTools ||= note.pastBudget === true;
    const denial = { tool: textOf(note.tool), detail: textOf(note.detail), reason: textOf(note.reason) };
    this.deny(textOf(note.id), note.pastBudget ? null : denial);
    this.show({
      kind: 'denial',
      tool: denial.tool,
      reason: denial.reason,
      teammate: textOf(note.teammate) || undefined,
    });
  }

  private deny(id: string, denial: Denial | null): boolean {
    if (this.denials.has(id) || this.denials.size >= MOST_DENIALS) return false;
    this.denials.set(id || `#${this.denials.size}`, denial);
    return true;
  }

  private onAssistant(event: Json): void {
    const agent = textOf(event.parent_tool_use_id);
    const teammate = this.tasks.teammateOf(agent) ?? this.tasks.teammateOf(event.agent_id);
    const message = objectOf(event.message);
    if (!agent) {
      this.working = true;
      this.apiError = textOf(event.error);
    }
    let open = this.openTools.get(agent);
    if (!open || open.message !== message.id) {
      open = { message: message.id, ids: new Set() };
      this.openTools.set(agent, open);
    }
    for (const block of objectsOf(message.content)) {
      const text = textOf(block.text);
      if (block.type === 'text' && text.trim()) this.show({ kind: event.error ? 'notice' : 'text', text, teammate });
      if (block.type !== 'tool_use') continue;
      open.ids.add(textOf(block.id));
      this.onToolUse(textOf(block.id), textOf(block.name), objectOf(block.input), teammate);
    }
  }

  private onToolUse(id: string, tool: string, input: Json, teammate: string | undefined): void {
    if (spawns(tool)) this.tasks.requested(id, input, teammate);
    if (tool === 'TaskStop') this.tasks.dismissed(textOf(input.task_id));
    if (tool === 'SendMessage') {
      const text = textOf(input.message) || textOf(input.content) || textOf(input.summary);
      const to = textOf(input.to) || textOf(input.recipient);
      this.show({ kind: 'message', to: this.tasks.teammateOf(to) ?? to, text, teammate });
    } else if (tool !== REPLY_TOOL) this.show({ kind: 'tool', tool, detail: detailOf(input), teammate });
  }

  private onToolResults(event: Json): void {
    this.tasks.addressed(objectOf(objectOf(event.tool_use_result).pin));
    for (const block of objectsOf(objectOf(event.message).content)) {
      if (block.type !== 'tool_result') continue;
      const id = textOf(block.tool_use_id);
      this.openTools.get(textOf(event.parent_tool_use_id))?.ids.delete(id);
      if (!block.is_error) this.tasks.confirmed(id);
    }
  }

  private onSystem(event: Json): void {
    switch (event.subtype) {
      case 'init':
        if (!this.started) this.show({ kind: 'start', model: textOf(event.model), cwd: textOf(event.cwd) });
        this.started = true;
        this.working = true;
        this.conversation = textOf(event.session_id) || this.conversation;
        break;
      case 'session_state_changed':
        this.state = textOf(event.state);
        break;
      case 'task_started':
        this.tasks.started(event);
        break;
      case 'task_notification':
        this.owesTurn = this.tasks.ended(event) || this.owesTurn;
        this.openTools.delete(textOf(event.tool_use_id) || 'none');
        break;
      case 'api_retry': {
        const cause = [amountOf(event.error_status), textOf(event.error)].filter(Boolean).join(' ');
        const [attempt = 0, waitMs = 0] = [event.attempt, event.retry_delay_ms].map(amountOf);
        this.show({ kind: 'retry', attempt, waitMs, cause });
        break;
      }
      case 'hook_response':
        this.show({ kind: 'hook', name: textOf(event.hook_name), result: textOf(event.outcome) });
        break;
    }
  }

  private onResult(event: Json): void {
    this.working = false;
    this.owesTurn = false;
    this.openTools.delete('');
    this.tasks.turnEnded();
    const failure = failureOfResult(event, this.apiError, this.limit);
    this.apiError = '';
    const reply = event.structured_output ?? undefined;
    // A lead ends a turn each time that it waits for its teammates, so only its last turn is its report.
    const report = this.answer.turnEnded(failure ? '' : textOf(event.result), this.tasks.used || !!failure);
    const text = reply === undefined ? report : textOf(event.result);
    if (failure) this.last = { failure, text: '' };
    // A conversation that had a task open when it was cut off begins again with an empty turn, before the prompt's.
    else if (event.num_turns !== 0 || text || reply) this.last = { text, ...(reply !== undefined && { reply }) };
    if (!failure) this.conversation = textOf(event.session_id) || this.conversation;
    this.addCost(event);
    this.turns += amountOf(event.num_turns) ?? 0;
    this.addTokens(event);
    // The CLI also lists the call that an interruption cut short.
    for (const denied of this.halted ? [] : objectsOf(event.permission_denials)) {
      const tool = textOf(denied.tool_name);
      const reason = "Refused by Claude Code's own settings or hooks.";
      const isNew = this.deny(textOf(denied.tool_use_id), {
        tool,
        detail: detailOf(objectOf(denied.tool_input)),
        reason,
      });
      if (isNew) this.show({ kind: 'denial', tool, reason });
    }
  }

  /** The total only grows, but the result of a crash or a failed start says 0. */
  private addCost({ total_cost_usd: total, is_error: failed }: Json): void {
    const usd = amountOf(total);
    if (usd !== undefined && (usd > 0 || !failed)) this.usd = Math.max(usd, this.usd ?? 0);
  }

  /** `usage` leaves out subagents, so it is used only when the count by model is missing. */
  private addTokens({ usage, model_usage_since_last_result: byModel }: Json): void {
    for (const used of objectsOf(isObject(byModel) ? Object.values(byModel) : [usage])) {
      this.tokens.input += amountOf(used.inputTokens ?? used.input_tokens) ?? 0;
      this.tokens.output += amountOf(used.outputTokens ?? used.output_tokens) ?? 0;
      this.tokens.cacheRead += amountOf(used.cacheReadInputTokens ?? used.cache_read_input_tokens) ?? 0;
      this.tokens.cacheWrite += amountOf(used.cacheCreationInputTokens ?? used.cache_creation_input_tokens) ?? 0;
    }
  }
}
