import { mkdirSync } from 'node:fs';
import type { Assignment, BacklogTask } from '../backlog/task';
import type { Cause, Fact, RunSpec } from '../journal/events';
import { unfinishedJob } from '../journal/jobs';
import { createJournal, Journal } from '../journal/journal';
import { runPaths } from '../journal/paths';
import { newRunId } from '../journal/run-id';
import { RunWatcher } from '../journal/runs';
import { factsOf, isLive, type RunState } from '../journal/state';
import { tryLock, unlock } from '../locks/lock';
import { describeProblem, errorsIn } from '../problem';
import { proofOfWhole } from '../reports/proof';
import type { SchedulerSkill } from '../skills/skill';
import type { Picked, Scheduling, TaskResult } from '../workflows/world';
import { blockedReason, fileLanded, moveBacklogTask, takeTask } from './backlog-status';
import type { RunContext, Session } from './context';
import { checkBudget, pauseForBudget } from './gate';
import { Halted } from './halt';
import { unpulledTasks } from './merged-tasks';

/** Runs another run in this process, until it ends. */
export type HostRun = (session: Session) => Promise<RunState>;

/** An empty backlog is read again after this long, unless the scheduler's interval is longer. */
const IDLE_MS = 5000;
/** GitHub has a rate limit, so its issues are read at most this often. */
const ISSUES_MS = 30_000;

/** Takes tasks from the backlog, and hosts their runs, which live and die with the scheduler's runner. */
export class Scheduler implements Scheduling {
  private readonly reported = new Set<string>();

  constructor(
    private readonly context: Pick<RunContext, 'session' | 'project' | 'state' | 'journal' | 'halt' | 'logs'>,
    private readonly hostRun: HostRun,
  ) {}

  timeAfter(ms: number): number {
    return Date.now() + ms;
  }

  async pick(due: number, config: SchedulerSkill['config'], first: boolean): Promise<Picked | undefined> {
    const { journal, state, halt } = this.context;
    if (!first && config.stopWhenEmpty && !(await this.next())) return undefined;
    for (let until = due; ; until = Date.now() + Math.max(config.intervalMinutes * 60_000, IDLE_MS)) {
      const shown = until === due || config.intervalMinutes > 0;
      if (until > Date.now() && shown) journal.append({ type: 'run.held', hold: { kind: 'schedule', until } });
      await halt.sleepUntil(until);
      if (state.hold) journal.append({ type: 'run.held' });
      const assignment = await this.next();
      if (assignment) checkBudget(this.context);
      if (assignment || config.stopWhenEmpty) return assignment && { assignment, run: newRunId() };
    }
  }

  async claim({ assignment: { backlogId: id = '' }, run }: Picked): Promise<boolean> {
    const [{ isReady }, { tasks, ...exceptions }] = await Promise.all([import('../backlog/order'), this.look()]);
    const task = tasks.find((each) => each.id === id && each.status === 'backlog');
    if (task && !isReady(task, tasks, exceptions)) return false;
    return takeTask(this.context, id, run, 'backlog');
  }

  async run(pick: Picked, base: string | null): Promise<TaskResult> {
    const { project, session, journal, halt } = this.context;
    const watcher = new RunWatcher(project, pick.run);
    watcher.refresh();
    let child = watcher.state;
    const host = (): Promise<RunState> => {
      this.takeOver(pick, base, child === undefined);
      return this.hostRun({ ...session, id: pick.run, job: undefined });
    };
    // A fault of git or the disk may pass, and trying again repeats no agent call.
    const faulted = (run: RunState): boolean => run.status === 'failed' && unfinishedJob(run) !== undefined;
    if (!child || faulted(child) || (child.status !== 'done' && child.status !== 'failed')) child = await host();
    if (faulted(child)) child = await host();
    const { costUsd, tokens, status, pause, reason = '', cause, head } = child;
    journal.append({ type: 'facts.recorded', facts: [{ kind: 'queue.spent', run: pick.run, costUsd, tokens }] });
    if (status === 'stopped') halt.stop();
    if (status === 'stopped' || isLive(child)) throw new Halted();
    // Neither is the task's doing, so a resume of the scheduler goes on with it.
    if (cause?.kind === 'disk-full' || cause?.kind === 'branch') throw halt.fail(reason, cause);
    if (pause === 'budget') throw pauseForBudget(this.context);
    if (pause === 'sign-in' || pause === 'billing' || pause === 'usage-limit' || pause === 'outage')
      throw halt.pause(pause, reason);
    if (status === 'paused' || (faulted(child) && !cause)) {
      const why = pause === 'question' ? `It needs a person: ${reason}` : reason;
      return { blocked: why, cause: { kind: 'paused', run: pick.run }, checks: [] };
    }
    if (status !== 'done')
      return { blocked: reason, cause: cause ?? child.tasks.find((task) => task.cause)?.cause, checks: [] };
    const checks = factsOf(child, 'work.checked').filter(({ of, result }) => of === 'merge' && result.commit === head);
    const green = checks.slice(-1).map(({ at: _, ...fact }) => ({ ...fact, subject: pick.assignment.backlogId ?? '' }));
    const proof = proofOfWhole(child);
    const proved: Fact[] = proof
      ? [{ kind: 'proof.merged', proof: { ...proof, subject: pick.assignment.backlogId ?? '' } }]
      : [];
    return { head: head === base ? undefined : head, checks: [...green, ...proved], url: child.landed?.url };
  }

