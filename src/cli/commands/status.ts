import { existsSync } from 'node:fs';
import { checkoutGit } from '../../core/git/checkout';
import { withLanding, withLandings } from '../../core/git/landed';
import { declinedRun } from '../../core/journal/declined';
import { reportsDir } from '../../core/journal/paths';
import { listRuns, readRun } from '../../core/journal/runs';
import { isLive } from '../../core/journal/state';
import { requireProject } from '../../core/project';
import { landingOf } from '../../core/reports/run-view';
import { shortCost } from '../../core/reports/spend';
import { listedJson, statusJson } from '../../core/reports/status-json';
import { oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { paintStatus } from '../paint';
import { runSummary } from '../run-summary';
import { table } from '../table';
import type { Terminal } from '../terminal';

export async function status(terminal: Terminal, [name]: [string?]): Promise<number> {
  const project = requireProject(process.cwd());
  const run = await withLanding(checkoutGit(project.root, process.env), readRun(project, name));
  // The summary names the reports folder, which a `git clean` may have removed.
  if (!isLive(run) && !existsSync(reportsDir(project, run))) {
    await (await import('../../core/reports/restore')).restoreFiles(project, run);
  }
  terminal.result(statusJson(project, run), (paint) => runSummary(project, run, paint));
  return EXIT.done;
}

export async function runs(terminal: Terminal): Promise<number> {
  const project = requireProject(process.cwd());
  const { runs: recorded, problems } = listRuns(project);
  const all = await withLandings(checkoutGit(project.root, process.env), recorded);
  terminal.result({ runs: all.map((run) => listedJson(project, run)), problems }, (paint) => {
    if (all.length === 0) return ['There is no run yet. Start one with "muster run".'];
    const rows = all.map((run) => [
      run.id,
      oneLine(`${run.spec.skill.formation}/${run.spec.skill.name}`),
      paintStatus(paint, declinedRun(run) ?? run.status),
      landingOf(run) ?? '-',
      shortCost(run, run.costUsd),
      oneLine(run.spec.assignment.title, 60),
    ]);
    return table([['RUN', 'SKILL', 'STATUS', 'WORK', 'COST', 'TASK'].map((title) => paint('dim', title)), ...rows]);
  });
  terminal.listProblems(problems);
  return EXIT.done;
}
