import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { checkoutGit } from '../git/checkout';
import { reviewPackage } from '../git/review-package';
import { checkoutOf, logFile, reportsDir, runPaths } from '../journal/paths';
import { factsOf, isLive, type RunState } from '../journal/state';
import { LineTail } from '../journal/tail';
import { decodeLine } from '../journal/transcript';
import type { Project } from '../project';
import { ReportFolder } from './folder';
import { appendToLog } from './log-book';
import { footerOf } from './log-lines';

const SLICE_BYTES = 256_000;

/** Rewrites the missing reports and logs of a run that has no runner. */
export async function restoreFiles(given: Project, run: RunState): Promise<void> {
  if (isLive(run) || !run.ending) return;
  const project = { ...given, root: checkoutOf(given, run) };
  const paths = runPaths(project, run.id);
  const folder = new ReportFolder(project, run, []);
  const isMissing = (name: string): boolean => !existsSync(join(reportsDir(project, run), name));

  if (run.status === 'interrupted' || ['summary.md', ...run.reports.keys()].some(isMissing)) folder.close(run.ending);
  folder.restorePatches();
  for (const { name, base, head } of factsOf(run, 'diff.packaged').filter((fact) => isMissing(fact.name))) {
    // The commits are gone if someone has deleted the run's refs.
    const text = await reviewPackage(checkoutGit(project.root, process.env), base, head).catch(() => undefined);
    if (text !== undefined) folder.write(name, text);
  }

  const logs = new Set([
    ...run.calls.map(({ log }) => log),
    ...run.members.filter(({ startedAt }) => startedAt).map(({ id }) => id),
  ]);
  const lost = [...logs].filter((log) => !existsSync(logFile(project, run, log)));
  const tail = new LineTail(paths.transcript);
  for (let lines = lost.length > 0 ? tail.read(SLICE_BYTES) : []; lines.length > 0; lines = tail.read(SLICE_BYTES)) {
    const decoded = lines.map(decodeLine);
    for (const log of lost) {
      appendToLog(project, run, log, decoded.flatMap((line) => (line.log === log ? [`${line.text}\n`] : [])).join(''));
    }
    await nextTurn();
  }
  for (const log of lost) appendToLog(project, run, log, `${footerOf(run, run.ending)}\n`);
}
