import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkoutGit, currentBranch } from '../git/checkout';
import type { Git } from '../git/git';
import { missingParts } from '../git/landed';
import { fastForward, undoMarked, writeEdits } from '../git/landing';
import { hiddenAmong } from '../git/marks';
import { type MergeResult, merge, scratchCommit } from '../git/merge';
import { recentChanges } from '../git/recent-changes';
import { isNamedIn, protectCommit, REBASING } from '../git/refs';
import { commitAsOne, hasSomeOf, mergedTree, replay, standIn, subjectsIn } from '../git/replay';
import { type Standing, standingOf, withoutTarget } from '../git/standing';
import { Gh } from '../github/gh';
import { openPullRequest } from '../github/pull-request';
import type { Part, Range } from '../journal/events';
import { openPart, ownParts } from '../journal/parts';
import { branchOf } from '../journal/paths';
import { withLock } from '../locks/lock';
import { messageOf } from '../problem';
import { userEnvironment } from '../processes/environment';
import { pullRequestText } from '../reports/pull-request-text';
import type { Arrival, Comparison, PartTrial, TargetBranch } from '../workflows/world';
import type { Worktree } from '../worktrees/worktree';
import type { RunContext } from './context';
import { holdsRemoved } from './pull-request';
import type { GitWorktrees } from './worktrees';

/** Changes the branch that the run lands on, and the user's checkout. */
export class GitTarget implements TargetBranch {
  /** A stop does not end these commands, since that would leave the user's checkout half changed. */
  private readonly git: Git;
  private readonly marker: string;

  constructor(
    private readonly context: Pick<RunContext, 'project' | 'paths' | 'state' | 'journal' | 'env' | 'git' | 'sandbox'>,
    private readonly worktrees: GitWorktrees,
  ) {
    this.git = checkoutGit(context.project.root, context.env, { hooks: context.sandbox?.hooks });
    this.marker = context.paths.landing;
  }

  tipOf(branch: string): Promise<string | undefined> {
    return this.git.commitOf(`refs/heads/${branch}`);
  }

  async isCheckedOut(branch: string): Promise<boolean> {
    return (await currentBranch(this.git)) === branch;
  }

  async compare(branch: string, head: string, { asEdits, again }: Comparison): Promise<Standing | undefined> {
    const { state } = this.context;
    const tip = await this.tipOf(branch);
    if (!tip) return undefined;
    if (asEdits) await this.inTurn(() => undoMarked(this.git, this.marker));
    const all = ownParts(state);
    const wanted = all.filter(({ form }) => again || !form);
    const [missing = []] = await missingParts(this.git, [[state, wanted]]);
    const rest = all.filter((part) => !missing.includes(part));
    const own = await Promise.all(
      missing.map(async ({ merged, ...part }): Promise<Part> => {
        const bringsMore = rest.some((other) => other.merged?.head === merged?.head);
        return {
          ...(await withoutTarget(this.git, part, branch, tip)),
          merged: asEdits || bringsMore ? undefined : merged,
        };
      }),
    );
    // A pull request publishes the uncommitted work that the run was built on.
    for (const part of own)
      if (!asEdits && part.base === state.spec.snapshot) part.base = await this.git.run(['rev-parse', `${part.base}^`]);
    const open = openPart(state);
    const found = missing.some((part) => part.head === open?.head) ? undefined : open;
    const { base, snapshot } = state.spec;
    const rewritten = base !== null && !(await this.git.contains(tip, snapshot ? `${snapshot}^` : base));
    const standing = { ...(await standingOf(this.git, tip, head, own)), found, rewritten };
    if (!asEdits || standing.holdsWork) return standing;

    // People hide their local settings from git, so only a hidden file that the work changes is read.
    const now = await this.kept(await this.worktrees.checkoutAsItIs(await hiddenAmong(this.git, own)));
    const [only, second] = standing.parts ?? [];
    const isAsBuiltOn =
      !second && only?.head === head && (await this.git.find(['diff-tree', '--quiet', now, only.base])) === '';
    return { ...standing, tip: now, moved: !isAsBuiltOn };
  }

  recentChanges(): Promise<string | undefined> {
    return recentChanges(checkoutGit(this.context.project.root, this.context.env));
  }

