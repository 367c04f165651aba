import type { Denial, Failure, Tokens } from '../agents/driver';
import type { Assignment } from '../backlog/task';
import type { Plan } from '../plans/plan';
import type { ProcessId } from '../processes/identity';
import type { Role } from '../roles';
import type { Scope } from '../scopes/scope';
import type { SandboxMend, Settings } from '../settings/settings';
import type { Skill } from '../skills/skill';
import type { AttemptFact } from './attempt-facts';

/** Journals are kept for good: add fields and events freely, but raise this and migrate to change what one means. */
export const JOURNAL_VERSION = 1;

/**
 * Each line of the journal is one event. `at` is in milliseconds since 1970. `afterCrash` marks the first event since a
 * runner died, so that the time in between does not count as work.
 */
export type RunEvent = EventBody & { at: number; afterCrash?: true };

export type EventBody =
  | { type: 'run.created'; version: number; id: string; spec: RunSpec; settings: Settings }
  /** A runner has taken the run over. */
  | { type: 'run.started'; settings?: Settings }
  | ({ type: 'run.ended' } & Ending)
  /** The runner waits for a time to come, or with no `hold` has stopped waiting. */
  | { type: 'run.held'; hold?: Hold }
  | { type: 'job.added'; job: Job }
  | { type: 'job.ended'; job: number; outcome: Outcome }
  | { type: 'step.done'; key: string; value?: unknown }
  /** With a `key`, the facts are a workflow's step, and a replay does not record them again. */
  | { type: 'facts.recorded'; key?: string; facts: Fact[] }
  | ({ type: 'agent.started' } & CallStart)
  /** With an `outcome`, it also ends the call's step. Without one the call is to be continued. */
  | ({ type: 'agent.ended'; call: number; outcome?: unknown } & CallEnd)
  | { type: 'question.asked'; question: Question }
  /** With no `answer` it was withdrawn. */
  | { type: 'question.closed'; id: string; answer?: Answer }
  | { type: 'workspace.leased'; key: string; holder: string; lease: Lease }
  | { type: 'workspace.released'; key: string; holder: string };

/** A run freezes this when it starts. */
export interface RunSpec {
  skill: Skill;
  assignment: Assignment;
  /** The run was started in this checkout. */
  root: string;
  /** The person was in this folder below `root`. */
  folder?: string;
  /** The run started from this branch and lands on it. It is null on a detached HEAD. */
  target: string | null;
  /** The name of the run's branch is this and the run's id. Without it, that name begins with `muster/`. */
  branchPrefix?: string;
  /** The run builds on this commit, which is `snapshot` if there is one. It is null in a repository with no commit. */
  base: string | null;
  /** This commit holds the uncommitted work that was included. */
  snapshot?: string;
  mode?: string;
  constraints?: string;
  model?: string;
  /** The user gave this plan. */
  plan?: { file: string; text: string; plan: Plan };
  /** Plans are approved without asking. */
  yes?: boolean;
  land: boolean;
  /** The run lands by itself as a pull request. A scheduler opens one for each task. */
  pullRequest?: { draft: boolean };
  /** On a subscription nobody is charged the dollars that an agent reports, so they are shown as estimates. */
  estimatedCost: boolean;
  /** A scheduler runs each task with this skill. */
  taskSkill?: Skill;
  /** The run reviews the change from `review.base` to its own `base`. An `untrusted` change is a stranger's code. */
  review?: { base: string; fix?: boolean; untrusted?: boolean; pullRequest?: string };
  attached?: AttachedFile[];
  /** This scheduler started the run. */
  parent?: string;
}

/** A person has attached this file, and the run keeps a copy. */
export interface AttachedFile {
  /** This is the file's name, or its path if it is in the repository. */
  name: string;
  /** The copy's path is relative to the folder of all runs, so a run that this one starts finds it too. */
  copy: string;
}

export type LandingForm = 'merge' | 'squash' | 'pr';

/** A job is one thing that a runner is asked to do. A run begins with one `work` job, and people add others. */
export type Job =
  /** Does whatever is not done yet. `only` narrows the retries to one member or task, or if empty to none. `fix` is for a review. */
  | { kind: 'work'; only?: string; replan?: boolean; fix?: boolean }
  /** Fixes the findings that a person has raised. `onlyNew` leaves those that have had a reply. */
  | { kind: 'changes'; onlyNew?: boolean }
  /** Tests, reviews and merges a person's own commits. With no `range`, they are part of the run's change already. */
  | { kind: 'edits'; subject: string; range?: Range }
  /** With `onlyNew`, work that has landed before does not land again, even if the person has taken it out. */
  | { kind: 'land'; form: LandingForm; onlyNew?: boolean; draft?: boolean }
  /** With `retry`, findings that an earlier sync could not fix are tried again. `trust` names a commit that may run. */
  | { kind: 'sync'; retry?: boolean; trust?: string }
  /** Puts another attempt in the place of the one that was merged. */
  | { kind: 'choose'; subject: string; attempt: number }
  | { kind: 'revert'; task: string };

