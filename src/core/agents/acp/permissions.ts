import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import type { AgentProcess } from '../agent-process';
import type { AgentHost, AgentRequest, Decision, Denial, ToolUse } from '../driver';
import { ToolBudget } from '../tool-budget';
import { detailOf, onlyReads, toolUseOf } from './tools';
import type { Updates } from './updates';

const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

/** Answers an agent's requests for permission. It keeps the reasons, since ACP cannot send one with a refusal. */
export class Permissions {
  readonly denials: Denial[] = [];
  readonly budget: ToolBudget;
  outOfTools = false;
  private readonly cwd: string;
  private readonly hasShell: boolean;
  /** Maps the id of each tool call that is past the budget to the reason for refusing it. */
  private readonly pastBudget = new Map<string, string>();
  private readonly reasons = new Set<string>();
  private closed = false;

  constructor(
    request: AgentRequest,
    private readonly host: AgentHost,
    private readonly process: AgentProcess,
    private readonly updates: Updates,
  ) {
    this.budget = new ToolBudget(request.toolBudget);
    this.cwd = request.cwd;
    this.hasShell = request.access !== 'read';
  }

  /** From now on every call is refused. */
  close(): void {
    this.closed = true;
  }

  /** Counts a tool call, whether or not the agent will ask about it. */
  count(id: string): void {
    const reason = this.budget.spend();
    if (!reason) return;
    this.outOfTools = true;
    this.pastBudget.set(id, reason);
    this.reasons.add(reason);
  }

  /** Returns the reasons for the refusals since this method was last called. */
  takeReasons(): string[] {
    const reasons = [...this.reasons];
    this.reasons.clear();
    return reasons;
  }

  async request(
    { toolCall, options }: RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    if (this.closed) return CANCELLED;
    const use = toolUseOf(this.updates.asked(toolCall));
    const pastBudget = this.pastBudget.get(toolCall.toolCallId);
    if (pastBudget) this.process.show({ kind: 'denial', tool: use.tool, reason: pastBudget });
    const decision = pastBudget ? { allow: false } : await this.decide(use, withdrawn);
    if (!decision || this.closed) return CANCELLED;
    // "Always" is the second choice, since the agent would then stop asking the guard.
    const kinds = decision.allow ? ['allow_once', 'allow_always'] : ['reject_once', 'reject_always'];
    const option = kinds.map((kind) => options.find((offered) => offered.kind === kind)).find(Boolean);
    return option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED;
  }

  /** Writes a file for the agent, or returns the reason why the write is refused. */
  async write({ path, content }: WriteTextFileRequest, withdrawn: AbortSignal): Promise<string | undefined> {
    const file = resolve(this.cwd, path);
    const decision = this.closed
      ? undefined
      : await this.decide({ kind: 'write', tool: 'Write', paths: [file] }, withdrawn);
    if (!decision || this.closed) return 'This call has ended.';
    if (!decision.allow) return decision.reason;
    this.updates.wrote(file);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return undefined;
  }

  private async decide(use: ToolUse, withdrawn: AbortSignal): Promise<Decision | undefined> {
    // Codex has no other tool than its shell with which to read.
    if (!this.hasShell && onlyReads(use, this.cwd)) return { allow: true };
    const verdict = this.host.guard(use);
    const decision = verdict === 'ask' ? await this.process.ask(use, withdrawn) : verdict;
    if (!decision || decision.allow) return decision;
    const denial = { tool: use.tool, detail: detailOf(use), reason: decision.reason };
    this.denials.push(denial);
    this.reasons.add(`${denial.tool} ${denial.detail} was refused: ${denial.reason}`);
    this.process.show({ kind: 'denial', tool: denial.tool, reason: denial.reason });
    return decision;
  }
}