  async tryPart(
    onto: string,
    part: Range,
    { branch, message, asEdits }: Arrival,
    commands: string[],
  ): Promise<PartTrial> {
    // The person may rewrite the target at any moment, and git may then collect its old tip.
    try {
      await this.kept(onto);
    } catch (error) {
      if (await this.git.commitOf(onto)) throw error;
      return { head: part.head, refused: [{ gone: true }] };
    }
    return this.inWorktree(part.head, async (worktree) => {
      const { git } = worktree;
      let result: MergeResult;
      let ours = onto;
      if (!asEdits && (await git.contains(onto, part.base)) && !(await hasSomeOf(git, onto, part))) {
        // Linters of commit messages let this form of subject pass.
        result = await merge(git, onto, `Merge branch '${branch}' into ${branchOf(this.context.state)}`);
      } else {
        ours = await standIn(git, onto, part.base);
        const merged = await mergedTree(git, ours, part.head);
        if (!('tree' in merged)) result = merged;
        else if (asEdits) result = { head: await scratchCommit(git, merged.tree, onto, message) };
        else result = await replay(git, onto, part, merged.tree, message);
        worktree.stale = true;
      }
      if (!('head' in result)) {
        const files = 'conflicts' in result ? result.conflicts.slice(0, 50) : [];
        const gained = (
          await subjectsIn(git, { base: part.base, head: onto }, ['--format=%h %s', '--', ...files])
        ).slice(-20);
        return { head: part.head, ours: await this.kept(ours), gained, refused: [result] };
      }
      const head = await this.kept(result.head);
      if (commands.length === 0) return { head, refused: [] };
      await worktree.resetTo(head);
      return { head, refused: [], check: await this.worktrees.checks.run(worktree, head, commands) };
    });
  }

  squash(tip: string, head: string, message: string, own: Range = { base: tip, head }): Promise<MergeResult> {
    return this.inWorktree(tip, async ({ git }) => {
      const result = await commitAsOne(git, head, message, own);
      return 'head' in result ? { head: await this.kept(result.head) } : result;
    });
  }

  advance(branch: string, range: Range): Promise<string | undefined> {
    return this.inTurn(async () => {
      const ref = `refs/heads/${branch}`;
      if (!(await this.tipOf(branch))) return `the branch ${branch} was deleted meanwhile.`;
      if (await this.git.contains(ref, range.head)) {
        rmSync(this.marker, { force: true });
        return undefined;
      }
      if (isNamedIn(this.context.project, REBASING, ref))
        return `${branch} is being rebased. Finish or abort that, and land again.`;
      return fastForward(this.git, branch, range, this.marker);
    });
  }

  writeEdits(branch: string, range: Range): Promise<string | undefined> {
    return this.inTurn(() => writeEdits(this.git, branch, range, this.marker));
  }

  async openPullRequest(
    target: string,
    { base, head }: Range,
    title: string,
    draft: boolean,
  ): Promise<{ url: string } | { refusal: string }> {
    const { project, state, env } = this.context;
    // A push runs only the person's own hook, on their own files.
    const git = checkoutGit(project.root, env);
    const request = { branch: branchOf(state), head, target, title, body: pullRequestText(state, head), draft };
    try {
      if (!(await git.contains(`refs/heads/${target}`, base)))
        return { refusal: `${target} was rewritten meanwhile. Land again.` };
      if (await holdsRemoved(git, { base, head }))
        return { refusal: 'someone has rewritten the pull request. Sync the run, which keeps out what they removed.' };
      return { url: await openPullRequest(new Gh(project.root, userEnvironment(env)), git, request) };
    } catch (error) {
      return { refusal: messageOf(error) };
    }
  }

  private async kept(commit: string): Promise<string> {
    await protectCommit(this.context.git, this.context.state.id, commit);
    return commit;
  }

  /** Lends a worktree in which the project's hooks can run. */
  private inWorktree<T>(commit: string, use: (worktree: Worktree) => Promise<T>): Promise<T> {
    return this.worktrees.borrow(commit, async (worktree) => {
      await this.worktrees.checks.setUp(worktree);
      worktree.clean = false;
      return use(worktree);
    });
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    this.context.journal.sync();
    return withLock(join(this.context.project.gitDir, 'muster', 'locks', 'landing'), action);
  }
}