/**
 * Why work did not finish. Code decides by this and never by the message beside it, and each surface words its own
 * advice from it. Journals of version 1 hold only the message.
 */
export type Cause =
  /** A person stopped the agent. */
  | { kind: 'stopped' }
  /** The agent lacks a decision, and asks this. */
  | { kind: 'question'; subject: string; text: string }
  /** These comments of a person are not settled, and only that person may drop them. */
  | { kind: 'comment'; subject: string; ids: string[] }
  | { kind: 'disk-full' }
  /** Git failed. The message says what a person has to put right before the run can go on. */
  | { kind: 'git' }
  /** The run's branch cannot move, because it is checked out or another branch is in the way of its name. */
  | { kind: 'branch' }
  /** The work needs paths that only a person can grant. `subject` is the name that `muster scope` takes. */
  | { kind: 'scope'; subject: string; paths: string[] }
  /** The run's branch conflicts with the branch that it lands on, and no one agreed to a resolver. */
  | {
      kind: 'conflict';
      target: string;
      /** This begins the name of the run's branch, as in `RunSpec`. */
      branchPrefix?: string;
      /** The target no longer has this commit, on which the work was built. */
      base?: string;
      asEdits?: boolean;
    }
  /** The run has no branch to land on, or the checkout that its edits go to has left that branch. */
  | { kind: 'no-target' }
  /** GitHub cannot be reached or its rate limit is used up, which passes by itself. */
  | { kind: 'github-away' }
  /** The run's new commits conflict with those that others have pushed to this remote branch. */
  | { kind: 'pushed-conflict'; branch: string }
  /** The pull request's commits up to `tip` run only once the person trusts them. */
  | { kind: 'strangers'; tip: string }
  /** A scheduler's task has a run of its own that is paused, or that a fault has halted. */
  | { kind: 'paused'; run: string };

export interface Outcome {
  ok: boolean;
  cause?: Cause;
  /** This tells a person the result, or why there is none. */
  message: string;
  /** It failed only because the check is red, so a correction that turns it green mends the run. */
  red?: boolean;
}

export type PauseKind = 'budget' | 'time' | 'sign-in' | 'billing' | 'usage-limit' | 'outage' | 'question' | 'failures';

export interface Ending {
  status: 'done' | 'failed' | 'paused' | 'stopped' | 'interrupted';
  reason?: string;
  cause?: Cause;
  pause?: PauseKind;
}

export interface Hold {
  kind: 'usage-limit' | 'outage' | 'schedule';
  until: number;
  /** The agent said this of an outage. */
  cause?: string;
}

export interface Range {
  base: string;
  head: string;
}

/** The change from `base` to `head` is the run's own. */
export interface Part extends Range {
  /** It was last merged into the target like this, perhaps with other parts, and with any conflict resolved. */
  merged?: Range;
  /** It arrived in the target, or in the checkout, as this change. */
  as?: Range;
  /** Its pull request has been merged, whether or not the person has pulled since. */
  onGitHub?: boolean;
}

export interface Lease {
  dir: string;
  /** The worktree was leased with HEAD at `head`, which builds on the commit `base` of the run's branch. */
  head: string;
  base: string;
}

export interface CallStart {
  /** The call serves this step. A step that is interrupted or has to wait takes several calls. */
  key: string;
  role: Role;
  /** The subject is a member's or task's id, or is empty. */
  subject: string;
  /** A writer works on this one of the subject's several attempts. */
  attempt?: number;
  /** Logs and trees show this name. */
  name: string;
  /** See `logFile`. */
  log: string;
  /** The settings know the agent by this name. */
  agent: string;
  model?: string;
  process: ProcessId;
  conversation: string;
  /** This names the call's file among the run's raw streams. */
  stream?: string;
  cwd?: string;
  /** The process and the conversation are on this worker. `cwd` is still the worktree here, which gets its edits. */
  worker?: string;
}

export interface CallEnd {
  failure?: Failure;
  /** This is the cost of this call alone. Some agents report none. */
  costUsd?: number;
  conversationUsd?: number;
  /** The conversation exists and can be continued. */
  resumable: boolean;
  tokens: Tokens;
  turns: number;
  denials: Denial[];
}

