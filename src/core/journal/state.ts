import type { Tokens } from '../agents/driver';
import type { Plan, PlanTask } from '../plans/plan';
import type { Scope } from '../scopes/scope';
import type { Settings } from '../settings/settings';
import type {
  Answer,
  CallEnd,
  CallStart,
  Cause,
  Ending,
  Fact,
  Grant,
  Hold,
  Job,
  LandingForm,
  Lease,
  MemberStatus,
  NewFinding,
  Outcome,
  Part,
  PauseKind,
  Question,
  QueuedStatus,
  Ruling,
  RunSpec,
} from './events';
import { tally } from './queue';

/** `running` and `waiting` have a runner; the others have none. */
export type RunStatus = 'running' | 'waiting' | Ending['status'];

/** The state is all that is known about a run. It is folded from the journal. */
export interface RunState {
  id: string;
  spec: RunSpec;
  settings: Settings;
  status: RunStatus;
  /** A run that is running or done has no reason. */
  reason?: string;
  cause?: Cause;
  pause?: PauseKind;
  hold?: Hold;
  /** This says why the run waits for the queue or a worker. */
  awaitsWorkers?: string;
  /** The last runner left the run like this. */
  ending?: Ending;
  startedAt: number;
  /** This is the time of the last event, which is when the run ended if it has no runner. */
  updatedAt: number;
  /** The run was at work in these stretches of time, up to its last event. */
  worked: { from: number; to: number }[];
  /** This is the head of the run's branch, once there is one. */
  head?: string;
  landed?: { form: LandingForm | 'edits'; head: string; url?: string };
  own: OwnChange;
  costUsd: number;
  tokens: Tokens;
  jobs: JobState[];
  /** A call's number is its index here. */
  calls: Call[];
  questions: QuestionState[];
  /** A legion's teammates count as members too. */
  members: Member[];
  /** This is the latest plan. `round` is 0 for the first, and counts replans. */
  plan?: { text: string; plan: Plan; round: number; approved: boolean };
  tasks: Task[];
  findings: Finding[];
  rulings: Ruling[];
  /** This counts a person's comments, requests, retries and answers to agents, so that a workflow can wait for one. */
  words: number;
  /** A scheduler has taken these backlog tasks. */
  queue: QueuedTask[];
  /** Each text is under its file's name, such as `synthesis.md`. */
  reports: Map<string, string>;
  /** The history holds every fact in order, but for the texts of reports. */
  history: (Fact & { at: number })[];
  /** This holds what each finished step returned. */
  steps: Map<string, unknown>;
  /** This holds the worktrees that have work in progress, by holder. */
  leases: Map<string, Lease>;
  /** This holds the folder of each holder's latest worktree, even once it is released. */
  lastLeased: Map<string, string>;
  /** This holds the names of the agents that a person has taken over, by step. */
  takenOver: Map<string, string>;
}

/** A landing closes a part of the run's own change, and so does taking in the target. */
export interface OwnChange {
  parts: OwnPart[];
  /** All that the branch has gained since this commit is the run's own too. */
  base: string | null;
  /** A diff from this commit to the branch's head shows the whole change, and nothing of the person's. */
  since: string | null;
  /** The branch is about to move to a new base. */
  next?: Extract<Fact, { kind: 'branch.based' }>;
}

export interface OwnPart extends Part {
  /** The part has landed in this form, though the person may have undone that since. */
  form?: LandingForm | 'edits';
  /** It holds the work of these runs of a scheduler. */
  runs: string[];
}

export interface JobState {
  job: Job;
  outcome?: Outcome;
}

export interface Call extends CallStart, Partial<CallEnd> {
  /** A call is `interrupted` if its runner died or was stopped, or it had to wait. Its step goes on in a later call. */
  status: 'running' | 'done' | 'failed' | 'interrupted';
  startedAt: number;
  endedAt?: number;
}

export interface QuestionState extends Question {
  askedAt: number;
  open: boolean;
  answer?: Answer;
}

/** A member's reports are `<id>.md` and `<id>-r2.md`, and its log is named by its id. */
export interface Member {
  id: string;
  name: string;
  status: MemberStatus;
  reason?: string;
  scope?: Scope;
  /** The divider gave the member this share of the task. */
  task?: string;
  startedAt?: number;
  endedAt?: number;
}

