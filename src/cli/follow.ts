import { setImmediate as breathe } from 'node:timers/promises';
import { stopRun } from '../core/control/steer';
import { runPaths } from '../core/journal/paths';
import { isLive, type RunState } from '../core/journal/state';
import type { Project } from '../core/project';
import { type WorkingAgent, workingAgents } from '../core/reports/run-view';
import { LogLines, sizeOf } from './log-lines';
import { Progress } from './progress';
import { InlineQuestions, questionsIn } from './questions';
import { RunFeed } from './run-feed';
import type { Terminal } from './terminal';

/** Where a run's log ends now, to follow from there what it is about to do. */
export function logEnd(project: Project, id: string): number {
  return sizeOf(runPaths(project, id).transcript);
}

/** Shows a live run from `offset` in its log to its end, and asks its questions. Ctrl-C stops it. */
export async function follow(terminal: Terminal, project: Project, id: string, offset = 0): Promise<RunState> {
  const feed = new RunFeed(project, id);
  const children = new Map<string, RunFeed>();
  const progress = await Progress.on(terminal.progress, new LogLines(feed.watcher.paths.transcript, offset));
  const questions = new InlineQuestions(terminal, project);
  let stopping: Promise<void> | undefined;
  let refusal: { error: unknown } | undefined;
  try {
    for (let run = feed.current(); isLive(run); run = feed.current()) {
      if (refusal) throw refusal.error;
      if (terminal.interrupted.aborted) {
        stopping ??= stopRun(project, id).catch((error) => {
          refusal = { error };
        });
      }
      const feeds = [feed, ...childFeeds(project, run, children)];
      const open = stopping || !terminal.hasPerson ? [] : questionsIn(feeds.map((each) => each.current()));
      await questions.dropClosed(open);
      const question = questions.nextOf(open);
      if (question) {
        await progress.printSome();
        progress.clear();
        questions.begin(question);
      }
      const printed = !questions.asking && (await progress.printSome());
      if (!questions.asking) progress.draw(run, () => workersIn(feeds), stopping ? 'stopping…' : 'Ctrl-C stops');
      await (printed ? breathe() : feed.pause());
    }
    await questions.dropClosed([]);
    await stopping;
    await progress.printAll();
    return feed.current();
  } finally {
    await questions.dropClosed([]);
    progress.clear();
    for (const each of [feed, ...children.values()]) each.close();
  }
}

/** Brings `feeds` in line with the tasks that a scheduler is running, and gives those that have begun. */
function childFeeds(project: Project, run: RunState, feeds: Map<string, RunFeed>): RunFeed[] {
  for (const { run: id, status } of run.queue) {
    if (status === 'running') {
      if (!feeds.has(id) && sizeOf(runPaths(project, id).journal) > 0) feeds.set(id, new RunFeed(project, id));
    } else {
      feeds.get(id)?.close();
      feeds.delete(id);
    }
  }
  return [...feeds.values()].filter(({ watcher }) => watcher.state || watcher.refresh());
}

function workersIn(feeds: RunFeed[]): WorkingAgent[] {
  return feeds.flatMap((feed) => workingAgents(feed.current(), feed.watcher.activity(), Date.now()));
}
