import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { RunWatcher, readRun } from '../../core/journal/runs';
import { isLive } from '../../core/journal/state';
import type { TranscriptLine } from '../../core/journal/transcript';
import { type Project, requireProject } from '../../core/project';
import { EXIT } from '../exit-codes';
import { agentPainter, LogLines, POLL_MS, paintLines } from '../log-lines';
import { paintFor } from '../paint';
import { type Terminal, write } from '../terminal';

export async function logs(terminal: Terminal, [name]: [string?], flags: { follow?: boolean }): Promise<number> {
  const project = requireProject(process.cwd());
  const { id } = readRun(project, name);
  terminal.catchInterrupt();
  const batches = batchesOf(project, id, flags.follow === true, terminal.interrupted);
  if (terminal.json) {
    await printJson(id, batches);
  } else {
    const paint = paintFor(process.stdout);
    const paintAgent = agentPainter(paint);
    for await (const lines of batches) await write(process.stdout, paintLines(lines, paint, paintAgent));
  }
  return terminal.interrupted.aborted ? EXIT.stopped : EXIT.done;
}

/** Writes one JSON value piece by piece, because a log can be larger than memory. */
async function printJson(id: string, batches: AsyncIterable<TranscriptLine[]>): Promise<void> {
  let separator = '\n';
  await write(process.stdout, `{"id":"${id}","lines":[`);
  for await (const lines of batches) {
    await write(process.stdout, separator + lines.map((line) => JSON.stringify(line)).join(',\n'));
    separator = ',\n';
  }
  await write(process.stdout, '\n]}\n');
}

async function* batchesOf(
  project: Project,
  id: string,
  following: boolean,
  interrupted: AbortSignal,
): AsyncGenerator<TranscriptLine[]> {
  const watcher = new RunWatcher(project, id);
  const log = new LogLines(watcher.paths.transcript);
  while (!interrupted.aborted) {
    // The state is read before the log, so that the last lines of a run that has just ended are not missed.
    const mayGrow = following && isLive(watcher.current());
    const lines = log.next();
    if (lines.length > 0) yield lines;
    else if (!mayGrow) return;
    await (lines.length > 0 ? nextTurn() : sleep(POLL_MS));
  }
}
