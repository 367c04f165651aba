import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { stopRun } from '../core/control/steer';
import { runPaths } from '../core/journal/paths';
import { RunWatcher } from '../core/journal/runs';
import { isLive, type RunState } from '../core/journal/state';
import type { Project } from '../core/project';
import { isRunning, type Worker, workersOf } from '../core/reports/run-view';
import { LogLines, POLL_MS, sizeOf } from './log-lines';
import { Progress } from './progress';
import { InlineQuestions, questionsIn } from './questions';
import type { Terminal } from './terminal';

/** Returns the size of a run's log, so that a command can follow only what comes next. */
export function logEnd(project: Project, id: string): number {
  return sizeOf(runPaths(project, id).transcript);
}

/** Shows a live run from `offset` in its log to its end, and asks its questions. Ctrl-C stops it. */
export async function follow(terminal: Terminal, project: Project, id: string, offset = 0): Promise<RunState> {
  const watcher = new RunWatcher(project, id);
  const children = new Map<string, RunWatcher>();
  const progress = await Progress.on(terminal.progress, new LogLines(watcher.paths.transcript, offset));
  const questions = new InlineQuestions(terminal, project);
  let stopping: Promise<void> | undefined;
  let refusal: { error: unknown } | undefined;
  try {
    for (let run = watcher.current(); isLive(run); run = watcher.current()) {
      if (refusal) throw refusal.error;
      if (terminal.interrupted.aborted) {
        stopping ??= stopRun(project, id).catch((error) => {
          refusal = { error };
        });
      }
      const watchers = [watcher, ...childWatchers(project, run, children)];
      const open = stopping || !terminal.hasPerson ? [] : questionsIn(watchers.flatMap(({ state }) => state ?? []));
      await questions.dropClosed(open);
      const question = questions.nextOf(open);
      if (question) {
        await progress.printSome();
        progress.clear();
        questions.begin(question);
      }
      const printed = !questions.asking && (await progress.printSome());
      if (!questions.asking)
        progress.draw(run, () => watchers.flatMap(workersIn), stopping ? 'stopping…' : 'Ctrl-C stops');
      await (printed ? nextTurn() : sleep(POLL_MS));
    }
    await questions.dropClosed([]);
    await stopping;
    await progress.printAll();
    return watcher.current();
  } finally {
    await questions.dropClosed([]);
    progress.clear();
  }
}

/** Returns a refreshed watcher for each run that a scheduler is working on. `known` keeps them between calls. */
function childWatchers(project: Project, run: RunState, known: Map<string, RunWatcher>): RunWatcher[] {
  return run.queue.filter(isRunning).map(({ run: id }) => {
    const watcher = known.get(id) ?? new RunWatcher(project, id);
    known.set(id, watcher);
    watcher.refresh();
    return watcher;
  });
}

function workersIn(watcher: RunWatcher): Worker[] {
  return watcher.state ? workersOf(watcher.state, watcher.activity(), Date.now()) : [];
}
