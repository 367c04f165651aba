import { join } from 'node:path';
import type { CheckResult } from '../journal/events';
import { oneLine } from '../wording';
import type { Worktree } from '../worktrees/worktree';
import { Checks, type Rival } from './checks';
import type { Dispatch } from './dispatch';
import { Halted } from './halt';
import type { CommandsDone, CommandWork } from './orders';
import { writeSent } from './sent-files';

/** An order that is lost this often is more likely the cause than the victim. */
export const MOST_LOSSES = 3;

/** Runs the project's commands on workers. What has been green is still known here. */
export class WorkerChecks extends Checks {
  constructor(
    private readonly dispatch: Dispatch,
    context: ConstructorParameters<typeof Checks>[0],
  ) {
    super(context);
  }

  /** Commits are made here, so only their hooks need a set-up here. */
  override async setUp(worktree: Worktree): Promise<void> {
    if (worktree.hasHooks) await super.setUp(worktree);
  }

  override async setUpAhead(worktree: Worktree, givenUp: AbortSignal): Promise<void> {
    if (worktree.hasHooks) await super.setUpAhead(worktree, givenUp);
  }

  /** What was green on this machine says nothing of a worker, so the base is always checked there. */
  override async greenBefore(): Promise<undefined> {}

  protected override async noteForLaterRuns(): Promise<void> {}

  override async ahead(worktree: Worktree, commit: string, command: string, givenUp: AbortSignal): Promise<void> {
    if (await this.knownGreen(commit, command)) return;
    const [result] = await this.send(worktree, commit, command, { kind: 'once', command }, givenUp);
    if (result?.green) this.remember(result);
  }

  override async runEach(worktree: Worktree, commit: string, commands: string[]): Promise<CheckResult[]> {
    if (worktree.stale) await worktree.restore(commit);
    const results = await this.send(worktree, commit, commands.join('; '), { kind: 'check', commands });
    for (const result of results) if (result.green) this.remember(result);
    return results;
  }

  /** A proof waits for its rival, so that no worker's slot is spent on a proof of red work. */
  override async once(
    worktree: Worktree,
    commit: string,
    command: string,
    rival?: Rival,
  ): Promise<CheckResult | undefined> {
    const limitMs = await rival?.limit;
    if (limitMs === 0) return undefined;
    return (await this.send(worktree, commit, command, { kind: 'once', command, limitMs }))[0];
  }

  /** Throws `Halted` at a stop, or once the order is `givenUp`. */
  private async send(
    { git }: Worktree,
    commit: string,
    line: string,
    work: CommandWork,
    givenUp?: AbortSignal,
  ): Promise<CheckResult[]> {
    const { dispatch } = this;
    const { halt, logs, paths } = this.context;
    const source = { git, head: commit, tip: commit };
    const stop = givenUp ? AbortSignal.any([halt.stopSignal, givenUp]) : halt.stopSignal;
    for (let losses = 0; losses < MOST_LOSSES; losses++) {
      const ticket = dispatch.newTicket('commands');
      try {
        await dispatch.place(ticket, oneLine(line), source, work);
        const following = dispatch.follow<CommandsDone>(ticket, { source, stop, recall: stop });
        const receipt = await logs.whileRunning(line, following);
        if (stop.aborted) throw new Halted();
        if (receipt?.error) throw new Error(`On the worker ${receipt.worker}: ${receipt.error}`);
        if (!receipt?.done) continue;
        writeSent(receipt.done.files, dispatch.foldersAt(git.dir), [join(paths.dir, 'output')]);
        return receipt.done.results;
      } finally {
        dispatch.forget(ticket);
      }
    }
    throw new Error(`Workers were lost again and again while they ran "${oneLine(line)}". Look at them, then resume.`);
  }
}
