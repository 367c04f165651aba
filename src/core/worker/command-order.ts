import { rmSync } from 'node:fs';
import type { CheckResult } from '../journal/events';
import { type CommandsDone, type CommandWork, type Order, withFolders } from '../runner/orders';
import { filesNamedIn } from '../runner/sent-files';
import type { Bench } from './bench';

export async function runCommands(bench: Bench, order: Order<CommandWork>): Promise<CommandsDone> {
  const results = await resultsOf(bench, order);
  const saved = results.flatMap(({ outputFile }) => outputFile ?? []);
  const files = filesNamedIn(saved.join('\n'), bench.folders, order.run.id);
  for (const file of saved) rmSync(file, { force: true });
  return { results: withFolders(results, bench.folders, order.folders), files };
}

async function resultsOf({ checks, worktree }: Bench, { head, work }: Order<CommandWork>): Promise<CheckResult[]> {
  if (work.kind === 'check') return checks.runEach(worktree, head, work.commands);
  const rival = work.limitMs === undefined ? undefined : { head, limit: Promise.resolve(work.limitMs) };
  const result = await checks.once(worktree, head, work.command, rival);
  return result ? [result] : [];
}
