import { join } from 'node:path';
import { applyAsEdits, checkoutGit, currentBranch, fastForward, pathsBetween, snapshot } from '../git/checkout';
import type { Git } from '../git/git';
import { type MergeResult, squash } from '../git/merge';
import { openPullRequest } from '../git/pull-request';
import { recentChanges } from '../git/recent-changes';
import { isNamedIn, protectCommit, REBASING } from '../git/refs';
import type { CheckResult } from '../journal/events';
import { branchOf } from '../journal/paths';
import { withLock } from '../locks/lock';
import { messageOf } from '../problem';
import { summaryOf } from '../reports/summary';
import type { TargetBranch, TargetState } from '../workflows/world';
import type { RunContext } from './context';
import type { GitWorktrees } from './worktrees';

/** Changes the branch that the run lands on, and the user's checkout. */
export class GitTarget implements TargetBranch {
  /** A stop does not end these commands, since that would leave the user's checkout half changed. */
  private readonly git: Git;

  constructor(
    private readonly context: Pick<RunContext, 'project' | 'paths' | 'state' | 'journal' | 'env' | 'git' | 'sandbox'>,
    private readonly worktrees: GitWorktrees,
  ) {
    this.git = checkoutGit(context.project.root, context.env, { hooks: context.sandbox?.hooks });
  }

  async compare(branch: string, head: string): Promise<TargetState | undefined> {
    const tip = await this.git.commitOf(`refs/heads/${branch}`);
    if (!tip) return undefined;
    const [within, holdsWork] = await Promise.all([this.git.contains(head, tip), this.git.contains(tip, head)]);
    return { tip, moved: !within, holdsWork };
  }

  recentChanges(): Promise<string | undefined> {
    return recentChanges(checkoutGit(this.context.project.root, this.context.env));
  }

  squash(tip: string, head: string, message: string): Promise<MergeResult> {
    return this.worktrees.borrow(tip, async (worktree) => {
      await this.worktrees.checks.setUp(worktree);
      worktree.clean = false;
      const { git } = worktree;
      let result = await squash(git, head, message);
      if ('rejected' in result) {
        // A hook may have rules for messages, which the run's own first commit has met.
        const subjects = await git.run(['log', '--no-merges', '--no-show-signature', '--format=%s', `${tip}..${head}`]);
        result = await squash(git, head, `${subjects.split('\n').at(-1)}\n\n${message}`);
      }
      if ('head' in result) await protectCommit(this.context.git, this.context.state.id, result.head);
      return result;
    });
  }

  async tryEdits(from: string, to: string, commands: string[]): Promise<{ refusal?: string; check?: CheckResult }> {
    const now = await this.worktrees.checkoutAsItIs();
    return this.worktrees.borrow(now, async (worktree) => {
      const { git } = worktree;
      Object.assign(worktree, { clean: false, stale: true });
      const refusal = await applyAsEdits(git, from, to);
      if (refusal || commands.length === 0) return { refusal };
      const edited = await snapshot(git, now, await pathsBetween(git, from, to));
      return { check: await this.worktrees.checks.run(worktree, edited, commands) };
    });
  }

  advance(branch: string, tip: string, to: string): Promise<string | undefined> {
    return this.inTurn(async () => {
      const holdsIt = (): Promise<boolean> => this.git.contains(`refs/heads/${branch}`, to);
      if (await holdsIt()) return undefined;
      if (isNamedIn(this.context.project, REBASING, `refs/heads/${branch}`)) return `${branch} is being rebased.`;
      const refusal = await fastForward(this.git, branch, tip, to, join(this.context.paths.dir, 'landing'));
      return (await holdsIt()) ? undefined : (refusal ?? `${branch} does not show the work.`);
    });
  }

  applyAsEdits(branch: string, from: string, to: string): Promise<string | undefined> {
    return this.inTurn(async () => {
      if ((await currentBranch(this.git)) === branch) return applyAsEdits(this.git, from, to);
      return `The work lands as edits in your checkout, which is no longer on ${branch}.`;
    });
  }

  async openPullRequest(target: string, title: string): Promise<{ url: string } | { refusal: string }> {
    const { project, state, env } = this.context;
    // A push runs only the person's own hook, on their own files.
    const git = checkoutGit(project.root, env);
    const body = summaryOf(state, { published: true });
    try {
      return { url: await openPullRequest(git, env, { branch: branchOf(state.id), target, title, body }) };
    } catch (error) {
      return { refusal: messageOf(error) };
    }
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    this.context.journal.sync();
    return withLock(join(this.context.project.gitDir, 'muster', 'locks', 'landing'), action);
  }
}
