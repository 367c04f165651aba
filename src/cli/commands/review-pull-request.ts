import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../core/control/host';
import type { ReviewRequest } from '../../core/control/review';
import {
  alreadyPosted,
  draftReview,
  findPull,
  lastReviewOf,
  startPullReview,
} from '../../core/control/review-pull-request';
import { textOf } from '../../core/files';
import { runPaths } from '../../core/journal/paths';
import { canPost } from '../../core/journal/pull-request';
import { readRun } from '../../core/journal/runs';
import { isLive, type RunState } from '../../core/journal/state';
import { type Project, requireProject } from '../../core/project';
import { statusJson } from '../../core/reports/status-json';
import { plain } from '../../core/wording';
import { EXIT, exitCodeOf } from '../exit-codes';
import { follow } from '../follow';
import { hostOf } from '../host';
import { runSummary } from '../run-summary';
import { indented } from '../table';
import type { Terminal } from '../terminal';

export type PullFlags = ReviewRequest & { pr: string; post?: boolean; detach?: boolean };

export async function reviewPullRequest(
  terminal: Terminal,
  { pr, post, detach, ...flags }: PullFlags,
): Promise<number> {
  const project = requireProject(process.cwd());
  const host = { ...hostOf(terminal), detached: detach };
  const pull = await findPull(project, pr, host);
  const earlier = post && (await alreadyPosted(project, pull, host));
  if (earlier) {
    terminal.result({ posted: earlier }, () => [plain(`Your review of this commit is already posted: ${earlier}`)]);
    return EXIT.done;
  }
  terminal.catchInterrupt();
  // What is posted must be what was read, so a review of this commit is not made and paid for again.
  const known = post ? lastReviewOf(project, pull) : undefined;
  const id = known?.id ?? (await startPullReview(project, pull, flags, host));
  const leave = (detach && !terminal.interrupted.aborted) || (known && !isLive(known));
  const run = leave ? readRun(project, id) : await follow(terminal, project, id);
  terminal.say((paint) => ['', ...runSummary(project, run, paint)]);
  const isPostable = canPost(run) && !terminal.interrupted.aborted;
  const posted = isPostable ? await showAndPost(terminal, project, run, post, host) : undefined;
  const wayOn = `Nothing was posted. To post this review: muster review --pr ${pull.number} --post`;
  terminal.result({ ...statusJson(project, run), posted: posted ?? null }, () => []);
  if (isPostable) terminal.say(() => ['', posted ? plain(`The review is posted: ${posted}`) : wayOn]);
  if (post && isPostable) return posted ? EXIT.done : EXIT.paused;
  return isLive(run) ? EXIT.done : exitCodeOf(run);
}

/** A review is posted only if an earlier command has shown these very words, or the person now agrees to them. */
async function showAndPost(
  terminal: Terminal,
  project: Project,
  run: RunState,
  post: boolean | undefined,
  host: Host,
): Promise<string | undefined> {
  const draft = await draftReview(project, run, host);
  const shown = join(runPaths(project, run.id).dir, 'shown-review');
  const isSeen = textOf(shown) === draft.text;
  terminal.say((paint) => ['', paint('bold', 'The review for GitHub:'), ...indented(plain(draft.text))]);
  writeFileSync(shown, draft.text);
  const question = {
    text: `Post this review on ${run.spec.review?.pullRequest}?`,
    choices: [{ id: 'post', label: 'Post' }],
  };
  return post && (isSeen || (await host.person?.choose(question))) ? (await draft.post()).url : undefined;
}
