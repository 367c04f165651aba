import type { Assignment } from '../backlog/task';
import type { CommitRequest, CommitResult } from '../git/commit';
import type { MergeResult } from '../git/merge';
import type { Standing } from '../git/standing';
import type { Answer, Cause, CheckResult, Fact, Lease, NewQuestion, Range } from '../journal/events';
import type { Member, RunState } from '../journal/state';
import type { Plan } from '../plans/plan';
import type { Scope } from '../scopes/scope';
import type { SandboxMend } from '../settings/settings';
import type { SchedulerSkill } from '../skills/skill';
import type { Answered, Need } from './grants';
import type { Proofs } from './proving';
import type { PullRequest } from './syncing';

/**
 * All that a workflow's step may do. The runner implements it with git and processes, and `test/memory` implements it
 * in memory. Journals hold what these methods return, so the fields of those values keep their names.
 */
export interface World extends Services {
  /** The step's full name is unique in the run. */
  key: string;
  state: RunState;
  /** The person gave `--yes` to the resume or the landing that started this runner. */
  yes: boolean;
  canAsk: boolean;
  /** A person is here, or has left the run to itself and may come back. No scheduler is waiting for the run. */
  mayBeAnswered: boolean;
  /** Records facts at once, and again if the step is repeated. */
  note(...facts: Fact[]): void;
  /** Asks the step's one question. With no one to ask, the run pauses. */
  ask(question: NewQuestion): Promise<Answer>;
  /** Asks like `ask`, but gives up and returns undefined once `isMoot` holds. */
  askUnless(question: NewQuestion, isMoot: (state: RunState) => boolean): Promise<Answer | undefined>;
  /** Asks the step's one question if someone may answer, and waits for no longer than `limits.answerMinutes`. */
  askForAWhile(question: NewQuestion): Promise<void>;
  /** Asks a question that holds nothing up, and that outlives the step and its job. */
  pose(question: NewQuestion): void;
  /** Waits for a person's next word, for as long as an agent's question may yet be answered. Says whether one came. */
  awaitWord(seen: number): Promise<boolean>;
  /** Returns the answer that this step's question already has, which counts before `yes`. */
  answer(): Answer | undefined;
  /** Widens this run's sandbox, and saves that in the project's settings. */
  mendSandbox(mend: SandboxMend): Promise<void>;
  /** Reads a report's file, which a person may have edited. */
  report(name: string): { file: string; text: string | undefined };
  /** Says what the plan's tasks may cost, if earlier runs in this repository give a basis. */
  estimate(plan: Plan): string | undefined;
  /** `done` holds the ids of finished tasks, which a new plan may depend on. */
  readPlan(text: string, done: string[]): Promise<{ plan: Plan; problems: string[] }>;
}

export interface Services {
  worktrees: Worktrees;
  commits: Commits;
  branch: RunBranch;
  target: TargetBranch;
  pullRequest: PullRequest;
  packages: ReviewPackages;
  proofs: Proofs;
  scopeRequests: ScopeRequests;
  scheduling: Scheduling;
}

export interface LeasedWorktree extends Lease {
  holder: string;
}

export interface Worktrees {
  /** Runs the commands up to the first that is red. Without a `worktree`, one is borrowed. */
  check(commit: string, commands: string[], worktree?: LeasedWorktree): Promise<CheckResult | undefined>;
  /** Makes worktrees ready ahead of need, so that a set-up which fails does so before any agent is paid. */
  warmUp(commit: string, count: number): Promise<void>;
  /** Starts to make the worktrees that this many writers will need. Nothing waits for that. */
  addSpares(commit: string, writers: number): void;
  /** Returns the result if a recent run found the command green on the same files, under the same set-up. */
  greenBefore(commit: string, command: string): Promise<CheckResult | undefined>;
}

export type Commit = Pick<CommitRequest, 'parent' | 'message' | 'scopes' | 'conflicts' | 'askFirst' | 'keepCommits'> & {
  subject: string;
};

export interface Commits {
  commit(key: string, worktree: LeasedWorktree, request: Commit): Promise<CommitResult>;
  /** Moves the work at `head` onto `onto`, with its edits in place. Returns its new head, or undefined if it cannot. */
  catchUp(worktree: LeasedWorktree, head: string, onto: string): Promise<string | undefined>;
  /** Starts to merge `commit` into `onto`, for an agent to finish. Returns the files that conflict. */
  beginMerge(worktree: LeasedWorktree, onto: string, commit: string): Promise<string[]>;
  /** Saves the edits of a failed repair as a patch, and takes them out. */
  abandonMerge(key: string, worktree: LeasedWorktree, subject: string, onto: string): Promise<void>;
}

export interface Candidate {
  subject: string;
  head: string;
  /** The merge commit's message is made of `name` and `title`. */
  name: string;
  title?: string;
  /** If the candidate merges, these commands must be green too. */
  verify: string[];
}

export interface Merge {
  subject: string;
  before: string;
  after: string;
  /** The commit that undoes it gets this message, in place of the usual one. */
  message?: string;
}

/** A trial shows what the run's branch would become, and moves nothing. */
export interface Trial {
  /** The branch stood here, if it existed. */
  from?: string;
  head: string;
  merged: Merge[];
  refused: ({ subject: string } & Exclude<MergeResult, { head: string }>)[];
  /** There is no check where nothing merged or there is nothing to run. */
  check?: CheckResult;
}