export interface Task {
  id: string;
  planned: PlanTask;
  status: 'pending' | 'running' | 'done' | 'blocked' | 'superseded';
  reason?: string;
  cause?: Cause;
  fixRounds: number;
  /** `base..head` is its own work. */
  base?: string;
  head?: string;
  /** The report says what a read-only task found, or what an implementer did. */
  report?: string;
  reverted?: boolean;
  /** A person has said something about the task that none of its writers has had yet. */
  wanted?: boolean;
  startedAt?: number;
  endedAt?: number;
}

export interface Finding extends NewFinding {
  /** Findings are numbered F1, F2, … within their subject. */
  id: string;
  /** A finding that a person dismissed is parked, with their ruling. */
  state: 'open' | 'addressed' | 'deferred' | 'parked';
  /** This fix round settled the finding. */
  settledIn?: number;
  /** This says why the last review found it addressed, or left it open. */
  evidence?: string;
  /** The review agreed that it needed no change. */
  unchanged?: boolean;
  ruling?: Ruling;
  /** This says why a person's comment is still open, after it was tried. */
  reply?: string;
  /** A planner or the subject's own agent got the comment while the run's branch stood at this commit. */
  givenAt?: string;
  /** The tasks of a new plan are to settle the comment. */
  planned?: boolean;
}

export interface QueuedTask {
  task: string;
  title: string;
  run: string;
  status: QueuedStatus;
  reason?: string;
  cause?: Cause;
  costUsd: number;
  tokens: Tokens;
}

export function isLive(run: RunState): boolean {
  return run.status === 'running' || run.status === 'waiting';
}

export function openQuestions(run: RunState): QuestionState[] {
  return run.questions.filter((question) => question.open);
}

export function openFindings(run: RunState, subject: string): Finding[] {
  return run.findings.filter((finding) => finding.subject === subject && finding.state === 'open');
}

export function grantsOf(run: RunState, subject: string): Grant[] {
  return factsOf(run, 'scope.granted').filter((grant) => grant.subject === subject);
}

/** Says whether the run's branch holds work that has not been landed. Only after `withLandings` is this git's word. */
export function awaitsLanding({ head, own, landed }: RunState): boolean {
  return head !== undefined && (own.parts.length > 0 || head !== own.base) && landed?.head !== head;
}

export function factsOf<K extends Fact['kind']>(
  run: RunState,
  kind: K,
): Extract<RunState['history'][0], { kind: K }>[] {
  return run.history.filter((fact): fact is Extract<RunState['history'][0], { kind: K }> => fact.kind === kind);
}

/** Says what the work came to once it has ended, such as "3 of 4 members answered". */
export function resultOf(run: RunState): string | undefined {
  const outcome = run.jobs.findLast(({ job, outcome }) => job.kind === 'work' && outcome)?.outcome;
  // A landing changes how a scheduler's tasks stand, long after its work has ended.
  if (outcome && run.queue.length > 0) return tally(run.queue).message;
  const mended = outcome?.red
    ? 'Changes made and corrected; the check is green'
    : 'Every task is done, and the findings of the final review are settled';
  const said = outcome && isMended(run, outcome) ? mended : outcome?.message;
  const undone = run.tasks.filter(({ reverted }) => reverted).map(({ id }) => id);
  return undone.length > 0 ? said?.replace(/$/m, () => ` (${undone.join(', ')} reverted since)`) : said;
}

/** Says whether work that failed only its check, or only its final review, has since been corrected. */
export function isMended(run: RunState, { ok, red }: Outcome): boolean {
  if (ok) return false;
  if (red) {
    const merged = factsOf(run, 'work.checked').filter(
      ({ of, result }) => of === 'merge' && result.commit === run.head,
    );
    return merged.at(-1)?.result.green === true;
  }
  const raised = run.findings.filter(({ by, state }) => by === 'final-reviewer' && state !== 'deferred');
  const allDone = run.tasks.every(({ status }) => status === 'done' || status === 'superseded');
  return raised.length > 0 && allDone && openFindings(run, '').length === 0 && isReviewedWhole(run);
}

/** Says whether the final reviewer has given a verdict since the last task was merged. */
export function isReviewedWhole({ history }: RunState): boolean {
  const since = history.slice(history.findLastIndex(({ kind }) => kind === 'task.done'));
  return since.some((fact) => fact.kind === 'work.reviewed' && !fact.subject && /met$/.test(fact.spec ?? ''));
}
