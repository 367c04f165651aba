import type { Activity, AgentResult, Decision, ToolUse } from '../agents/driver';
import type { CheckResult, RunSpec } from '../journal/events';
import type { RunState } from '../journal/state';
import type { ProcessId } from '../processes/identity';
import type { Settings } from '../settings/settings';
import type { AgentCall } from '../workflows/run';
import type { Opening } from './opening';

// This is all that passes between a runner and a worker. With any change, raise `PROTOCOL` in queue/server.ts.

/** Prompts and outputs name files in these folders, which each machine has somewhere else. */
export interface Folders {
  worktree: string;
  runs: string;
  reports: string;
}

/** The path is relative to the folder, and the content is in base64. */
export interface SentFile {
  folder: 'runs' | 'reports';
  path: string;
  content: string;
}

export interface Repository {
  /** This is the same for all clones of a project that have the same folder name. */
  name: string;
  /** A shallow clone lacks the parents of these commits. */
  shallow: string[];
}

/** A person can widen these while an agent works. */
export interface Leeway {
  grants: RunState['history'];
  allowed: string[];
}

export interface AgentWork extends Leeway {
  kind: 'agent';
  call: AgentCall;
  agent: string;
  model?: string;
  /** The worker adds what the agent's tools are, which depends on its own sandbox. */
  opening: Opening;
  budgetUsd?: number;
  /** The worktree holds agents' work, which may be what breaks the set-up. The agent then starts without one. */
  mayLackSetup: boolean;
  files: SentFile[];
}

export type CommandWork = { kind: 'check'; commands: string[] } | { kind: 'once'; command: string; limitMs?: number };

export interface Order<Work = AgentWork | CommandWork> {
  run: { id: string; spec: RunSpec; settings: Settings };
  repository: Repository;
  folders: Folders;
  head: string;
  /** This is `head`, or a commit on it that holds the uncommitted work. */
  tip: string;
  work: Work;
}

export interface AgentDone {
  result: AgentResult;
  /** A reader changed what it was only to read. */
  moved: boolean;
  /** The parcel `edits` is a bundle of `to`, which holds the files as the agent left them. */
  edits?: { to: string };
}

export interface CommandsDone {
  results: CheckResult[];
  files: SentFile[];
}

/** A worker that could not do an order says why. With neither field, it gave the order up, and another may do it. */
export interface Receipt<Done> {
  worker: string;
  done?: Done;
  error?: string;
}

export type Request = { type: 'want'; had: string[] } | { type: 'ask'; use: ToolUse };
/** `want` is answered with the name of a parcel. */
export type Reply = Decision | string;

export type Up =
  | (Request & { id: string })
  | { type: 'withdraw'; id: string }
  | { type: 'started'; worker: string; process: ProcessId; conversation: string }
  | { type: 'activity'; activity: Activity }
  | { type: 'note'; tag: string; detail: string }
  | { type: 'taken' }
  | { type: 'ended' };

export type Down =
  | { type: 'reply'; id: string; reply: Reply }
  | ({ type: 'leeway' } & Leeway)
  | { type: 'tell'; text: string }
  | { type: 'stop' }
  /** A new runner has taken the order up, and must be told again what is still open. */
  | { type: 'hello' };

/** Returns a copy of a JSON value whose texts name the folders `to` in place of `from`. */
export function withFolders<T>(value: T, from: Folders, to: Folders): T {
  const names = Object.keys(from) as (keyof Folders)[];
  const move = (text: string): string => names.reduce((sum, name) => sum.split(from[name]).join(to[name]), text);
  return JSON.parse(JSON.stringify(value), (_, item) => (typeof item === 'string' ? move(item) : item));
}