  async file({ assignment: { backlogId: id = '' }, run }: Picked, blocked?: string, cause?: Cause): Promise<void> {
    if (blocked === undefined) return fileLanded(this.context);
    const reason = blockedReason(run, blocked, cause);
    await moveBacklogTask(this.context.project, this.context.state, id, 'blocked', { reason, from: 'active' });
  }

  private async next(): Promise<Assignment | undefined> {
    const [{ nextTask }, { assignmentOf }, { tasks, met, skip }] = await Promise.all([
      import('../backlog/order'),
      import('../backlog/lookup'),
      this.look(),
    ]);
    const task = nextTask(tasks, { met, skip });
    return task && assignmentOf(task);
  }

  /** Reads the backlog. Other tasks can build on those in `met`, and those in `skip` must wait. */
  private async look(): Promise<{ tasks: BacklogTask[]; met: Set<string>; skip: Set<string> }> {
    const { project, state } = this.context;
    const [{ readBacklog }, { refreshTasks }] = await Promise.all([
      import('../backlog/reader'),
      import('./task-refresh'),
    ]);
    const trouble =
      state.settings.backlog.github &&
      (await (await import('./issue-refresh')).refreshIssues(project, state.settings.backlog, process.env, ISSUES_MS));
    await refreshTasks(project, state.settings.backlog);
    const { tasks, problems, taken } = readBacklog(project.root, state.settings.backlog);
    const notes = [...errorsIn(problems).map(describeProblem), ...(trouble ? [trouble] : [])];
    const { met, lost } = unlandedWork(state, tasks);
    const unpulled = await unpulledTasks(project, tasks, taken);
    const skip = new Set<string>();
    for (const { id, status, dependencies } of tasks) {
      const lacking = status === 'backlog' && dependencies.find((each) => lost.has(each));
      if (lacking)
        notes.push(
          `${id} waits for ${lacking}, whose landing was undone. Run "muster land ${state.id}" to bring it back.`,
        );
      if (!dependencies.some((each) => unpulled.has(each))) continue;
      skip.add(id);
      notes.push(`${id} waits for merged work that ${state.spec.target} lacks. Pull it.`);
    }
    for (const note of notes) {
      if (!this.reported.has(note)) this.context.logs.note('Backlog', note);
      this.reported.add(note);
    }
    return { tasks, met, skip };
  }

  /** The task's run gets the scheduler's settings, and what is left of its budget. */
  private takeOver({ assignment, run }: Picked, base: string | null, isNew: boolean): void {
    const { project, state } = this.context;
    const { limits } = state.settings;
    const spentOnIt = state.queue.find((entry) => entry.run === run)?.costUsd ?? 0;
    const budgetUsd = limits.budgetUsd === null ? null : limits.budgetUsd - (state.costUsd - spentOnIt);
    const settings = { ...state.settings, limits: { ...limits, budgetUsd } };
    const { taskSkill: skill, ...inherited } = state.spec;
    if (!skill) throw new Error('The scheduler has no skill to run tasks with.');
    const spec: RunSpec = { ...inherited, skill, assignment, base, land: !!inherited.pullRequest, parent: state.id };

    const paths = runPaths(project, run);
    mkdirSync(paths.dir, { recursive: true });
    if (!tryLock(paths.owner)) throw new Error(`Run ${run} of this scheduler has another runner. Stop that one first.`);
    try {
      if (isNew) createJournal(paths.journal, run, spec, settings);
      else {
        const journal = new Journal(paths.journal);
        journal.append({ type: 'run.started', settings });
        journal.close();
      }
    } catch (error) {
      unlock(paths.owner);
      throw error;
    }
  }
}

/** Sorts the scheduler's tasks whose work the target lacks. Its own branch has the work of those in `met`. */
function unlandedWork({ queue, spec }: RunState, tasks: BacklogTask[]): { met: Set<string>; lost: Set<string> } {
  const active = new Set(tasks.flatMap(({ id, status }) => (status === 'active' ? id : [])));
  const [met, lost] = [new Set<string>(), new Set<string>()];
  for (const { task, status } of queue) {
    const isUndone = status === 'done' && active.has(task);
    // A branch on a snapshot never follows the target, so only there do later tasks start with undone work.
    const isBuilt = status === 'awaiting-landing' || (isUndone && spec.snapshot);
    if (isBuilt && !spec.pullRequest) met.add(task);
    else if (isUndone) lost.add(task);
  }
  // A task that was taken twice has two entries in the queue.
  for (const task of met) lost.delete(task);
  return { met, lost };
}
