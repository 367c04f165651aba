import { type ReviewRequest, startReview } from '../../core/control/review';
import { InputError } from '../../core/problem';
import { requireProject } from '../../core/project';
import { conclude } from '../conclusion';
import { hostOf } from '../host';
import type { Terminal } from '../terminal';

type ReviewFlags = ReviewRequest & { detach?: boolean; pr?: string; post?: boolean };

export async function review(terminal: Terminal, [ref]: [string?], flags: ReviewFlags): Promise<number> {
  const { pr, post, base } = flags;
  if (pr !== undefined) {
    if ((ref ?? base) !== undefined)
      throw new InputError('A pull request says what to compare. Give --pr, or a branch and --base, but not both.');
    return (await import('./review-pull-request')).reviewPullRequest(terminal, { ...flags, pr });
  }
  if (post) throw new InputError('--post needs --pr, which names the pull request that gets the review.');
  const project = requireProject(process.cwd());
  terminal.catchInterrupt();
  const id = await startReview(project, { ...flags, ref }, { ...hostOf(terminal), detached: flags.detach });
  return conclude(terminal, project, id, { detach: flags.detach });
}
