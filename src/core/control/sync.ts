import { digest } from '../digest';
import { PullRequestReader } from '../github/feedback';
import { Gh } from '../github/gh';
import { readNews } from '../github/news';
import { unfinishedJob } from '../journal/jobs';
import { checkoutOf } from '../journal/paths';
import { hasPullRequests, pullRequestOf, repliesOwed, unsettledFeedback } from '../journal/pull-request';
import { listRuns, readRun, stateIfReadable } from '../journal/runs';
import { awaitsLanding, isLive, type RunState } from '../journal/state';
import { InputError } from '../problem';
import { userEnvironment } from '../processes/environment';
import type { Project } from '../project';
import { idleRun, startJob } from './follow-up';
import type { Host } from './host';

export interface SyncOptions {
  /** An agent may resolve a conflict with the commits of others. */
  yes?: boolean;
  /** The person has read the pull request's commits up to this one, and lets them run. */
  trust?: string;
  /** This is the `seen` of an earlier sync. What that one could not do is not tried again while nothing is new. */
  since?: string;
}

export interface Synced {
  /** A runner has taken over. The outcome is that of the run's last job. */
  started: boolean;
  isClosed: boolean;
  /** This stands for all that the sync found. */
  seen: string;
  message: string;
}

/** With no name, this finds the newest run that has a pull request, or whose tasks have. */
export function runToSync(project: Project, name?: string): RunState {
  const asked =
    name === undefined ? listRuns(project).runs.filter(({ spec }) => !spec.parent) : [readRun(project, name)];
  const run = asked.find((each) => hasPullRequests(each) || opensMore(each));
  if (run) return run;
  const which = name === undefined ? 'No run has an' : `Run ${asked[0]?.id} has no`;
  throw new InputError(`${which} open pull request. Land a run as a pull request first.`);
}

/** Says whether the run is still working, and will open pull requests. */
export function opensMore(run: RunState): boolean {
  return isLive(run) && run.spec.pullRequest !== undefined;
}

/** Lists the run and those of a scheduler's tasks, as far as they have a pull request. */
export function withPullRequests(project: Project, run: RunState): RunState[] {
  const waiting = run.queue.filter(({ status }) => run.spec.pullRequest && status === 'awaiting-landing');
  return [run, ...waiting.flatMap((entry) => stateIfReadable(project, entry.run) ?? [])].filter(pullRequestOf);
}

/** Looks at the run's pull request, and starts a runner only if there is something to do. A look writes nothing. */
export async function syncRun(project: Project, id: string, options: SyncOptions, host: Host): Promise<Synced> {
  const run = idleRun(project, id);
  const url = pullRequestOf(run);
  if (!url) throw new InputError(`Run ${run.id} has no open pull request.`);
  const { yes, trust, since } = options;
  const unfinished = run.jobs[unfinishedJob(run) ?? -1]?.job;
  if (unfinished?.kind === 'sync') {
    await startJob(project, run, unfinished, { yes }, host);
    return { started: true, isClosed: false, seen: '', message: '' };
  }
  if (unfinished?.kind === 'work' || unfinished?.kind === 'changes')
    throw new InputError(`Run ${run.id} has unfinished work. Resume it first.`);

  const reader = new PullRequestReader(new Gh(checkoutOf(project, run), userEnvironment(host.env)), url);
  const { state, headRefOid: tip } = await reader.state();
  if (state === 'CLOSED') {
    const message = `${url} was closed. Reopen it and sync again, or discard the run.`;
    return { started: false, isClosed: true, seen: '', message };
  }
  const {
    remarks = [],
    failed = [],
    settled = [],
    notes = [],
  } = state === 'OPEN' ? await readNews(reader, run, tip) : {};
  const asked = [
    ...[...remarks, ...failed].map(({ key }) => key),
    ...[...settled, ...repliesOwed(run)].map(({ id }) => id),
  ];
  const seen = digest(JSON.stringify([state, tip, run.head, asked]), 16);
  const retry = since === undefined && unsettledFeedback(run).length > 0;
  const isDue = state === 'MERGED' || tip !== run.head || awaitsLanding(run) || asked.length > 0 || retry;
  const started = isDue && seen !== since;
  if (started) await startJob(project, run, { kind: 'sync', retry, trust }, { yes }, host);
  return { started, isClosed: false, seen, message: [`Nothing is new on ${url}.`, ...notes].join('\n') };
}
