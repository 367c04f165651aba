import { chooseAttempt } from '../../core/control/choose';
import { discardRun } from '../../core/control/discard';
import { landRun, revertTask } from '../../core/control/follow-up';
import { checkoutGit } from '../../core/git/checkout';
import { withLanding } from '../../core/git/landed';
import { declinedJob } from '../../core/journal/declined';
import { findRunId, readRun } from '../../core/journal/runs';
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

interface LandFlags {
  squash?: boolean;
  pr?: boolean;
  draft?: boolean;
  into?: string;
  yes?: boolean;
}

export function land(
  terminal: Terminal,
  [name]: [string?],
  { squash, pr, draft, into, yes }: LandFlags,
): Promise<number> {
  const form = pr || draft ? 'pr' : squash ? 'squash' : 'merge';
  return followJob(terminal, name, (project, id) => landRun(project, id, { form, into, yes, draft }, hostOf(terminal)));
}

export async function choose(terminal: Terminal, [name, ...given]: [string, string?, string?]): Promise<number> {
  const [number = '', task] = given.filter((word) => word !== undefined).reverse();
  if (!/^[1-9]\d?$/.test(number))
    throw new InputError(`End with the attempt's number, as in "muster choose ${name} T1 2".`);
  return followJob(terminal, name, (project, id) => chooseAttempt(project, id, task, Number(number), hostOf(terminal)));
}

export function revert(terminal: Terminal, [name, task]: [string, string]): Promise<number> {
  return followJob(terminal, name, (project, id) => revertTask(project, id, task, hostOf(terminal)));
}

export async function discard(terminal: Terminal, [name]: [string], { yes }: { yes?: boolean }): Promise<number> {
  const project = requireProject(process.cwd());
  const id = findRunId(project, name);
  await discardRun(project, id, { yes }, hostOf(terminal));
  terminal.result({ id, discarded: true }, () => [`Discarded ${id}.`]);
  return EXIT.done;
}

/** The exit code is the job's, not the run's: what a failed run did finish can be landed. */
async function followJob(
  terminal: Terminal,
  name: string | undefined,
  start: (project: Project, id: string) => Promise<void>,
): Promise<number> {
  const project = requireProject(process.cwd());
  const { id } = readRun(project, name);
  const offset = logEnd(project, id);
  terminal.catchInterrupt();
  await start(project, id);
  const run = await withLanding(checkoutGit(project.root, process.env), await follow(terminal, project, id, offset));
  const ended = run.jobs.at(-1)?.outcome;
  const outcome = ended && { ...ended, message: withAdvice(ended.message, commandAdvice(id, ended.cause)) };
  terminal.result({ ...statusJson(project, run), outcome: outcome ?? null }, (paint) => [
    '',
    ...(outcome
      ? [paint(outcome.ok ? 'green' : declinedJob(run) ? 'bold' : 'red', plain(outcome.message))]
      : runSummary(project, run, paint)),
  ]);
  if (outcome) return outcome.ok ? EXIT.done : EXIT.failed;
  return exitCodeOf(run) || EXIT.failed;
}
