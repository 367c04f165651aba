import type { AgentProcess } from '../agent-process';
import type { AgentHost, AgentRequest, Decision, ToolUse } from '../driver';
import { type Json, objectOf, textOf } from '../json';
import type { ToolBudget } from '../tool-budget';
import { mayAskAbout } from './own-settings';
import { shellInput } from './sandbox';
import { changesNothing, detailOf, REPLY_TOOL, spawns, toolUseOf } from './tools';
import type { Transcript } from './transcript';

/** Registers the hook that the CLI calls before every tool, a subagent's too, whatever the user's settings allow. */
export const INITIALIZE = {
  subtype: 'initialize',
  hooks: { PreToolUse: [{ hookCallbackIds: ['guard'], onFailure: 'block' }] },
};

const ENDED: Decision = { allow: false, reason: 'This call has ended.' };

interface ToolCall {
  id: string;
  input: Json;
  use: ToolUse;
}

/** Answers the CLI about tool calls: through the hook for every call, and `can_use_tool` where it would prompt. */
export class Permissions {
  private readonly questions = new Map<unknown, AbortController>();
  /** The hook has allowed these calls. */
  private readonly allowed = new Set<string>();
  private closed = false;

  constructor(
    private readonly process: AgentProcess,
    private readonly host: AgentHost,
    private readonly transcript: Transcript,
    private readonly budget: ToolBudget,
    private readonly launched: Pick<AgentRequest, 'sandbox' | 'mcp' | 'cwd' | 'env'>,
  ) {}

  /** From now on every call is refused. */
  close(): void {
    this.closed = true;
  }

  withdraw(requestId: unknown): void {
    this.questions.get(requestId)?.abort();
  }

  async answer(requestId: unknown, request: Json): Promise<void> {
    const respond = (fields: object): void =>
      this.process.send({ type: 'control_response', response: { request_id: requestId, ...fields } });
    if (request.subtype === 'hook_callback') {
      const input = objectOf(request.input);
      const call = this.callOf({ tool_use_id: request.tool_use_id, ...input }, input.tool_input);
      const decision = this.beforeTool(call);
      if (decision?.allow) this.allowed.add(call.id);
      const sandbox = call.use.kind === 'shell' ? this.launched.sandbox : undefined;
      const hookSpecificOutput = decision && {
        hookEventName: 'PreToolUse',
        permissionDecision: decision.allow ? 'allow' : 'deny',
        permissionDecisionReason: decision.allow ? undefined : decision.reason,
        updatedInput:
          decision.allow && sandbox ? shellInput(call.input, sandbox, decision.outside === true) : undefined,
      };
      respond({ subtype: 'success', response: { hookSpecificOutput } });
    } else if (request.subtype === 'can_use_tool') {
      const call = this.callOf(request, request.input);
      const decision = await this.prompt(requestId, call, this.askedBy(request));
      const response = decision.allow
        ? { behavior: 'allow', updatedInput: call.input }
        : { behavior: 'deny', message: decision.reason };
      respond({ subtype: 'success', response });
    } else respond({ subtype: 'error', error: `Muster does not answer "${textOf(request.subtype)}".` });
  }

  private callOf(fields: Json, toolInput: unknown): ToolCall {
    const input = objectOf(toolInput);
    const teammate = this.transcript.tasks.teammateOf(fields.agent_id);
    return { id: textOf(fields.tool_use_id), input, use: toolUseOf(textOf(fields.tool_name), input, teammate) };
  }

  /** Returns undefined to let the CLI decide. It runs what it knows to be harmless and prompts for the rest. */
  private beforeTool(call: ToolCall): Decision | undefined {
    const { tool } = call.use;
    if (this.closed) return ENDED;
    if (tool === REPLY_TOOL) return undefined;
    const reason = this.budget.spend();
    if (reason) return this.recorded(call, { allow: false, reason }, true);
    if (spawns(tool) && call.input.isolation) {
      return this.recorded(call, { allow: false, reason: 'Teammates share your worktree. Leave out "isolation".' });
    }
    // An organisation's servers cannot be left out at the start.
    if (tool.startsWith('mcp__') && !this.launched.mcp) {
      return this.recorded(call, { allow: false, reason: 'Your role has no MCP tools. Do without this one.' });
    }
    const verdict = changesNothing(tool) ? 'ask' : this.host.guard(call.use);
    return verdict === 'ask' ? undefined : this.recorded(call, verdict);
  }

  /** Names the person's own setting that made the CLI prompt. Its built-in caution is for the guard to answer. */
  private askedBy(request: Json): string | undefined {
    const type = textOf(request.decision_reason_type);
    const { cwd, env } = this.launched;
    // Of a line with several commands the CLI says only whether a built-in check objected, which may hide a rule.
    const inPart =
      type === 'subcommandResults' &&
      this.allowed.has(textOf(request.tool_use_id)) &&
      (request.classifier_approvable === undefined || mayAskAbout(textOf(objectOf(request.input).command), cwd, env));
    if (type === 'rule' || request.matched_ask_rule || inPart) return 'an "ask" rule in Claude Code’s settings';
    if (type === 'hook') return 'a hook in Claude Code’s settings';
    const leavesSandbox = type === 'sandboxOverride' || request.tool_name === 'SandboxNetworkAccess';
    return leavesSandbox && !this.launched.sandbox ? 'the sandbox in Claude Code’s settings' : undefined;
  }

  private async prompt(requestId: unknown, call: ToolCall, askedBy: string | undefined): Promise<Decision> {
    if (this.closed) return ENDED;
    if (call.use.tool === REPLY_TOOL) return { allow: true };
    const verdict = this.host.guard(call.use);
    if (verdict !== 'ask' && !(verdict.allow && askedBy)) return this.recorded(call, verdict);
    const question = new AbortController();
    this.questions.set(requestId, question);
    const decision = await this.process.ask({ ...call.use, ...(askedBy && { askedBy }) }, question.signal);
    this.questions.delete(requestId);
    return decision && !this.closed ? this.recorded(call, decision) : ENDED;
  }

  private recorded({ id, input, use }: ToolCall, decision: Decision, pastBudget = false): Decision {
    if (decision.allow) return decision;
    const denial = { id, tool: use.tool, teammate: use.teammate, detail: detailOf(input), reason: decision.reason };
    this.transcript.take(this.process.note('denied', { ...denial, pastBudget }));
    return decision;
  }
}
