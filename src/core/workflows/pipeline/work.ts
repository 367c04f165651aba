import type { CheckResult } from '../../journal/events';
import type { Role } from '../../roles';
import type { Scope } from '../../scopes/scope';
import { type AgentCall, type Run, STOPPED_BY_USER, type Workspace } from '../run';

/** One subject's change on its way through writing, testing, review and the merge queue. Its steps update it in place. */
export interface Work {
  /** A task's or member's id, or empty for the run as a whole. */
  subject: string;
  /** Starts the names of its reports and logs, such as `task-1`. */
  label: string;
  /** Its commit subject. */
  title: string;
  brief: string;
  scopes: Scope[];
  verify: string[];
  /** `base..head` is the change. */
  base: string;
  head: string;
  /** The last commit that a reviewer has seen. */
  reviewed?: string;
  /** Fix rounds so far, those of earlier jobs included. */
  round: number;
  /** The round that this job started from. */
  firstRound: number;
  /** How often the merge queue has sent it back. */
  repairs: number;
  workspace?: Workspace;
  /** Whether the workspace holds edits that could not be committed. */
  uncommitted?: boolean;
  /** The implementer's. */
  conversation?: string;
  report?: string;
  /** For the whole branch, what its tasks' implementers doubted. */
  concerns?: string[];
  /** What its last fixer said. */
  fixReport?: string;
  check?: CheckResult;
  /** What each fix round did, for those who were not there. */
  history: string[];
  /** The last commit that is green and reviewed, and that settles some findings without raising any. */
  passed?: { head: string; round: number };
  /** The fix round up to which it has been merged, although it is blocked. */
  mergedRound?: number;
  /** Set for a task that works beside others. Returns once none of them is writing in these paths. */
  waitForPaths?: (paths: string[]) => Promise<void>;
}

/** Why work cannot go on. A step that gives none has succeeded. */
export interface Blocked {
  blocked: string;
}

export function newWork(given: Omit<Work, 'firstRound' | 'repairs' | 'history'>): Work {
  return { ...given, firstRound: given.round, repairs: 0, history: [] };
}

export function labelOf(taskId: string): string {
  return `task-${taskId.replace(/^T(?=\d+$)/, '')}`;
}

export function isStoppedByUser(reason: string | undefined): boolean {
  return reason === STOPPED_BY_USER;
}

/** Who is called, and where. */
export function callOn(work: Work, role: Role): Pick<AgentCall, 'role' | 'subject' | 'name' | 'log' | 'place'> {
  const { subject, label, head: commit, workspace } = work;
  const who = subject || (role.startsWith(label) ? '' : label);
  return {
    role,
    subject,
    name: `${who} ${role}`.trim(),
    log: [who, role].filter(Boolean).join('-'),
    place: { commit, workspace },
  };
}

/** Gives the work a worktree at `commit` if it has none. One that was kept from an earlier job comes as it was left. */
export async function takeWorkspace(run: Run, work: Work, commit = work.head): Promise<Workspace> {
  if (work.workspace) return work.workspace;
  work.workspace = await run.lease('lease', `work-${work.subject || work.label}`, commit);
  return work.workspace;
}

/** A worktree that holds uncommitted edits is kept. */
export async function leaveWorkspace(run: Run, work: Work): Promise<void> {
  if (!work.workspace || work.uncommitted) return;
  await run.release('release', work.workspace);
  work.workspace = undefined;
}
