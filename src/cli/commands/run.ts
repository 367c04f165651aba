import { resolve } from 'node:path';
import type { RunRequest } from '../../core/control/request';
import { startRun } from '../../core/control/start';
import { requireProject } from '../../core/project';
import { oneLine, plain } from '../../core/wording';
import { conclude } from '../conclusion';
import { EXIT } from '../exit-codes';
import { taskOf } from '../goal';
import { hostOf, projectRoot } from '../host';
import type { Terminal } from '../terminal';

type RunFlags = RunRequest & { dryRun?: boolean; detach?: boolean };

export async function run(terminal: Terminal, [goal]: [string?], flags: RunFlags): Promise<number> {
  const task = await taskOf(terminal, goal, flags.task);
  const attach = flags.attach?.map((path) => resolve(path));
  const request = { ...flags, task, attach, plan: flags.plan && resolve(flags.plan) };
  if (flags.dryRun) return dryRun(terminal, request);
  const project = requireProject(process.cwd());
  terminal.catchInterrupt();
  const id = await startRun(project, request, { ...hostOf(terminal), detached: flags.detach });
  return conclude(terminal, project, id, { detach: flags.detach });
}

async function dryRun(terminal: Terminal, request: RunRequest): Promise<number> {
  const { previewRun } = await import('../../core/control/preview');
  const prompts = await previewRun(projectRoot(), request, hostOf(terminal));
  terminal.result({ dryRun: true, prompts }, (paint) => [
    ...prompts.flatMap(({ title, text }) => [
      paint('bold', `===== ${oneLine(title)} =====`),
      plain(text).trimEnd(),
      '',
    ]),
    paint('dim', 'This was a dry run: nothing was started or written.'),
  ]);
  return EXIT.done;
}
