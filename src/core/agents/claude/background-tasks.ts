import type { Activity } from '../driver';
import { type Json, textOf } from '../json';

interface Subagent {
  /** Its work is shown under this teammate: itself if it has a name, or else the one that started it. */
  teammate?: string;
  /** This is shown, and then cleared, once the subagent is known to have started. */
  spawn?: Activity;
  named: boolean;
}

/** Tracks which subagents, teammates and background commands are running, and whom each belongs to. */
export class BackgroundTasks {
  /** Is true once any background task has started. */
  used = false;
  /** Describes the first task that was stopped early without the agent asking for it. */
  lost: string | undefined;
  /** Each subagent is stored under its own id, and under the id of the tool call that started it. */
  private readonly subagents = new Map<string, Subagent>();
  private readonly running = new Map<string, { description: string; background: boolean }>();
  private readonly stoppedByAgent = new Set<string>();

  constructor(private readonly show: (activity: Activity) => void) {}

  /** Returns the description of a task that is still running. */
  get open(): string | undefined {
    return this.running.values().next().value?.description;
  }

  teammateOf(id: unknown): string | undefined {
    return this.subagents.get(textOf(id))?.teammate;
  }

  requested(toolUseId: string, input: Json, by: string | undefined): void {
    const name = textOf(input.name);
    const type = textOf(input.subagent_type) || 'general-purpose';
    const spawn: Activity = { kind: 'spawn', name, type, prompt: textOf(input.prompt), teammate: by };
    this.subagents.set(toolUseId, name ? { teammate: name, spawn, named: true } : { teammate: by, named: false });
  }

  /** A teammate counts as spawned only now, because the request for it could have been refused. */
  confirmed(toolUseId: string): void {
    const subagent = this.subagents.get(toolUseId);
    if (!subagent?.spawn) return;
    this.show(subagent.spawn);
    subagent.spawn = undefined;
  }

  /** A message can restart a teammate of an earlier call. Only its receipt links that teammate's id to its name. */
  addressed(recipient: Json): void {
    const [id, name] = [textOf(recipient.id), textOf(recipient.name)];
    if (!id || !name || name === id || this.subagents.has(id)) return;
    this.subagents.set(id, { teammate: name, named: true });
    this.show({ kind: 'spawn', name, type: 'continued', prompt: '' });
  }

  /** Records that the agent itself asked to stop this task, by its id or its name. */
  dismissed(task: string): void {
    this.stoppedByAgent.add(task);
  }

  started(event: Json): void {
    if (event.ambient) return;
    const id = textOf(event.task_id);
    const subagent = this.subagents.get(textOf(event.tool_use_id));
    if (subagent && id) this.subagents.set(id, subagent);
    this.confirmed(textOf(event.tool_use_id));
    const background = event.is_backgrounded !== false;
    this.used ||= background;
    this.running.set(id, { description: this.teammateOf(id) ?? (textOf(event.description) || id), background });
  }

  /** Returns true if the agent will be told that the task ended, and so will take another turn. */
  ended(event: Json): boolean {
    const id = textOf(event.task_id);
    const task = this.running.get(id);
    if (!task) return false;
    this.running.delete(id);
    const { teammate = '', named = false } = this.subagents.get(id) ?? {};
    const wanted = this.stoppedByAgent.has(id) || (named && this.stoppedByAgent.has(teammate));
    if (task.background && event.status === 'stopped' && !wanted) this.lost ??= task.description;
    const ok = event.status === 'completed';
    if (named) this.show({ kind: 'teammate-ended', name: teammate, ok, summary: textOf(event.summary) });
    return task.background;
  }

  /** A turn's own tool calls are over when it ends, whether or not the CLI said so of each. */
  turnEnded(): void {
    for (const [id, task] of this.running) if (!task.background && !this.teammateOf(id)) this.running.delete(id);
  }
}
