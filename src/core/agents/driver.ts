import type { ProcessId } from '../processes/identity';
import type { Policy } from '../sandbox/policy';
import type { AgentDefinition } from '../settings/settings';

/** A driver speaks one agent protocol. It never throws: whatever goes wrong becomes a failed result. */
export interface AgentDriver {
  /** Starts one process. When `result` settles, that process and all that it started are gone. */
  start(request: AgentRequest, host: AgentHost): RunningAgent;
  /**
   * Returns the result of a call whose runner died, if its raw stream shows that it had finished. A driver whose agent
   * can lead a team passes the call's activity to `replay`.
   */
  recover(rawFile: string, replay?: (activity: Activity) => void): AgentResult | undefined;
}

/** Describes an agent's command that has been found and has answered. */
export interface AgentProgram extends AgentDefinition {
  /** This is an absolute path. */
  command: string;
  /** Holds the definition's variables, and any that the program needs to start, such as a longer PATH. */
  env: Record<string, string>;
  version: string;
}

/**
 * `read` allows no shell and no edits. `inspect` adds a shell that the sandbox keeps from changing tracked files. `run`
 * has a shell in a worktree that is thrown away. `write` also allows edits.
 */
export type Access = 'read' | 'inspect' | 'run' | 'write';

export interface AgentSandbox {
  /** If the policy has no `worktree`, the agent only reads the person's checkout. */
  policy: Policy;
  /** This folder holds the launcher and its scripts. */
  tools: string;
  /** This temp folder lasts as long as the worktree. */
  temp: string;
}

export interface Image {
  /** This is a media type, such as `image/png`. */
  type: string;
  bytes: Buffer;
}

export interface AgentRequest {
  program: AgentProgram;
  cwd: string;
  /** This is the person's checkout, of which `cwd` may be a worktree. */
  checkout?: string;
  /** This is the whole environment. The driver adds only `program.env` and what its protocol needs. */
  env: NodeJS.ProcessEnv;
  /** Marks the process and all that it starts, so that they can be found after a crash. */
  mark: string;
  prompt: string;
  /** The prompt names a file for each. A driver sends them along if its agent may be unable to open those. */
  images?: Image[];
  access: Access;
  /** This is unset when the sandbox is off. */
  sandbox?: AgentSandbox;
  /** These say whether the agent gets web tools, and the person's MCP servers. */
  web?: boolean;
  mcp?: boolean;
  model?: string;
  /** Names the conversation to continue. */
  resume?: string;
  /** The reply should fit this JSON Schema. The caller validates what arrives. */
  schema?: object;
  /** Is true when the agent leads named teammates. */
  team?: boolean;
  projectInstructions: boolean;
  /** Past this many tool calls the agent may only give its reply. */
  toolBudget?: number;
  /** Neither limit counts time spent in `AgentHost.ask`. `idleMs` limits silence while no tool call is open. */
  agentMs: number;
  idleMs: number;
  /** The call may spend this much. */
  budgetUsd?: number;
  /** This file gets all that the process prints, after `AgentHost.redact` and before it is acted on. */
  rawFile: string;
}

export interface AgentHost {
  /** The driver calls this before it sends the prompt. If this throws, the prompt is not sent. */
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
  /** Passes on a person's message. Returns false when the agent can no longer take one. */
  tell(text: string): boolean;
  stop(): void;
}

/** `askedBy` names the person's own setting that wants a question about this call, whatever Muster allows. */
export type ToolUse = { tool: string; teammate?: string; askedBy?: string } & (
  | { kind: 'write'; paths: string[] }
  | { kind: 'shell'; command: string }
  | { kind: 'other'; detail: string; reads?: string }
);

/** `outside` is set for a command that runs outside the sandbox. */
export type Decision = { allow: true; outside?: boolean } | { allow: false; reason: string };
export type Verdict = Decision | 'ask';

/** An activity is what a person sees of an agent's work. `teammate` is set when a teammate did it, not the lead. */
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
  /** A notice is about the call itself, such as an unreadable line or an ability that the agent lacks. */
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
  /** These three are problems with the account. They pause the run and cost no attempt. */
  | 'sign-in'
  | 'billing'
  | 'usage-limit'
  /** The model's service or the network is down. The run waits for it, and this costs no attempt. */
  | 'outage'
  /** `budgetUsd` of the request was reached. */
  | 'budget'
  /** `agentMs` or `idleMs` was reached. */
  | 'timeout'
  /** The agent kept calling tools past `toolBudget`. */
  | 'tool-budget'
  /** `resume` names a conversation that the agent does not have, or it cannot continue any. */
  | 'lost-conversation'
  /** The call's worker died, froze or was shut down. Another call is made, and this costs no attempt. */
  | 'lost-worker'
  /** The agent could not give a reply that fits `schema`. */
  | 'no-reply'
  /** `RunningAgent.stop` was called. */
  | 'stopped'
  | 'error';

export interface Failure {
  kind: FailureKind;
  message: string;
  /** The usage limit ends at this time, in milliseconds since 1970. */
  resetsAt?: number;
}

export interface AgentResult {
  failure?: Failure;
  /** Holds the agent's whole report if the call succeeded. It never holds an error's text. */
  text: string;
  /** The structured reply has not been validated yet. */
  reply?: unknown;
  /** This is set once the conversation exists and can be continued. */
  conversation?: string;
  /** This covers the whole conversation, earlier calls included. It is unset if the agent reported no cost. */
  conversationUsd?: number;
  /** These count only this call. */
  tokens: Tokens;
  turns: number;
  denials: Denial[];
  /** Is true if a tool call was refused for being past `toolBudget`. */
  outOfTools: boolean;
}