export interface Question {
  /** Questions are numbered Q1, Q2, … */
  id: string;
  /** This step waits for the answer. A permission or a scope has none, as it is asked only for a while. */
  key?: string;
  kind: 'permission' | 'scope' | 'plan' | 'red-base' | 'conflict' | 'decision';
  subject: string;
  /** The text is one line. */
  text: string;
  /** The detail is plain text, such as a command or a check's output. */
  detail?: string;
  /**
   * permission: once, run, always, deny. scope: grant, deny. plan: approve, send-back, cancel.
   * red-base: mend (where the sandbox is the cause), continue, cancel. conflict: resolve, cancel.
   * decision: answer, skip.
   */
  choices: Choice[];
  /** The person may edit this file before answering. */
  file?: string;
}

export type NewQuestion = Omit<Question, 'id' | 'key'>;

export interface Choice {
  id: string;
  label: string;
  /** A choice that takes words asks for them with this. */
  asks?: string;
}

export interface Answer {
  choice: string;
  text?: string;
}

export type Severity = 'critical' | 'important' | 'minor';

export interface NewFinding {
  /** The subject is a task or member, or is empty for the run as a whole. */
  subject: string;
  severity: Severity;
  problem: string;
  file?: string;
  line?: number;
  fix?: string;
  planMandated?: boolean;
  /** `file` and `line` refer to this commit. */
  commit: string;
  /** The finding was raised after this fix round, which is 0 for the first review. */
  round: number;
  by: Role | 'person';
  from?: Origin;
  /** A person asks for more work, and not for a correction. */
  request?: boolean;
  /** The request awaits the planner. */
  large?: boolean;
  /** A person's comment replies to this finding of the same subject. */
  replyTo?: string;
}

/** A finding came from this on the run's pull request. */
export interface Origin {
  /** This is the id of a comment or a review, or a check's commit and name. One key is raised only once. */
  key: string;
  url?: string;
  /** A comment has an author, and a check has a name. */
  author?: string;
  check?: string;
  /** The reply goes to this review thread. */
  thread?: string;
}

export interface Ruling {
  subject: string;
  finding?: string;
  what: string;
  why: string;
  costIfWrong?: string;
  by: 'judge' | 'person' | 'muster';
}

/** Muster ran `verify` or `check` itself, and got this. */
export interface CheckResult {
  command: string;
  commit: string;
  green: boolean;
  /** The command was red, then green on the same tree. */
  flaky: boolean;
  timedOut: boolean;
  exitCode: number | null;
  output: string;
  ms: number;
  /** The command is red only inside the sandbox, and passes with this setting. */
  mend?: SandboxMend;
  /** `output` is only an excerpt, and this file has all of it. */
  outputFile?: string;
  /** The command is red because it names this, which does not exist. An edit of `file` could provide it. */
  missing?: { name: string; file?: string };
  /** These paths were removed before a red command ran, since no commit holds them. */
  removed?: string[];
  /** The command did not run, since an earlier run found it green on the same files. */
  remembered?: true;
}

/** A proof says how a command that is green with a change fares without it. */
export interface Proof {
  /** The subject is a task's id. Outside a pipeline it is empty, and the proof covers the whole run. */
  subject: string;
  /** `none` means that there is no command, and `inconclusive` that its result could have another cause. */
  verdict: 'red-to-green' | 'always-green' | 'none' | 'inconclusive';
  why?: string;
  command?: string;
  /** These commits hold the change. The command ran on the first one's base. */
  ranges: Range[];
  /** The tests were taken from this commit. */
  head: string;
  /** These are the first of the files that were applied to the base. */
  applied: string[];
  /** The command printed this when it was red. */
  output?: string;
}

/** A grant lets a subject write a path besides its own scope. */
export interface Grant {
  subject: string;
  path: string;
  why: string;
  by: 'muster' | 'person';
  /** These stay out of a folder or a glob that Muster has granted. */
  except?: string[];
}

export type MemberStatus = 'pending' | 'running' | 'done' | 'failed';
export type QueuedStatus = 'running' | 'awaiting-landing' | 'done' | 'blocked';

