import { checkoutGit, pathsBetween } from '../git/checkout';
import type { Git } from '../git/git';
import { commitTree, type MergeResult, merge, revertRange } from '../git/merge';
import { recentChanges } from '../git/recent-changes';
import { branchRef, isNamedIn, moveRef, REBASING } from '../git/refs';
import type { CheckResult } from '../journal/events';
import { branchOf } from '../journal/paths';
import { inScope } from '../scopes/scope';
import { redact, redactAll } from '../secrets';
import { oneLine } from '../wording';
import type { RunContext } from './context';
import type { Workbench } from './workbench';

export interface Candidate {
  subject: string;
  head: string;
  /** What the merge commit calls it, and says of it. */
  name: string;
  title?: string;
  /** Joins the commands that must be green, if it merges. */
  verify: string[];
}

/** What the run's branch would become. Nothing has moved yet. */
export interface Trial {
  /** Where the branch stood. Unset if there was none yet. */
  from?: string;
  head: string;
  merged: { subject: string; before: string; after: string }[];
  refused: ({ subject: string } & Exclude<MergeResult, { head: string }>)[];
  /** Unset where nothing merged or there is nothing to run. */
  check?: CheckResult;
}

/** The run's own branch. */
export class Branch {
  private readonly context: RunContext;
  private readonly bench: Workbench;

  constructor(context: RunContext, bench: Workbench) {
    this.context = context;
    this.bench = bench;
  }

  /** The commit that new work builds on. */
  get head(): string {
    const { head, spec } = this.context.state;
    const commit = head ?? spec.base;
    if (!commit) throw new Error('The repository has no commit to build on.');
    return commit;
  }

  /** Git is right about the branch: a crash can lose the record of a move, and a person may commit on it. */
  async catchUp(): Promise<void> {
    const { git, state, journal } = this.context;
    const head = await git.commitOf(branchRef(state.id));
    if (head && head !== state.head)
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'branch.moved', head }] });
    if (!head && state.head) await moveRef(git, branchRef(state.id), undefined, state.head);
  }

  /** The branch's head, if it has changed any of these paths since `base`. */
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

  /** `ranges` are undone in the order given. */
  tryReverts(
    subject: string,
    ranges: { before: string; after: string }[],
    message: string,
    standing: string[],
  ): Promise<Trial> {
    const changes = ranges.map((range) => ({ ...range, subject, verify: [] }));
    return this.trial(standing, changes, (git, { before, after }) => revertRange(git, before, after, message));
  }

  /** False where the branch is no longer where the trial found it, which calls for a new trial. */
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

  /** Makes a squashed landing an ancestor, so that what changes on the branch afterwards lands as a change to it. */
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

  /** What the user has been working on in their checkout. */
  async recentChanges(): Promise<string | undefined> {
    const { project, env, secrets } = this.context;
    const text = await recentChanges(checkoutGit(project.root, env));
    return text && redact(text, secrets);
  }

  private trial<T extends Pick<Candidate, 'subject' | 'verify'>>(
    standing: string[],
    changes: T[],
    apply: (git: Git, change: T) => Promise<MergeResult>,
  ): Promise<Trial> {
    const trial: Trial = { from: this.context.state.head, head: this.head, merged: [], refused: [] };
    return this.bench.borrow(trial.head, async (station) => {
      await this.bench.checks.furnish(station);
      station.clean = false;
      const commands = new Set(standing);
      for (const change of changes) {
        const { subject } = change;
        const result = await apply(station.worktree.git, change);
        if (!('head' in result)) {
          trial.refused.push({ subject, ...redactAll(result, this.context.secrets) });
          await station.worktree.resetTo(trial.head);
          continue;
        }
        trial.merged.push({ subject, before: trial.head, after: result.head });
        trial.head = result.head;
        for (const command of change.verify) commands.add(command);
      }
      station.stale = station.worktree.hasHooks;
      station.clean = !station.stale;
      if (trial.merged.length > 0 && commands.size > 0) {
        trial.check = await this.bench.checks.run(station, trial.head, [...commands]);
      }
      return trial;
    });
  }
}