export interface RunBranch {
  /** New work builds on this commit. */
  readonly head: string;
  /** Returns the branch's head if it has changed any of these paths since `base`. */
  headIfChanged(base: string, paths: string[]): Promise<string | undefined>;
  /** Returns those of the commits that are not in the branch's history. */
  lacking(commits: string[]): Promise<string[]>;
  /** Waits for the check that was begun ahead of a task's merge, and returns the tasks that it covered. */
  checkedWith(subject: string): Promise<string[]>;
  tryMerges(candidates: Candidate[], commands: string[]): Promise<Trial>;
  /** Undoes the merges in the order given. */
  tryReverts(merges: Merge[], message: string, commands: string[]): Promise<Trial>;
  /** Returns false if the branch is no longer where the trial found it, which calls for a new trial. */
  move(trial: Pick<Trial, 'from' | 'head'>): Promise<boolean>;
  /**
   * Moves the branch from `from` to take in `to`, which is the target with the run's work. Returns the branch's head, or
   * undefined if it is no longer at `from`.
   */
  follow(from: string, to: string, standing: Standing): Promise<string | undefined>;
}

export interface Comparison {
  /** The work goes into the files of the checkout. */
  asEdits: boolean;
  /** Parts that have landed before are looked for too. */
  again: boolean;
}

export interface Arrival {
  branch: string;
  asEdits: boolean;
  /** A change that lands as one commit gets this message. */
  message: string;
}

/** `head` is the merged result, unless the merge was refused. */
export interface PartTrial extends Pick<Trial, 'head' | 'check'> {
  /** With `gone`, git no longer has the commit to merge into. */
  refused: (Exclude<MergeResult, { head: string }> | { gone: true })[];
  /** A resolver merges the part into this commit, which has the target's files and descends from the part's base. */
  ours?: string;
  /** These are the subjects of the target's commits in the files that conflict. */
  gained?: string[];
}

/** The run lands on this branch. A method that refuses a change returns the reason, and has changed nothing. */
export interface TargetBranch {
  tipOf(branch: string): Promise<string | undefined>;
  isCheckedOut(branch: string): Promise<boolean>;
  /** Returns undefined if the branch is gone. */
  compare(branch: string, head: string, comparison: Comparison): Promise<Standing | undefined>;
  /** Describes what the user has been working on in their checkout. */
  recentChanges(): Promise<string | undefined>;
  /** Merges exactly this part into `onto`, and runs the commands on the result. It moves no branch. */
  tryPart(onto: string, part: Range, arrival: Arrival, commands: string[]): Promise<PartTrial>;
  /** Makes one commit on `tip` with the files of `head`. Its message lists the commits of `own`. */
  squash(tip: string, head: string, message: string, own?: Range): Promise<MergeResult>;
  /** In these three, `change.base` is where the target must still stand. */
  advance(branch: string, change: Range): Promise<string | undefined>;
  writeEdits(branch: string, change: Range): Promise<string | undefined>;
  openPullRequest(
    branch: string,
    change: Range,
    title: string,
    draft: boolean,
  ): Promise<{ url: string } | { refusal: string }>;
}

/** A package is what a reviewer reads: the commits, the stat and the diff. */
export interface ReviewPackages {
  /** Starts on a package that is likely to be wanted. */
  prepare(subject: string, base: string, head: string): void;
  /** Also saves the package as the report `name`. Returns undefined if it is too large to review. */
  take(subject: string, name: string, base: string, head: string): Promise<string | undefined>;
}

/** This is the work that asks for a wider scope. Its edits are in `dir`, and build on `head`. */
export interface Asker {
  subject: string;
  scopes: Scope[];
  verify: string[];
  dir: string;
  head: string;
}

export interface ScopeRequests {
  /** `changed` says that the agent has already made its change there. */
  answer(asker: Asker, needs: Need[]): Promise<(Answered & { changed: boolean })[]>;
  /** Takes a path for a squad's member, or returns the other member that has it. */
  claim(subject: string, path: string, others: Member[]): string | undefined;
  /** Returns the reason if no person grants the paths. */
  askPerson(subject: string, needs: Need[]): Promise<string | undefined>;
}

/** This names a backlog task, and the run that is to do it. */
export interface Picked {
  assignment: Assignment;
  run: string;
}

export interface TaskResult {
  blocked?: string;
  cause?: Cause;
  /** A task that changed nothing has no head. */
  head?: string;
  /** These checks are known to be green at `head`. */
  checks: Fact[];
  /** The task's run has opened this pull request. */
  url?: string;
}

export interface Scheduling {
  timeAfter(ms: number): number;
  /** Takes the next task at the time `due`. After the first, an empty backlog ends the scheduler without that wait. */
  pick(due: number, config: SchedulerSkill['config'], first: boolean): Promise<Picked | undefined>;
  /** Returns false if someone else has taken the task, or if it has come to wait for another. */
  claim(pick: Picked): Promise<boolean>;
  /** Starts the task's run on `base`, or resumes it. A pause for the account or the budget pauses the scheduler too. */
  run(pick: Picked, base: string | null): Promise<TaskResult>;
  /** Moves the task in the backlog to show how it ended. */
  file(pick: Picked, blocked?: string, cause?: Cause): Promise<void>;
}
