import type { Fact, Job } from '../journal/events';
import { failedJob, hasUnfinishedWork, owedJob, unfinishedJob } from '../journal/jobs';
import { checkoutOf } from '../journal/paths';
import { hasPlanner } from '../journal/review';
import { readRun, schedulerOf } from '../journal/runs';
import { isLive, type RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { retriable } from '../reports/run-view';
import type { Entry } from '../runner/inbox';
import type { Limits, Settings } from '../settings/settings';
import { dollars } from '../wording';
import { findAgents, sessionFor } from './agents';
import type { Host } from './host';
import { AlreadyRunning, withJournal, withRunner } from './launch';
import { settingsFileOf, settingsFor } from './request';
import { sandboxFor } from './sandbox';
import { chooseStandIn, withStandIn } from './stand-in';
import { addToJournal, stopOvertakenPlanning } from './steer';
import { requireQueue } from './workers';

export interface ResumeOptions {
  yes?: boolean;
  limits?: Partial<Limits>;
  /** Takes the settings from the user's checkout again, in place of those that the run froze. */
  reloadSettings?: boolean;
  replan?: boolean;
  /** Moves the rest of the run to workers, or back to this machine. */
  workers?: boolean;
  /** Tries only this member or task again. It may be given while the run is live. */
  only?: string;
}

/** Returns the id of the run that goes on. That is the scheduler's, if a scheduler is working on this run. */
export async function resumeRun(project: Project, id: string, options: ResumeOptions, host: Host): Promise<string> {
  const asked = readRun(project, id);
  const run = schedulerOf(project, asked) ?? asked;
  const { only, replan } = options;
  if (replan && !hasPlanner(run)) throw new InputError('Only a pipeline has a plan to make anew.');
  if (only !== undefined && !retriable(run).includes(only)) {
    throw new InputError(`Run ${run.id} has no failed member or blocked task "${only}".`);
  }
  if (isLive(run) && only === undefined) throw new AlreadyRunning(run.id);
  if (run.tasks.some((task) => task.id === only) && !replan) {
    const facts: Fact[] = [{ kind: 'task.retried', subject: only ?? '' }];
    return actOn(project, run, { type: 'record', facts }, { ...options, only: undefined }, host);
  }
  if (isLive(run) && (await addToJournal(project, run.id, { type: 'record', facts: [], job: { kind: 'work', only } })))
    return run.id;
  return startRunner(project, run, options, host, (state) => jobToAdd(state, isLive(run) ? {} : options));
}

/**
 * Gives the run a person's word, and a runner if it has none. The word is in the journal before anything else is done.
 * Returns the id of the run that goes on.
 */
export async function actOn(
  project: Project,
  asked: RunState,
  word: Entry,
  options: ResumeOptions,
  host: Host,
): Promise<string> {
  const hasRunner = await addToJournal(project, asked.id, word);
  const now = readRun(project, asked.id);
  const run = schedulerOf(project, now) ?? now;
  if (hasRunner) await stopOvertakenPlanning(project, now);
  if (isLive(run) || !(hasUnfinishedWork(run) || owedJob(run))) return run.id;
  try {
    return await startRunner(project, run, options, host, owedJob);
  } catch (error) {
    // Whoever has just started a runner has the word too.
    if (error instanceof AlreadyRunning) return run.id;
    throw error;
  }
}

function startRunner(
  project: Project,
  run: RunState,
  options: ResumeOptions,
  host: Host,
  jobFor: (state: RunState) => Job | undefined,
): Promise<string> {
  return withRunner(project, host, async (runner) => {
    const settings = await settingsOnResume(project, run, options, host);
    await requireQueue(settings, host.env);
    const root = checkoutOf(project, run);
    const confinement = sandboxFor(root, settings, host, run.spec.review?.untrusted);
    const [programs, sandbox] = await Promise.all([
      findAgents(root, run.spec, settings, host, confinement),
      confinement,
    ]);
    await runner.take(project, run.id, () =>
      withJournal(project, run.id, (journal) => {
        const job = jobFor(journal.state);
        if (options.replan) {
          for (const [number, { job, outcome }] of journal.state.jobs.entries()) {
            if (job.kind === 'work' && !outcome)
              journal.append({ type: 'job.ended', job: number, outcome: { ok: false, message: 'Planned anew' } });
          }
        }
        journal.append({ type: 'run.started', settings });
        if (job) journal.append({ type: 'job.added', job });
        return { ...sessionFor(host), yes: options.yes === true, programs, sandbox };
      }),
    );
    return run.id;
  });
}

/** Returns undefined if a job is unfinished, or if only the journal's last line is missing. */
export function jobToAdd(run: RunState, { replan, only }: ResumeOptions): Job | undefined {
  if (replan && run.tasks.length > 0 && run.tasks.every(({ status }) => status === 'done' || status === 'superseded')) {
    throw new InputError(`Every task of run ${run.id} is done, so there is nothing to replan.`);
  }
  if (replan || only !== undefined) return { kind: 'work', replan, only };
  if (unfinishedJob(run) !== undefined) return undefined;
  const failed = failedJob(run)?.job;
  // A runner that died after its last job has only its clean-up left. Its failure is not tried again unasked.
  if (isLive(run)) return undefined;
  if (failed) return failed.kind === 'work' || failed.kind === 'changes' ? { kind: failed.kind } : failed;
  if (retriable(run).length > 0) return { kind: 'work' };
  if (owedJob(run)) return undefined;
  if (run.status === 'done') throw new InputError(`Run ${run.id} is done, so there is nothing to resume.`);
  return undefined;
}

async function settingsOnResume(
  project: Project,
  run: RunState,
  { limits = {}, reloadSettings, workers }: ResumeOptions,
  host: Host,
): Promise<Settings> {
  const given = Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined));
  const frozen = run.settings;
  const command = host.env.MUSTER_AGENT_COMMAND || frozen.agent.command;
  let settings = { ...frozen, agent: { ...frozen.agent, command }, limits: { ...frozen.limits, ...given } };
  if (reloadSettings) {
    const root = checkoutOf(project, run);
    const file = settingsFileOf(root, host);
    const read = settingsFor(run.spec, file, limits, host);
    const skill = run.spec.taskSkill ?? run.spec.skill;
    const standIn = await chooseStandIn(root, { skill, settings: read, file, earlier: frozen.agent.default }, host);
    const fresh = withStandIn(read, standIn);
    // The run's worktrees cannot move, and a file that sets no budget does not lift one that came from a flag.
    const budgetUsd =
      'budgetUsd' in given ? fresh.limits.budgetUsd : (fresh.limits.budgetUsd ?? frozen.limits.budgetUsd);
    settings = {
      ...fresh,
      attempts: frozen.attempts,
      workers: file.workers ?? frozen.workers,
      backlog: { ...frozen.backlog, ...fresh.backlog },
      worktrees: { ...fresh.worktrees, root: frozen.worktrees.root },
      limits: { ...fresh.limits, budgetUsd },
    };
  }
  settings.workers = !run.spec.review?.untrusted && (workers ?? settings.workers);
  const { budgetUsd } = settings.limits;
  if (budgetUsd !== null && run.costUsd >= budgetUsd) {
    const spent = `${dollars(run.costUsd)} of the budget of ${dollars(budgetUsd)} is spent`;
    host.notify(`${spent}, so no agent will start.`, { kind: 'raise-budget' });
  }
  return settings;
}
