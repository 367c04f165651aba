import type { ProcessId } from '../processes/identity';
import type { Policy } from '../sandbox/policy';
import type { AgentDefinition } from '../settings/settings';

/** One agent protocol. A driver never throws: whatever goes wrong is a failed result. */
export interface AgentDriver {
  /** Starts one process. When `result` settles, that process and all that it started are gone. */
  start(request: AgentRequest, host: AgentHost): RunningAgent;
  /** The result of a call whose runner died, if its raw stream shows that it had finished. */
  recover(rawFile: string): AgentResult | undefined;
}

/** An agent's command after it has been found and has answered. */
export interface AgentProgram extends AgentDefinition {
  /** Absolute. */
  command: string;
  /** What the definition sets, and what it takes to start the program, such as a longer PATH. */
  env: Record<string, string>;
  version: string;
}

/**
 * `read`: no shell and no edits. `inspect`: a shell that the sandbox keeps from changing tracked files. `run`: a shell
 * in a worktree that is thrown away. `write`: edits too.
 */
export type Access = 'read' | 'inspect' | 'run' | 'write';

export interface AgentSandbox {
  /** With no `worktree`, the agent only reads the person's checkout. */
  policy: Policy;
  /** The folder of the launcher and its scripts. */
  tools: string;
  /** A temp folder that stays with the worktree. */
  temp: string;
}

export interface AgentRequest {
  program: AgentProgram;
  cwd: string;
  /** The whole environment. The driver adds only what its protocol needs, and `program.env`. */
  env: NodeJS.ProcessEnv;
  /** Marks the process and all that it starts, so that they can be found after a crash. */
  mark: string;
  prompt: string;
  access: Access;
  /** Unset where nothing is confined. */
  sandbox?: AgentSandbox;
  /** Whether it gets web tools, and the person's MCP servers. */
  web?: boolean;
  mcp?: boolean;
  model?: string;
  /** The conversation to continue. */
  resume?: string;
  /** A JSON Schema for the reply. The caller validates what arrives. */
  schema?: object;
  /** Whether the agent leads named teammates. */
  team?: boolean;
  projectInstructions: boolean;
  /** Past this many tool calls the agent may only give its reply. */
  toolBudget?: number;
  /** Neither limit counts time spent in `AgentHost.ask`. `idleMs` is silence with no tool call open. */
  agentMs: number;
  idleMs: number;
  /** What this call may still spend. */
  budgetUsd?: number;
  /** Gets all that the process prints, after `AgentHost.redact` and before it is acted on. */
  rawFile: string;
}

export interface AgentHost {
  /** Called before the prompt is sent. If it throws, the prompt is not sent. */
  started(process: ProcessId, conversation: string): void;
  activity(activity: Activity): void;
  /** Judges each tool call that could change something. */
  guard(use: ToolUse): Verdict;
  /** Asks a person about a call that the guard left open. `withdrawn` fires when the agent no longer waits. */
  ask(use: ToolUse, withdrawn: AbortSignal): Promise<Decision>;
  redact(text: string): string;
}

export interface RunningAgent {
  result: Promise<AgentResult>;
  /** Passes a person's message on. False when the agent can no longer take one. */
  tell(text: string): boolean;
  stop(): void;
}

export type ToolUse = { tool: string; teammate?: string } & (
  | { kind: 'write'; paths: string[] }
  | { kind: 'shell'; command: string }
  | { kind: 'other'; detail: string; reads?: string }
);

/** `outside`: the command is one that runs outside the sandbox. */
export type Decision = { allow: true; outside?: boolean } | { allow: false; reason: string };
export type Verdict = Decision | 'ask';

/** What a person sees of an agent at work. `teammate` is set when it is a teammate's doing, not the lead's. */
export type Activity = { teammate?: string } & (
  | { kind: 'start'; model: string; cwd: string }
  | { kind: 'text'; text: string }
  | { kind: 'tool'; tool: string; detail: string }
  | { kind: 'denial'; tool: string; reason: string }
  | { kind: 'hook'; name: string; result: string }
  | { kind: 'retry'; attempt: number; waitMs: number; cause: string }
  | { kind: 'spawn'; name: string; type: string; prompt: string }
  | { kind: 'teammate-ended'; name: string; ok: boolean; summary: string }
  | { kind: 'message'; to: string; text: string }
  /** Something about the call itself, such as an unreadable line or an ability that the agent lacks. */
  | { kind: 'notice'; text: string }
);

export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Denial {
  tool: string;
  detail: string;
  reason: string;
}

export type FailureKind =
  /** The account: these pause the run and cost no attempt. */
  | 'sign-in'
  | 'billing'
  | 'usage-limit'
  /** The model's service or the network is away. This is waited out, and costs no attempt. */
  | 'outage'
  /** `budgetUsd` of the request was reached. */
  | 'budget'
  /** `agentMs` or `idleMs` was reached. */
  | 'timeout'
  /** It kept calling tools past `toolBudget`. */
  | 'tool-budget'
  /** `resume` names a conversation that the agent does not have, or it cannot continue any. */
  | 'lost-conversation'
  /** It could not give a reply that fits `schema`. */
  | 'no-reply'
  /** `RunningAgent.stop` was called. */
  | 'stopped'
  | 'error';

export interface Failure {
  kind: FailureKind;
  message: string;
  /** When a usage limit ends, in milliseconds since 1970. */
  resetsAt?: number;
}

export interface AgentResult {
  /** Unset on success. */
  failure?: Failure;
  /** The last words of a call that succeeded. Never an error's text. */
  text: string;
  /** The structured reply, not yet validated. */
  reply?: unknown;
  /** Set once the conversation exists and can be continued. */
  conversation?: string;
  /** The total of the whole conversation, earlier calls included. Unset where the agent reported none. */
  conversationUsd?: number;
  /** Of this call alone. */
  tokens: Tokens;
  turns: number;
  denials: Denial[];
  /** Whether a tool call was refused for being past `toolBudget`. */
  outOfTools: boolean;
}
