import type { Activity } from '../driver';
import { type Json, textOf } from '../json';

interface Subagent {
  /** The teammate whose doing its work is: itself if it has a name, else the one that started it. */
  teammate?: string;
  /** Set until it is known to have started. */
  spawn?: Activity;
  named: boolean;
}

/** Subagents, teammates and background commands: which are open, and whose is whose. */
export class BackgroundTasks {
  /** Whether any was started. */
  used = false;
  /** One that was stopped before its end, and not by the agent. */
  lost: string | undefined;
  readonly #show: (activity: Activity) => void;
  /** By the id of the tool call that started it, and by its own. */
  readonly #subagents = new Map<string, Subagent>();
  readonly #open = new Map<string, { description: string; background: boolean }>();
  readonly #dismissed = new Set<string>();

  constructor(show: (activity: Activity) => void) {
    this.#show = show;
  }

  /** The description of a task that is still open. */
  get open(): string | undefined {
    return this.#open.values().next().value?.description;
  }

  teammateOf(id: unknown): string | undefined {
    return this.#subagents.get(textOf(id))?.teammate;
  }

  requested(toolUseId: string, input: Json, by: string | undefined): void {
    const name = textOf(input.name);
    const type = textOf(input.subagent_type) || 'general-purpose';
    const spawn: Activity = { kind: 'spawn', name, type, prompt: textOf(input.prompt), teammate: by };
    this.#subagents.set(toolUseId, name ? { teammate: name, spawn, named: true } : { teammate: by, named: false });
  }

  /** A teammate counts as spawned only now: the request for it may have been refused. */
  confirmed(toolUseId: string): void {
    const subagent = this.#subagents.get(toolUseId);
    if (!subagent?.spawn) return;
    this.#show(subagent.spawn);
    subagent.spawn = undefined;
  }

  /** A message can restart a teammate of an earlier call. Its receipt is all that ties that teammate's id to its name. */
  addressed(recipient: Json): void {
    const [id, name] = [textOf(recipient.id), textOf(recipient.name)];
    if (!id || !name || name === id || this.#subagents.has(id)) return;
    this.#subagents.set(id, { teammate: name, named: true });
    this.#show({ kind: 'spawn', name, type: 'continued', prompt: '' });
  }

  /** The agent itself asked for this task, named by id or by name, to be stopped. */
  dismissed(task: string): void {
    this.#dismissed.add(task);
  }

  started(event: Json): void {
    if (event.ambient) return;
    const id = textOf(event.task_id);
    const subagent = this.#subagents.get(textOf(event.tool_use_id));
    if (subagent && id) this.#subagents.set(id, subagent);
    this.confirmed(textOf(event.tool_use_id));
    const background = event.is_backgrounded !== false;
    this.used ||= background;
    this.#open.set(id, { description: this.teammateOf(id) ?? (textOf(event.description) || id), background });
  }

  /** True if the agent will be told of it, and so take another turn. */
  ended(event: Json): boolean {
    const id = textOf(event.task_id);
    const task = this.#open.get(id);
    if (!task) return false;
    this.#open.delete(id);
    const { teammate = '', named = false } = this.#subagents.get(id) ?? {};
    const wanted = this.#dismissed.has(id) || (named && this.#dismissed.has(teammate));
    if (task.background && event.status === 'stopped' && !wanted) this.lost ??= task.description;
    const ok = event.status === 'completed';
    if (named) this.#show({ kind: 'teammate-ended', name: teammate, ok, summary: textOf(event.summary) });
    return task.background;
  }

  /** A turn's own tool calls are over when it ends, whether or not the CLI said so of each. */
  turnEnded(): void {
    for (const [id, task] of this.#open) if (!task.background && !this.teammateOf(id)) this.#open.delete(id);
  }
}
