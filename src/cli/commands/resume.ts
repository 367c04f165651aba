import { type ResumeOptions, resumeRun } from '../../core/control/resume';
import { fixReview } from '../../core/control/review';
import { readRun } from '../../core/journal/runs';
import { requireProject } from '../../core/project';
import { conclude } from '../conclusion';
import { logEnd } from '../follow';
import { hostOf } from '../host';
import type { Terminal } from '../terminal';

type ResumeFlags = ResumeOptions & { detach?: boolean; fix?: boolean };

export async function resume(terminal: Terminal, [name]: [string?], flags: ResumeFlags): Promise<number> {
  const project = requireProject(process.cwd());
  const run = readRun(project, name);
  // Resuming a scheduler's task resumes the scheduler.
  const offsets = new Map([run.id, run.spec.parent ?? run.id].map((id) => [id, logEnd(project, id)]));
  terminal.catchInterrupt();
  const goOn = flags.fix ? fixReview : resumeRun;
  const id = await goOn(project, run.id, flags, { ...hostOf(terminal), detached: flags.detach });
  return conclude(terminal, project, id, { detach: flags.detach, offset: offsets.get(id) });
}