/** A fact says what happened to the work. `round` counts a subject's fix rounds, and is 0 for its first version. */
export type Fact =
  | AttemptFact
  | { kind: 'branch.moved'; head: string }
  /** The branch takes in the target as it moves to `head`. `since` is the target less the work that has landed there. */
  | { kind: 'branch.based'; head: string; parts: Part[]; since?: string }
  /** A person has named another branch to land on. */
  | { kind: 'target.changed'; target: string }
  | {
      kind: 'member.changed';
      id: string;
      name: string;
      status: MemberStatus;
      reason?: string;
      scope?: Scope;
      task?: string;
    }
  | { kind: 'message.sent'; from: string; to: string; text: string }
  | { kind: 'plan.proposed'; text: string; plan: Plan; round: number }
  /** Its tasks are added, and earlier ones that are unfinished are superseded. */
  | { kind: 'plan.approved'; text: string; plan: Plan; round: number }
  /** The plan that was proposed last will not run, and the approved one stands. */
  | { kind: 'plan.dropped' }
  | { kind: 'task.started'; subject: string; base: string }
  | { kind: 'task.reopened'; subject: string }
  /** A person wants a blocked task tried again, before anything else is done about it. */
  | { kind: 'task.retried'; subject: string }
  | { kind: 'task.done'; subject: string; report?: string }
  | { kind: 'task.blocked'; subject: string; reason: string; cause?: Cause }
  | { kind: 'task.reverted'; subject: string; commit: string }
  | { kind: 'work.committed'; subject: string; round: number; base: string; head: string }
  /** A person's own commits continue a blocked task's work. They replace any worktree that was kept for it. */
  | ({ kind: 'work.handed'; subject: string } & Range)
  /** A person takes over the agent of the step `key`, and leaves again with these paths changed. */
  | { kind: 'agent.taken'; key: string; subject: string; name: string }
  | { kind: 'agent.returned'; key: string; subject: string; paths: string[] }
  /** The work was rebuilt on a newer head of the run's branch. */
  | { kind: 'work.rebased'; subject: string; base: string }
  | { kind: 'work.checked'; subject: string; round: number; of: 'base' | 'work' | 'merge'; result: CheckResult }
  | { kind: 'work.proved'; subject: string; round: number; proof: Proof }
  /** The proof is of the work that has just been merged. */
  | { kind: 'proof.merged'; proof: Proof }
  | {
      kind: 'work.reviewed';
      subject: string;
      round: number;
      base: string;
      head: string;
      /** A re-review gives no verdict on the spec. */
      spec?: 'met' | 'unmet' | 'cannot_verify';
      summary: string;
    }
  /** The run's branch went from `before` to `after` by taking this work in. */
  | { kind: 'work.merged'; subject: string; before: string; after: string }
  | {
      kind: 'round.ended';
      subject: string;
      round: number;
      /** The work may have rounds up to this one. */
      of?: number;
      addressed: number;
      open: string[];
      base: string;
      head: string;
    }
  | { kind: 'finding.raised'; finding: NewFinding; deferred?: boolean }
  | {
      kind: 'finding.settled';
      subject: string;
      id: string;
      state: 'addressed' | 'parked' | 'open';
      round?: number;
      evidence?: string;
      unchanged?: boolean;
    }
  /** A person's comment stays open, and this is why. */
  | { kind: 'finding.replied'; subject: string; id: string; reply: string }
  /** A person's request goes to the planner. */
  | { kind: 'finding.escalated'; subject: string; id: string }
  /** The fixer has argued against a finding from the pull request, or its reply is on GitHub. */
  | { kind: 'feedback.handled'; id: string; how: 'declined' | 'replied' }
  | ({ kind: 'scope.granted' } & Grant)
  | { kind: 'sandbox.mended'; mend: SandboxMend }
  /** No sandbox works on this machine, so the run asks instead. */
  | { kind: 'sandbox.missing'; text: string }
  /** The run waits for the queue or a worker. With no reason, that wait is over. */
  | { kind: 'workers.awaited'; reason?: string }
  | { kind: 'ruling.made'; ruling: Ruling }
  /** A remark is a line for the ledger, such as `timeout`. A `routine` one is no reason for doubt. */
  | { kind: 'remark.made'; subject: string; text: string; cause?: Cause; routine?: true }
  | { kind: 'report.written'; name: string; text: string }
  /** This report is made from git, so its text is not kept here. */
  | { kind: 'diff.packaged'; name: string; base: string; head: string }
  | {
      kind: 'queue.changed';
      task: string;
      title: string;
      run: string;
      status: QueuedStatus;
      reason?: string;
      cause?: Cause;
    }
  /** A run that the scheduler started has cost this much in all. */
  | { kind: 'queue.spent'; run: string; costUsd: number; tokens: Tokens }
  | {
      kind: 'run.landed';
      form: LandingForm | 'edits';
      head: string;
      url?: string;
      parts?: Part[];
    };
