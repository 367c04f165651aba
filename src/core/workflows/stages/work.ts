import { chosenAttempt } from '../../journal/attempts';
import type { Cause, CheckResult, Proof } from '../../journal/events';
import { factsOf, type RunState, type Task } from '../../journal/state';
import type { PlanTask } from '../../plans/plan';
import { briefText, goalOf } from '../../prompts/building';
import { compose, section, taskSections } from '../../prompts/sections';
import type { Role } from '../../roles';
import type { Scope } from '../../scopes/scope';
import type { AgentCall, Run } from '../run';
import type { LeasedWorktree } from '../world';
import { usableCheck } from './integration';
import type { Attempted } from './proof';

/** Work is one subject's change on its way through writing, testing, review and merging. Stages update it in place. */
export interface Work {
  /** The subject is a task's or member's id, or is empty for the run as a whole. */
  subject: string;
  /** The label starts the names of the work's reports and logs, such as `task-1`. */
  label: string;
  /** The title becomes the subject of its commit. */
  title: string;
  brief: string;
  scopes: Scope[];
  verify: string[];
  /** `base..head` is the change. */
  base: string;
  head: string;
  /** A reviewer has seen the work up to this commit. */
  reviewed?: string;
  /** That review was of a claim that no change is needed. */
  reviewedUnchanged?: boolean;
  /** This counts the fix rounds so far, those of earlier jobs included. */
  round: number;
  /** This job started from this round. */
  firstRound: number;
  /** This counts how often the merge queue has sent the work back. */
  repairs: number;
  worktree?: LeasedWorktree;
  /** The worktree holds edits that could not be committed. */
  uncommitted?: boolean;
  /** An earlier job's try ended at this commit, which is not in the worktree. The next fixer is told so. */
  unmerged?: string;
  /** The last commit was rejected with these words. */
  rejection?: string;
  /** The work's first writer had this conversation. */
  conversation?: string;
  report?: string;
  /** Work on the whole branch carries what its tasks' implementers doubted. */
  concerns?: string[];
  fixReport?: string;
  fixSummary?: string;
  check?: CheckResult;
  /** The tests of `head` have been tried without the change. */
  attempted?: Attempted;
  /** This holds the proofs of each commit that has been green. */
  proofs?: Proof[];
  /** This says what each fix round did, for agents that were not there. */
  history: string[];
  /** This commit is green and reviewed, and settles some findings without raising any. */
  passed?: { head: string; round: number };
  /** Blocked work has been merged up to this fix round. */
  mergedRound?: number;
  /** A task that works beside others has this. It returns once none of them is writing in these paths. */
  waitForPaths?: (paths: string[]) => Promise<void>;
  /** These members of a squad write beside it. They are merged with no resolver, so a path goes to only one. */
  rivals?: string[];
  /** The work is this one of several attempts. */
  attempt?: number;
  /** Its base has all that was merged of the subject taken out again. */
  replaces?: boolean;
  /** The fixer may hand a person's request to the planner. */
  mayEscalate?: boolean;
  /** A comment that a fixer has already replied to is left for the person. */
  leavesReplied?: boolean;
  /** The work is no task that could stay blocked, so its writer waits for the answer to a question. */
  waitsForAnswer?: boolean;
}

/** This says why work cannot go on. A stage that returns none has succeeded. */
export interface Blocked {
  blocked: string;
  cause?: Cause;
  /** The fixer found a person's request too large, and left it to the planner. */
  escalated?: boolean;
}

export function newWork(given: Omit<Work, 'firstRound' | 'repairs' | 'history'>): Work {
  return { ...given, firstRound: given.round, repairs: 0, history: [] };
}

export function labelOf(taskId: string): string {
  return `task-${taskId.replace(/^T(?=\d+$)/, '')}`;
}

/** Counts the fix rounds that a subject has had in earlier jobs. */
export function roundsSoFar(state: RunState, subject: string): number {
  const facts = [...factsOf(state, 'work.committed'), ...factsOf(state, 'round.ended')];
  return Math.max(0, ...facts.filter((fact) => fact.subject === subject).map(({ round }) => round));
}

export function briefOfTask(state: RunState, task: PlanTask): string {
  const constraints = [state.plan?.plan.constraints ?? '', state.spec.constraints ?? ''];
  const dependencies = state.tasks.filter(({ id }) => task.depends.includes(id));
  return briefText(
    task,
    { goal: goalOf(state.spec, state.plan?.plan), constraints, check: usableCheck(state), checkout: state.spec.root },
    dependencies,
  );
}

export function mergedWriters({ tasks }: RunState): Task[] {
  return tasks.filter(({ status, planned, reverted }) => status === 'done' && !planned.readonly && !reverted);
}

/** This is the brief of work on the run as a whole. */
export function briefOfRun(state: RunState): string {
  const { spec, plan, rulings } = state;
  return compose(
    taskSections({ task: spec.assignment, constraints: spec.constraints }),
    section('Global Constraints', plan?.plan.constraints),
    section(
      'Tasks Merged',
      mergedWriters(state).map(
        ({ id, planned }) => `${id}: ${planned.goal}. Accepted on: ${planned.accept.slice(0, 1000)}`,
      ),
    ),
    section(
      'Left Out on Purpose',
      rulings.filter(({ finding }) => !finding).map(({ what }) => what),
    ),
  );
}

/** Finds the conversation in which a subject's own agent last worked. */
export function conversationOf(
  state: RunState,
  subject: string,
  attempt = chosenAttempt(state, subject),
): string | undefined {
  const roles = ['agent', 'member', 'lead', 'implementer', 'fixer'];
  return state.calls.findLast(
    (call) => call.subject === subject && call.attempt === attempt && call.resumable && roles.includes(call.role),
  )?.conversation;
}

/** Returns the parts of a call that name the agent and say where it works. */
export function callOn(
  work: Work,
  role: Role,
): Pick<AgentCall, 'role' | 'subject' | 'name' | 'log' | 'commit' | 'worktree'> {
  const { subject, label, head: commit, worktree } = work;
  const who = subject || (role.startsWith(label) ? '' : label);
  return {
    role,
    subject,
    name: `${who} ${role}`.trim(),
    log: [who, role].filter(Boolean).join('-'),
    commit,
    worktree,
  };
}

/** Names the holder of the work's worktree. No id has a space. */
export function holderOf({ subject, label = '', attempt }: Pick<Work, 'subject'> & Partial<Work>): string {
  return attempt === undefined ? `work-${subject || label}` : `work-${subject} ${attempt}`;
}

/** Gives the work a worktree at `commit` if it has none. One that was kept from an earlier job comes as it was left. */
export async function takeWorktree(run: Run, work: Work, commit = work.head): Promise<LeasedWorktree> {
  if (work.worktree) return work.worktree;
  work.worktree = await run.lease('lease', holderOf(work), commit);
  return work.worktree;
}

/** A worktree that holds uncommitted edits is kept. */
export async function releaseWorktree(run: Run, work: Work): Promise<void> {
  if (!work.worktree || work.uncommitted) return;
  await run.release('release', work.worktree);
  work.worktree = undefined;
}
