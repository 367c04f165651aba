import { resolve } from 'node:path';
import type { RunRequest } from '../../core/control/request';
import { startRun } from '../../core/control/start';
import { requireProject } from '../../core/project';
import { oneLine, plain } from '../../core/wording';
import { conclude } from '../conclusion';
import { EXIT } from '../exit-codes';
import { hostOf, projectRoot } from '../host';
import type { Terminal } from '../terminal';

type RunFlags = RunRequest & { dryRun?: boolean; detach?: boolean };

export async function run(terminal: Terminal, _args: [], flags: RunFlags): Promise<number> {
  const { formation, skill, task, mode, constraints, yes, land, dirty, limits, model, detach } = flags;
  const plan = flags.plan && resolve(flags.plan);
  const request = { formation, skill, task, mode, plan, constraints, yes, land, dirty, limits, model };
  if (flags.dryRun) return dryRun(terminal, request);
  const project = requireProject(process.cwd());
  terminal.catchInterrupt();
  return conclude(terminal, project, await startRun(project, request, { ...hostOf(terminal), detached: detach }), {
    detach,
  });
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
