import type { Cause } from '../journal/events';
import { branchOf } from '../journal/paths';
import { canPost, hasPullRequests } from '../journal/pull-request';
import { canFix } from '../journal/review';
import { isLive, type RunState } from '../journal/state';
import type { Remedy } from '../problem';
import { findingName } from './account';
import { canLand, canReplan, canResume } from './run-view';

// This file words advice as commands, for the terminal and for the files that Muster writes.

export function commandAdvice(run: string, cause: Cause | undefined): string | undefined {
  switch (cause?.kind) {
    case 'scope': {
      const plain = cause.paths.every((path) => /^[\w./@][\w./@-]*$/.test(path));
      const words = plain ? cause.paths : ['--', ...cause.paths.map((path) => `'${path.replaceAll("'", "'\\''")}'`)];
      return `To grant it: muster scope ${run} ${cause.subject} ${words.join(' ')}`;
    }
    case 'question':
      return `To answer: muster continue ${run}${cause.subject && ` --task ${cause.subject}`} "YOUR ANSWER"`;
    case 'comment': {
      const name = findingName({ subject: cause.subject, id: cause.ids[0] });
      return `Say more with "muster continue ${run}${cause.subject && ` --task ${cause.subject}`} TEXT", or drop it with "muster dismiss ${run} ${name}".`;
    }
    case 'conflict':
      return `Land with --yes to have an agent resolve it, or ${resolveByHand(run, cause)}.`;
    case 'pushed-conflict':
      return `Sync with --yes to have an agent resolve it, or merge ${cause.branch} into the run's branch yourself.`;
    case 'strangers':
      return `If you trust them, run "muster sync ${run} --trust ${cause.tip.slice(0, 12)}".`;
    case 'no-target':
      return `To name a branch: muster land ${run} --into BRANCH`;
    case 'git':
    case 'branch':
    case 'disk-full':
      return `Once that is mended, go on with "muster resume ${run}".`;
    case 'paused':
      return `Its run goes on with "muster resume ${cause.run}".`;
    default:
      return undefined;
  }
}

export function resolveByHand(id: string, cause: Extract<Cause, { kind: 'conflict' }>): string {
  const { target, base, asEdits, branchPrefix } = cause;
  const run = { id, spec: { branchPrefix } };
  if (asEdits) return 'undo your own change there and land again';
  // A merge would bring back the commits that the target no longer has.
  if (base) return `run "git rebase --onto ${target} ${base.slice(0, 12)} ${branchOf(run)}" yourself`;
  return `merge ${target} into ${branchOf(run)} yourself`;
}

export function commandRemedy({ kind, run, commit }: Remedy): string {
  return {
    discard: `Take what you need, then remove the run with "muster discard ${run}".`,
    follow: `Follow it with "muster logs ${run} --follow", or stop it first.`,
    'list-runs': '"muster runs" lists them.',
    'list-questions': '"muster status" lists them.',
    'get-sandbox': '"muster doctor" says how to get one, and "permissions: ask" in the settings ends this notice.',
    'raise-budget': 'Give a higher --budget-usd.',
    'set-check': 'Run "muster init", or set "check" in .formation/config.yaml.',
    'name-base': 'Name a branch, or an earlier commit to compare with, as in "--base HEAD~1".',
    'review-commit': `If you trust it, review it with "muster review ${commit}".`,
  }[kind];
}

export function nextCommands(run: RunState): [command: string, why: string][] {
  const { id, status, pause, spec } = run;
  const steps: [string, string][] = [];
  if (isLive(run)) {
    steps.push([`muster logs ${id} --follow`, 'watch it'], [`muster stop ${id}`, 'stop it, and keep its work']);
  } else if (pause === 'budget') {
    steps.push([`muster resume ${id} --budget-usd X`, 'go on with a higher budget']);
  } else if (canResume(run)) {
    steps.push([`muster resume ${id}`, status === 'failed' ? 'try again what failed' : 'go on']);
  }
  if (canFix(run)) steps.push([`muster resume ${id} --fix`, 'fix what was found, on a branch of the run’s own']);
  if (canPost(run))
    steps.push([
      `muster review --pr ${spec.review?.pullRequest?.split('/').at(-1)} --post`,
      'post the review, if it is not posted yet',
    ]);
  if (canReplan(run)) steps.push([`muster resume ${id} --replan`, 'plan what is unfinished anew']);
  if (canLand(run)) {
    const work = status === 'done' ? 'the work' : 'what is finished';
    steps.push([`muster diff ${id}`, 'read the changes'], [`muster open ${id}`, 'try them by hand']);
    if (spec.target === null) steps.push([`muster land ${id} --into BRANCH`, `bring ${work} into that branch`]);
    else steps.push([`muster land ${id}`, `bring ${work} into ${spec.snapshot ? 'your working tree' : spec.target}`]);
  }
  if (!isLive(run) && hasPullRequests(run))
    steps.push([`muster sync ${id}`, 'answer the review and the checks on GitHub']);
  return steps;
}
