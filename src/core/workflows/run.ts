import type { Access, Denial, FailureKind } from '../agents/driver';
import type { Fact, Lease, PauseKind, RunSpec } from '../journal/events';
import type { RunState } from '../journal/state';
import type { Role } from '../roles';
import type { World } from '../runner/world';
import type { Scope } from '../scopes/scope';
import type { Settings } from '../settings/settings';
import type { SquadMember, Teammate } from '../skills/skill';

/**
 * All that a workflow may touch. A workflow is a plain async function that is called again from the top on resume, when
 * each step that has finished returns what it recorded. So whatever could differ between two calls (the state, the
 * clock, git, a person, who finishes first) enters through a step, and a name is used once in its scope.
 *
 * A stop, a pause or a fault is never a step's outcome: the step just never returns, and runs again on resume.
 */
export interface Run {
  readonly id: string;
  readonly spec: RunSpec;
  /** A resume may change them, so a decision that depends on them belongs in a step. */
  readonly settings: Settings;
  /** The same run, with `name/` before the names of its steps. */
  scope(name: string): Run;
  /** `action` must be safe to repeat, and its value plain JSON. */
  step<T>(name: string, action: (world: World) => Promise<T> | T): Promise<T>;
  /** A step that only reads the state. */
  look<T>(name: string, read: (state: RunState) => T): Promise<T>;
  /** For a value that is the same each time and too large to record. */
  derive<T>(action: (world: World) => Promise<T>): Promise<T>;
  record(name: string, ...facts: Fact[]): void;
  /** Waits for whichever finishes first, and takes it out of `running`. */
  first<T>(name: string, running: Map<string, Promise<T>>): Promise<T>;
  agent(name: string, call: AgentCall): Promise<AgentOutcome>;
  /** A worktree at `commit` that is ready to run, or the one that `holder` kept earlier, as it was left. */
  lease(name: string, holder: string, commit: string): Promise<Workspace>;
  /** Only once all in it that matters is committed. */
  release(name: string, workspace: Workspace): Promise<void>;
  /** Returns once a person has resumed the run. */
  pause(name: string, kind: PauseKind, reason: string): Promise<void>;
}

export interface Workspace extends Lease {
  holder: string;
}

/** A commit, in a workspace or else in a worktree that is borrowed for the moment. */
export interface Place {
  commit: string;
  workspace?: Workspace;
}

export interface AgentCall {
  role: Role;
  subject: string;
  name: string;
  log: string;
  prompt: string;
  access: Access;
  /** Unset: the user's checkout, which is only for reading. */
  place?: Place;
  scopes?: Scope[];
  /** Shell commands that need no permission, besides those of the settings. */
  commands?: string[];
  /** A JSON Schema for the reply. */
  schema?: object;
  /** `recap` goes before the prompt if the conversation cannot be continued, and must make up for it. */
  continues?: { conversation: string | undefined; recap: string };
  toolBudget?: number;
  escalate?: boolean;
  member?: SquadMember;
  teammates?: Teammate[];
}

/** `moved`: an agent that may only read changed its worktree, so what it says is void. */
export type CallFailure = Exclude<FailureKind, 'sign-in' | 'billing' | 'usage-limit' | 'outage' | 'budget'> | 'moved';

export interface AgentOutcome {
  failure?: { kind: CallFailure; message: string };
  text: string;
  reply?: unknown;
  conversation?: string;
  denials: Denial[];
  outOfTools: boolean;
}

export const STOPPED_BY_USER = 'interrupted by user';
