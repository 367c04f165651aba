import { join } from 'node:path';
import { applyAsEdits, checkoutGit, currentBranch, fastForward, pathsBetween, snapshot } from '../git/checkout';
import type { Git } from '../git/git';
import { type MergeResult, squash } from '../git/merge';
import { openPullRequest } from '../git/pull-request';
import { isNamedIn, keep, REBASING } from '../git/refs';
import type { CheckResult } from '../journal/events';
import { branchOf } from '../journal/paths';
import { withLock } from '../locks/lock';
import { messageOf } from '../problem';
import { summaryOf } from '../reports/summary';
import { redact, redactAll } from '../secrets';
import type { RunContext } from './context';
import type { Workbench } from './workbench';

export interface Standing {
  /** The target's commit. */
  tip: string;
  /** Whether the target has commits that the run's branch lacks. */
  moved: boolean;
  /** Whether the target already has all of the run's branch. */
  holdsWork: boolean;
}

/** The branch that the run lands on. A change to it gives the reason where it is refused, having changed nothing. */
export class Target {
  private readonly context: RunContext;
  private readonly bench: Workbench;
  /** Not ended by a stop, which would leave the user's checkout half changed. */
  private readonly git: Git;

  constructor(context: RunContext, bench: Workbench) {
    this.context = context;
    this.bench = bench;
    this.git = checkoutGit(context.project.root, context.env, { hooks: context.sandbox?.hooks });
  }

  /** Nothing if the branch is gone. */
  async standing(branch: string, head: string): Promise<Standing | undefined> {
    const tip = await this.git.commitOf(`refs/heads/${branch}`);
    if (!tip) return undefined;
    const [within, holdsWork] = await Promise.all([this.git.contains(head, tip), this.git.contains(tip, head)]);
    return { tip, moved: !within, holdsWork };
  }

  squash(tip: string, head: string, message: string): Promise<MergeResult> {
    return this.bench.borrow(tip, async (station) => {
      await this.bench.checks.furnish(station);
      station.clean = false;
      const { git } = station.worktree;
      let result = await squash(git, head, message);
      if ('rejected' in result) {
        // A hook may have rules for messages, which the run's own first commit has met.
        const subjects = await git.run(['log', '--no-merges', '--no-show-signature', '--format=%s', `${tip}..${head}`]);
        result = await squash(git, head, `${subjects.split('\n').at(-1)}\n\n${message}`);
      }
      if ('head' in result) await keep(this.context.git, this.context.state.id, result.head);
      return redactAll(result, this.context.secrets);
    });
  }

  /** Makes the edits in a copy of the checkout, and runs the commands there. */
  async tryEdits(from: string, to: string, commands: string[]): Promise<{ refusal?: string; check?: CheckResult }> {
    const now = await this.bench.checkoutAsItIs();
    return this.bench.borrow(now, async (station) => {
      const { git } = station.worktree;
      Object.assign(station, { clean: false, stale: true });
      const refusal = await applyAsEdits(git, from, to);
      if (refusal || commands.length === 0) return { refusal };
      const edited = await snapshot(git, now, await pathsBetween(git, from, to));
      return { check: await this.bench.checks.run(station, edited, commands) };
    });
  }

  advance(branch: string, tip: string, to: string): Promise<string | undefined> {
    return this.inTurn(async () => {
      const holdsIt = (): Promise<boolean> => this.git.contains(`refs/heads/${branch}`, to);
      if (await holdsIt()) return undefined;
      if (isNamedIn(this.context.project, REBASING, `refs/heads/${branch}`)) return `${branch} is being rebased.`;
      const refusal = await fastForward(this.git, branch, tip, to, join(this.context.paths.dir, 'landing'));
      return (await holdsIt())
        ? undefined
        : redact(refusal ?? `${branch} does not show the work.`, this.context.secrets);
    });
  }

  applyAsEdits(branch: string, from: string, to: string): Promise<string | undefined> {
    return this.inTurn(async () => {
      if ((await currentBranch(this.git)) === branch) return applyAsEdits(this.git, from, to);
      return `The work lands as edits in your checkout, which is no longer on ${branch}.`;
    });
  }

  async openPullRequest(target: string, title: string): Promise<{ url: string } | { refusal: string }> {
    const { project, state, env, secrets } = this.context;
    // A push runs only the person's own hook, on their own files.
    const git = checkoutGit(project.root, env);
    const body = summaryOf(state, { published: true });
    try {
      return { url: await openPullRequest(git, env, { branch: branchOf(state.id), target, title, body }) };
    } catch (error) {
      return { refusal: redact(messageOf(error), secrets) };
    }
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    this.context.journal.sync();
    return withLock(join(this.context.project.gitDir, 'muster', 'locks', 'landing'), action);
  }
}
