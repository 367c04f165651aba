import { checkoutGit } from '../core/git/checkout';
import { withLanding } from '../core/git/landed';
import { readRun } from '../core/journal/runs';
import type { Project } from '../core/project';
import { statusJson } from '../core/reports/status-json';
import { EXIT, exitCodeOf } from './exit-codes';
import { follow } from './follow';
import { runSummary } from './run-summary';
import type { Terminal } from './terminal';

/** Follows a run that has just been started or resumed, unless told to leave it, and prints where it stands. */
export async function conclude(
  terminal: Terminal,
  project: Project,
  id: string,
  options: { detach?: boolean; offset?: number },
): Promise<number> {
  // A Ctrl-C while the run was starting stops it, detached or not.
  const leave = options.detach && !terminal.interrupted.aborted;
  const recorded = leave ? readRun(project, id) : await follow(terminal, project, id, options.offset);
  const run = await withLanding(checkoutGit(project.root, process.env), recorded);
  terminal.result(statusJson(project, run), (paint) => [...(leave ? [] : ['']), ...runSummary(project, run, paint)]);
  return leave ? EXIT.done : exitCodeOf(run);
}
