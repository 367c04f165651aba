import { widenScope } from '../../core/control/scope';
import { readRun } from '../../core/journal/runs';
import { isLive } from '../../core/journal/state';
import { requireProject } from '../../core/project';
import { oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import type { Terminal } from '../terminal';

export async function scope(terminal: Terminal, [name, subject, paths]: [string, string, string[]]): Promise<number> {
  const project = requireProject(process.cwd());
  const widened = await widenScope(project, name, subject, paths);
  const only = isLive(readRun(project, widened.id)) ? ` --only ${widened.subject}` : '';
  const next = widened.needsResume ? ` To go on: muster resume ${widened.id}${only}` : '';
  terminal.result(widened, () => [
    oneLine(`${widened.subject || subject} may now also write ${widened.paths.join(', ')}.${next}`, 2000),
  ]);
  return EXIT.done;
}
