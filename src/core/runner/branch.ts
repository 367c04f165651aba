import { pathsBetween } from '../git/checkout';
import type { Git } from '../git/git';
import { commitTree, type MergeResult, merge, revertRange } from '../git/merge';
import { branchRef, isNamedIn, moveRef, REBASING } from '../git/refs';
import { branchOf } from '../journal/paths';
import { inScope } from '../scopes/scope';
import { oneLine } from '../wording';
import type { Candidate, Merge, RunBranch, Trial } from '../workflows/world';
import type { RunContext } from './context';
import type { GitWorktrees } from './worktrees';

/** Keeps the run's own branch in git. */
export class GitBranch implements RunBranch {
  constructor(
    private readonly context: Pick<RunContext, 'project' | 'state' | 'journal' | 'git'>,
    private readonly worktrees: GitWorktrees,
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
    const head = await git.commitOf(branchRef(state.id));
    if (head && head !== state.head)
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'branch.moved', head }] });
    if (!head && state.head) await moveRef(git, branchRef(state.id), undefined, state.head);
  }

  async headIfChanged(base: string, paths: string[]): Promise<string | undefined> {
    const { head } = this;
    const changed = head === base ? [] : await pathsBetween(this.context.git, base, head);
    return changed.some((path) => inScope({ writable: paths, forbidden: [] }, path)) ? head : undefined;
  }

  tryMerges(candidates: Candidate[], standing: string[]): Promise<Trial> {
    // Linters of commit messages let this form of subject pass.
    const messageFor = ({ name, title }: Candidate): string =>
      `Merge ${name} into ${branchOf(this.context.state.id)}\n\n${oneLine(title ?? '')}`;
    return this.trial(standing, candidates, (git, candidate) => merge(git, candidate.head, messageFor(candidate)));
  }

  tryReverts(merges: Merge[], message: string, standing: string[]): Promise<Trial> {
    const changes = merges.map((each) => ({ ...each, verify: [] }));
    return this.trial(standing, changes, (git, { before, after }) => revertRange(git, before, after, message));
  }

  async move({ from, head }: Pick<Trial, 'from' | 'head'>): Promise<boolean> {
    const { project, git, state, journal } = this.context;
    if (from === head) return true;
    // Moving a branch under a checkout would change what the person sees there as their own work.
    if (isNamedIn(project, ['HEAD', ...REBASING], branchRef(state.id))) {
      throw new Error(
        `${branchOf(state.id)} is checked out, so Muster cannot move it. Switch to another branch and resume.`,
      );
    }
    journal.sync();
    if (await moveRef(git, branchRef(state.id), from, head)) {
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'branch.moved', head }] });
      return true;
    }
    await this.catchUp();
    return false;
  }

  async tieTo(head: string, squashed: string): Promise<string> {
    const { git, state } = this.context;
    if (await git.contains(this.head, squashed)) return this.head;
    const tied = await commitTree(
      git,
      `${head}^{tree}`,
      [head, squashed],
      `Merge the landed work into ${branchOf(state.id)}`,
    );
    return (await this.move({ from: head, head: tied })) ? tied : head;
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
