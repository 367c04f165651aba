import { setTimeout as sleep } from 'node:timers/promises';
import { opensMore, runToSync, type SyncOptions, syncRun, withPullRequests } from '../../core/control/sync';
import { GitHubError } from '../../core/github/gh';
import type { Outcome } from '../../core/journal/events';
import { pullRequestOf } from '../../core/journal/pull-request';
import { readRun } from '../../core/journal/runs';
import { isLive, type RunState } from '../../core/journal/state';
import { InputError } from '../../core/problem';
import { type Project, requireProject } from '../../core/project';
import { commandAdvice } from '../../core/reports/advice';
import { withAdvice } from '../../core/reports/run-view';
import { statusJson } from '../../core/reports/status-json';
import { plain } from '../../core/wording';
import { EXIT, exitCodeOf } from '../exit-codes';
import { follow, logEnd } from '../follow';
import { hostOf } from '../host';
import { runSummary } from '../run-summary';
import type { Terminal } from '../terminal';

interface SyncFlags extends Pick<SyncOptions, 'yes' | 'trust'> {
  watch?: boolean;
  interval: number;
}

/** The last sync of one pull request came to this. */
interface Result {
  code: number;
  outcome?: Outcome;
  seen?: string;
  /** Watching would change nothing: the pull request has ended, or the run needs a person. */
  isOver: boolean;
}

export async function sync(terminal: Terminal, [name]: [string?], flags: SyncFlags): Promise<number> {
  const project = requireProject(process.cwd());
  const asked = runToSync(project, name);
  const results = new Map<string, Result>();
  const isWatched = (run: RunState): boolean => !results.get(run.id)?.isOver;
  if (!flags.watch && withPullRequests(project, asked).length === 0)
    throw new InputError(`Run ${asked.id} has opened no pull request yet. With --watch, this waits for one.`);
  terminal.catchInterrupt();
  if (flags.watch) terminal.say((paint) => [paint('dim', `Looking every ${flags.interval} s. Ctrl-C ends the watch.`)]);
  for (let run = asked; !terminal.interrupted.aborted; run = readRun(project, asked.id)) {
    const runs = withPullRequests(project, run);
    let until = Date.now() + flags.interval * 1000;
    for (const { id } of runs.filter((each) => isWatched(each) && !(flags.watch && isLive(each)))) {
      if (terminal.interrupted.aborted) break;
      try {
        results.set(id, await syncOne(terminal, project, id, flags, results.get(id)));
      } catch (error) {
        if (flags.watch && error instanceof GitHubError && error.mayPass) {
          terminal.notify(`${error.message}\nThe watch goes on.`);
          until = Math.max(until, error.until ?? 0);
          break;
        }
        // What is wrong with one task's pull request does not hold up the others.
        if (id === asked.id || !(error instanceof InputError)) throw error;
        terminal.notify(`${id}: ${error.message}`);
        results.set(id, { code: EXIT.badInput, outcome: { ok: false, message: error.message }, isOver: true });
      }
    }
    if (!flags.watch || !(opensMore(run) || runs.some(isWatched))) break;
    await sleep(until - Date.now(), undefined, { signal: terminal.interrupted }).catch(() => {});
  }

  const synced = [...results].map(([id, { outcome }]) => ({ id, outcome: outcome ?? null }));
  const outcome = results.get(asked.id)?.outcome ?? null;
  terminal.result({ ...statusJson(project, readRun(project, asked.id)), outcome, synced }, () => []);
  return terminal.interrupted.aborted ? EXIT.stopped : Math.max(0, ...[...results.values()].map(({ code }) => code));
}

async function syncOne(
  terminal: Terminal,
  project: Project,
  id: string,
  { yes, trust }: SyncFlags,
  last: Result | undefined,
): Promise<Result> {
  const offset = logEnd(project, id);
  const { started, isClosed, seen, message } = await syncRun(
    project,
    id,
    { yes, trust, since: last?.seen },
    hostOf(terminal),
  );
  if (!started) {
    if (!last || isClosed) terminal.say(() => [plain(message)]);
    if (last && !isClosed) return { ...last, seen };
    return { code: isClosed ? EXIT.failed : EXIT.done, outcome: { ok: !isClosed, message }, seen, isOver: isClosed };
  }
  const run = await follow(terminal, project, id, offset);
  const ended = run.jobs.findLast(({ job }) => job.kind === 'sync')?.outcome;
  if (!ended) {
    terminal.say((paint) => ['', ...runSummary(project, run, paint)]);
    return { code: exitCodeOf(run) || EXIT.failed, isOver: true };
  }
  const outcome = { ...ended, message: withAdvice(ended.message, commandAdvice(id, ended.cause)) };
  terminal.say((paint) => ['', paint(outcome.ok ? 'green' : 'red', plain(outcome.message))]);
  const code = outcome.ok ? EXIT.done : EXIT.failed;
  return { code, outcome, seen: ended.cause?.kind === 'github-away' ? '' : seen, isOver: !pullRequestOf(run) };
}
