import { type ReviewRequest, startReview } from '../../core/control/review';
import { requireProject } from '../../core/project';
import { conclude } from '../conclusion';
import { hostOf } from '../host';
import type { Terminal } from '../terminal';

type ReviewFlags = ReviewRequest & { detach?: boolean };

export async function review(terminal: Terminal, [ref]: [string?], flags: ReviewFlags): Promise<number> {
  const project = requireProject(process.cwd());
  terminal.catchInterrupt();
  const id = await startReview(project, { ...flags, ref }, { ...hostOf(terminal), detached: flags.detach });
  return conclude(terminal, project, id, { detach: flags.detach });
}
