import type { Access, Denial, FailureKind } from '../agents/driver';
import type { Fact, PauseKind, RunSpec } from '../journal/events';
import type { RunState } from '../journal/state';
import type { Role } from '../roles';
import type { Scope } from '../scopes/scope';
import type { Settings } from '../settings/settings';
import type { SquadMember, Teammate } from '../skills/skill';
import type { LeasedWorktree, World } from './world';

/**
 * A workflow is a plain async function of a `Run`. On resume it is called again from the top, and each step that has
 * finished returns what it recorded. So whatever could differ between two calls (the state, the clock, git, a person,
 * who finishes first) must enter through a step. Journals hold the names and values of steps, so never rename either.
 *
 * A stop, a pause or a fault is never a step's outcome: the step does not return, and runs again on resume.
 */
export interface Run {
  readonly id: string;
  readonly spec: RunSpec;
  /** A resume may change the settings, so a decision that depends on them belongs in a step. */
  readonly settings: Settings;
  /** Returns the same run, with `name/` before the names of its steps. Each full name may be used once. */
  nested(name: string): Run;
  /** `action` must be safe to repeat, and its value must be plain JSON. */
  step<T>(name: string, action: (world: World) => Promise<T> | T): Promise<T>;
  /** Takes a step that only reads the run's state. */
  read<T>(name: string, read: (state: RunState) => T): Promise<T>;
  /** Works out a value that is the same on each replay and too large to record. */
  derive<T>(action: (world: World) => Promise<T>): Promise<T>;
  record(name: string, ...facts: Fact[]): void;
  /** Waits for whichever finishes first, and takes it out of `running`. */
  first<T>(name: string, running: Map<string, Promise<T>>): Promise<T>;
  /** Resolves once the run has had more than `seen` words from a person. It is no step, and is meant for `first`. */
  nextWord(seen: number): Promise<void>;
  agent(name: string, call: AgentCall): Promise<AgentOutcome>;
  /** Leases a set-up worktree at `commit`. If `holder` still has one, that is returned as it was left. */
  lease(name: string, holder: string, commit: string): Promise<LeasedWorktree>;
  /** Gives a worktree back. Edits that are not committed by then are lost. */
  release(name: string, worktree: LeasedWorktree): Promise<void>;
  /** Pauses the run, and returns once a person has resumed it. */
  pause(name: string, kind: PauseKind, reason: string): Promise<void>;
  /** Fails the run, and returns once a person has resumed it. */
  fail(name: string, reason: string): Promise<void>;
}

export interface AgentCall {
  role: Role;
  subject: string;
  name: string;
  log: string;
  prompt: string;
  access: Access;
  /** The commit that the agent works on. Without one, it reads the user's checkout. */
  commit?: string;
  /** The worktree that has `commit`. Without one, a worktree is borrowed for the call. */
  worktree?: LeasedWorktree;
  scopes?: Scope[];
  /** These shell commands need no permission, besides those of the settings. */
  commands?: string[];
  /** The reply must fit this JSON Schema. */
  schema?: object;
  /** If the conversation cannot be continued, `recap` goes before the prompt and must make up for it. */
  continues?: { conversation: string | undefined; recap: string };
  toolBudget?: number;
  escalate?: boolean;
  /** The call is for this one of several attempts. A writer with none goes on with the chosen one. */
  attempt?: number;
  member?: SquadMember;
  teammates?: Teammate[];
}

/** `moved` means that an agent which may only read changed its worktree, so its answer does not count. */
export type CallFailure =
  Exclude<FailureKind, 'sign-in' | 'billing' | 'usage-limit' | 'outage' | 'budget' | 'lost-worker'> | 'moved';

export interface AgentOutcome {
  failure?: { kind: CallFailure; message: string };
  text: string;
  reply?: unknown;
  conversation?: string;
  denials: Denial[];
  outOfTools: boolean;
}
