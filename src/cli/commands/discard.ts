import { clearedText, discardLanded, discardRuns, keptText, landedRuns } from '../../core/control/clear-up';
import { discardRun } from '../../core/control/discard';
import { sizeText } from '../../core/disk-use';
import { findRunId } from '../../core/journal/runs';
import { InputError } from '../../core/problem';
import { requireProject } from '../../core/project';
import { plain } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { hostOf } from '../host';
import { indented } from '../table';
import type { Terminal } from '../terminal';

export async function discard(
  terminal: Terminal,
  [names]: [string[]],
  { yes = false, landed }: { yes?: boolean; landed?: boolean },
): Promise<number> {
  const [name, another] = names;
  if (landed && name !== undefined) throw new InputError('Name runs or give --landed, not both.');
  if (!landed && name === undefined)
    throw new InputError("missing required argument 'run'. Name runs, or give --landed.");
  const project = requireProject(process.cwd());
  const host = hostOf(terminal);
  if (name !== undefined && another === undefined) {
    const id = findRunId(project, name);
    const { freedBytes, kept } = await discardRun(project, id, { yes }, host);
    terminal.result({ id, discarded: true, ...(kept.length > 0 && { kept }) }, () => [`Discarded ${id}.`]);
    // Scripts may compare the whole of stdout.
    process.stderr.write(`That freed ${sizeText(freedBytes)}.\n`);
    for (const place of kept) terminal.notify(keptText(place));
    return EXIT.done;
  }

  const ids = landed ? (await landedRuns(project, host)).map(({ id }) => id) : names;
  const cleared = await (landed ? discardLanded(project, ids, host) : discardRuns(project, ids, yes, host));
  terminal.result(cleared, (paint) => [
    ...cleared.ids.map((id) => `Discarded ${id}.`),
    ...cleared.skipped.flatMap(({ id, reason }) => [paint('yellow', `Kept ${id}:`), ...indented(plain(reason))]),
    ids.length === 0 ? 'No run has landed.' : clearedText(cleared),
    ...(landed && cleared.skipped.length > 0 ? ['To discard one all the same: muster discard RUN'] : []),
  ]);
  for (const place of cleared.kept) terminal.notify(keptText(place));
  return landed || cleared.skipped.length === 0 ? EXIT.done : EXIT.failed;
}
