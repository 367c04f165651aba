import pLimit, { type LimitFunction } from 'p-limit';
import { pathsBetween } from '../git/checkout';
import { commitOverlay, type Overlay } from '../git/overlay';
import type { CheckResult } from '../journal/events';
import type { Beside, Proofs } from '../workflows/proving';
import type { Worktree } from '../worktrees/worktree';
import type { RunContext } from './context';
import type { GitWorktrees } from './worktrees';

/** A test may hang without the change. Once the work's own check has ended, it has this long, or this many times that. */
const [LEAST_MS, TIMES_THE_CHECK] = [60_000, 5];

/** Runs commands on parts of the work, each time in a borrowed worktree. */
export class GitProofs implements Proofs {
  /** These commands were red beside a proof and green alone, so they may need a port or a database to themselves. */
  private readonly inTurn = new Set<string>();
  private readonly limit: LimitFunction;

  constructor(
    private readonly context: Pick<RunContext, 'git' | 'state'>,
    private readonly worktrees: GitWorktrees,
  ) {
    const { maxChecks, maxParallel } = context.state.settings.limits;
    this.limit = pLimit(maxChecks ?? maxParallel);
  }

  async has(commit: string): Promise<boolean> {
    return (await this.context.git.commitOf(commit)) !== undefined;
  }

  changed(base: string, head: string): Promise<string[]> {
    return pathsBetween(this.context.git, base, head);
  }

  async read(commit: string, path: string): Promise<string | undefined> {
    const { exitCode, stdout } = await this.context.git.attempt(['cat-file', 'blob', `${commit}:${path}`]);
    return exitCode === 0 ? stdout : undefined;
  }

  overlay(overlay: Overlay): Promise<string> {
    return commitOverlay(this.context.git, overlay);
  }

  async attempt(commit: string, command: string, beside: Beside): Promise<CheckResult | undefined> {
    const { checks } = this.worktrees;
    const known = await checks.knownGreen(commit, command);
    if (known) return known;
    const { head } = beside;
    // A check that fails to run is its own caller's concern.
    const check = beside.check.catch(() => undefined);
    const isGreen = check.then((result) => result?.green === true);
    const limit = check.then((result) => (result?.green ? Math.max(LEAST_MS, TIMES_THE_CHECK * result.ms) : 0));
    if (this.inTurn.has(command) && !(await isGreen)) return undefined;
    return this.borrow(commit, async (worktree) => {
      const result = await checks.once(worktree, commit, command, { head, limit });
      if (!(await isGreen)) return undefined;
      if ((await check)?.flaky) this.inTurn.add(command);
      return result ?? checks.once(worktree, commit, command, { head, limit });
    });
  }

  confirm(without: string, whole: string, command: string): Promise<[CheckResult?, CheckResult?]> {
    const { checks } = this.worktrees;
    return this.borrow(without, async (worktree) => {
      const again = await checks.once(worktree, without, command);
      if (again?.green) return [again];
      await worktree.resetTo(whole, { clean: true });
      return [again, await checks.once(worktree, whole, command)];
    });
  }

  /** Each further worktree costs a set-up, so proofs hold no more of them than can run commands at once. */
  private borrow<T>(commit: string, use: (worktree: Worktree) => Promise<T>): Promise<T> {
    return this.limit(() => this.worktrees.borrow(commit, use));
  }
}
