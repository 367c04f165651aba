import { pathsBetween } from '../git/checkout';
import type { Git } from '../git/git';
import { commitTree, type MergeResult, merge, revertRange } from '../git/merge';
import { branchInTheWay, branchRef, isNamedIn, moveBranch, protectCommit, REBASING, releaseCommit } from '../git/refs';
import { forceOnto } from '../git/replay';
import type { Standing } from '../git/standing';
import type { Range } from '../journal/events';
import { branchOf } from '../journal/paths';
import { factsOf } from '../journal/state';
import { inScope } from '../scopes/scope';
import { oneLine } from '../wording';
import type { Candidate, Merge, RunBranch, Trial } from '../workflows/world';
import type { CheckAhead } from './check-ahead';
import type { RunContext } from './context';
import type { GitWorktrees } from './worktrees';

/** Keeps the run's own branch in git. */
export class GitBranch implements RunBranch {
  constructor(
    private readonly context: Pick<RunContext, 'project' | 'state' | 'journal' | 'git' | 'halt'>,
    private readonly worktrees: GitWorktrees,
    private readonly ahead: CheckAhead,
  ) {}

  get head(): string {
    const { head, spec } = this.context.state;
    const commit = head ?? spec.base;
    if (!commit) throw new Error('The repository has no commit to build on.');
    return commit;
  }

  /** Brings the journal up to git: a crash can lose the record of a move, and a person may commit on the branch. */
  async catchUp(): Promise<void> {
    const { git, state, journal } = this.context;
    const head = await git.commitOf(branchRef(state));
    if (head && head !== state.head) {
      await protectCommit(git, state.id, head);
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'branch.moved', head }] });
    }
    if (!head && state.head) await moveBranch(git, state, undefined, state.head);
  }

  /** A run that is done with no changes has no more use for its base. A snapshot, or what a review's findings point at, stays. */
  async releaseBase(): Promise<void> {
    const { git, state } = this.context;
    const { base, snapshot, review } = state.spec;
    if (base && !snapshot && !review && state.head === undefined) await releaseCommit(git, state.id, base);
  }

  async headIfChanged(base: string, paths: string[]): Promise<string | undefined> {
    const { head } = this;
    const changed = head === base ? [] : await pathsBetween(this.context.git, base, head);
    return changed.some((path) => inScope({ writable: paths, forbidden: [] }, path)) ? head : undefined;
  }

  async lacking(commits: string[]): Promise<string[]> {
    const input = [...commits, `^${this.head}`, ''].join('\n');
    const outside = await this.context.git.run(['rev-list', '--ignore-missing', '--stdin'], { input });
    return commits.filter((commit) => outside.includes(commit));
  }

  checkedWith(subject: string): Promise<string[]> {
    return this.ahead.covering(subject);
  }

  tryMerges(candidates: Candidate[], standing: string[]): Promise<Trial> {
    // Linters of commit messages let this form of subject pass.
    const messageFor = ({ name, title }: Candidate): string =>
      `Merge ${name} into ${branchOf(this.context.state)}\n\n${oneLine(title ?? '')}`;
    return this.trial(standing, candidates, (git, candidate) => merge(git, candidate.head, messageFor(candidate)));
  }

  tryReverts(merges: Merge[], message: string, standing: string[]): Promise<Trial> {
    const changes = merges.map((each) => ({ ...each, verify: [] }));
    return this.trial(standing, changes, (git, each) =>
      revertRange(git, each.before, each.after, each.message ?? message),
    );
  }

  async move({ from, head }: Pick<Trial, 'from' | 'head'>): Promise<boolean> {
    const { project, git, state, journal, halt } = this.context;
    if (from === head) return true;
    // Moving a branch under a checkout would change what the person sees there as their own work.
    if (isNamedIn(project, ['HEAD', ...REBASING], branchRef(state))) {
      const reason = `${branchOf(state)} is checked out, so Muster cannot move it. Switch to another branch.`;
      throw halt.fail(reason, { kind: 'branch' });
    }
    journal.sync();
    const moved = await moveBranch(git, state, from, head).catch(async (error) => {
      const other = await branchInTheWay(git, branchOf(state));
      if (other) {
        const reason = `Git cannot make ${branchOf(state)} while there is a branch ${other}. Rename that with "git branch -m".`;
        throw halt.fail(reason, { kind: 'branch' });
      }
      // No ref holds a trial's commit, so git may have collected it while the run had no runner.
      if (await git.commitOf(head)) throw error;
    });
    if (moved) {
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'branch.moved', head }] });
      return true;
    }
    await this.catchUp();
    return false;
  }

  async follow(from: string, to: string, { tip, missing = [], found }: Standing): Promise<string | undefined> {
    const { git, state, journal } = this.context;
    if (this.head !== from) {
      const isMade = factsOf(state, 'branch.based').at(-1)?.head === this.head;
      return (await git.contains(this.head, to)) ? (isMade ? this.head : to) : undefined;
    }
    // The branch keeps its history, since unfinished tasks build on that. Only `to` is ever landed.
    const isOnward = state.head === undefined || (await git.contains(to, from));
    const message = `Merge the target as it is now into ${branchOf(state)}`;
    const head = isOnward ? to : await commitTree(git, `${to}^{tree}`, [from, to], message);
    const hasLanded = found || state.own.parts.some((part) => missing.every((each) => each.head !== part.head));
    const since = hasLanded ? await this.sinceAfter({ base: from, head: to }) : undefined;
    const parts = [...missing.map((part) => ({ ...part, merged: { base: tip, head: to } })), ...(found ? [found] : [])];
    journal.append({ type: 'facts.recorded', facts: [{ kind: 'branch.based', head, parts, since }] });
    return (await this.move({ from: state.head, head })) ? head : undefined;
  }

  /** Adds what the branch takes in from the target to the commit that the run's whole diff starts from. */
  private sinceAfter(gained: Range): Promise<string> {
    const { git, state } = this.context;
    const since = state.own.since ?? gained.base;
    return this.worktrees.borrow(since, async (worktree) => {
      Object.assign(worktree, { clean: false, stale: true });
      const commit = await forceOnto(worktree.git, since, gained);
      await protectCommit(git, state.id, commit);
      return commit;
    });
  }

  private trial<T extends Pick<Candidate, 'subject' | 'verify'>>(
    standing: string[],
    changes: T[],
    apply: (git: Git, change: T) => Promise<MergeResult>,
  ): Promise<Trial> {
    const trial: Trial = { from: this.context.state.head, head: this.head, merged: [], refused: [] };
    return this.worktrees.borrow(trial.head, async (worktree) => {
      await this.worktrees.checks.setUp(worktree);
      worktree.clean = false;
      const commands = new Set(standing);
      for (const change of changes) {
        const { subject } = change;
        const result = await apply(worktree.git, change);
        if (!('head' in result)) {
          trial.refused.push({ subject, ...result });
          await worktree.resetTo(trial.head);
          continue;
        }
        trial.merged.push({ subject, before: trial.head, after: result.head });
        trial.head = result.head;
        for (const command of change.verify) commands.add(command);
      }
      worktree.stale = worktree.hasHooks;
      worktree.clean = !worktree.stale;
      if (trial.merged.length > 0 && commands.size > 0) {
        trial.check = await this.worktrees.checks.run(worktree, trial.head, [...commands]);
      }
      return trial;
    });
  }
}
