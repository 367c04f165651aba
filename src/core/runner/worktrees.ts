import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dataDir } from '../data-dir';
import { checkoutGit, snapshot, uncommittedPaths } from '../git/checkout';
import type { Git } from '../git/git';
import { deleteWorktreeBranches, protectCommit } from '../git/refs';
import { headOf } from '../git/status';
import type { CheckResult } from '../journal/events';
import { takePorts } from '../locks/tickets';
import { privateGitDir } from '../project';
import { isDotenv } from '../secrets';
import type { AgentCall } from '../workflows/run';
import type { LeasedWorktree, Worktrees } from '../workflows/world';
import {
  branchEnding,
  isMarkedLeased,
  markLeased,
  removeWorktrees,
  runFolder,
  worktreesOf,
} from '../worktrees/location';
import { otherOwner, repairWorktree } from '../worktrees/moved';
import type { WorktreePool } from '../worktrees/pool';
import type { Worktree } from '../worktrees/worktree';
import { Checks } from './checks';
import type { RunContext } from './context';
import { openPool, worktreesFor } from './supply';
import { TrialCommit } from './trial-commit';

type Context = Pick<
  RunContext,
  | 'project'
  | 'state'
  | 'journal'
  | 'halt'
  | 'env'
  | 'git'
  | 'sandbox'
  | 'mark'
  | 'copies'
  | 'logs'
  | 'paths'
  | 'secrets'
>;

/** This is long enough for the first tasks to have taken their worktrees. */
const SPARE_DELAY_MS = 200;

/** An agent works in a worktree, or reads the person's checkout. */
export interface AgentFolder {
  dir: string;
  port?: string;
  /** Someone had removed the worktree, and its uncommitted edits with it. */
  emptied?: boolean;
  /** The person's checkout has no `git` here. */
  git?: Git;
  setupFiles?: string[];
  /** Undoes whatever a reader changed, and says whether there was anything. With `ranTests`, new files do not count. */
  putBack(ranTests: boolean): Promise<boolean>;
}

/** Leases and lends the run's worktrees. */
export class GitWorktrees implements Worktrees {
  readonly checks: Checks;
  private readonly trial: TrialCommit;
  private readonly revived = new Set<string>();
  private pooling?: Promise<WorktreePool>;
  private readonly byHolder = new Map<string, Promise<Worktree>>();
  private readonly stocking: Promise<void>[] = [];
  private readonly closing = new AbortController();

  /** `elsewhere` runs the project's commands in place of this machine. */
  constructor(
    private readonly context: Context,
    private readonly elsewhere?: Checks,
  ) {
    this.checks = elsewhere ?? new Checks(context, (commit, use) => this.borrow(commit, use, { fresh: true }));
    this.trial = new TrialCommit(context);
  }

  async lease(key: string, holder: string, commit: string): Promise<void> {
    const { state, journal, git } = this.context;
    const pool = await this.pool();
    const kept = state.leases.get(holder);
    if (kept) {
      const head = await headOf((await this.open({ ...kept, holder }, commit)).git);
      const base = await git.run(['merge-base', head, state.head ?? state.spec.base ?? commit]);
      journal.append({ type: 'workspace.leased', key, holder, lease: { dir: kept.dir, head, base } });
      return;
    }
    // Some agents can continue a conversation only in the folder where it began.
    const worktree = await this.withPorts(await pool.take(commit, state.lastLeased.get(holder)));
    try {
      await this.readyToWrite(worktree);
      const lease = { dir: worktree.dir, head: commit, base: commit };
      journal.append({ type: 'workspace.leased', key, holder, lease });
      markLeased(lease.dir, true);
      // The work's tests and its proof will each need a launcher.
      if (!this.elsewhere) this.context.sandbox?.standBy(state.leases.size * (state.settings.proof ? 2 : 1));
      this.byHolder.set(holder, Promise.resolve(worktree));
    } catch (error) {
      worktree.ports?.giveBack();
      pool.give(worktree.dir, false);
      throw error;
    }
  }

  async release(key: string, leased: LeasedWorktree): Promise<void> {
    const { journal, git, state } = this.context;
    const pool = await this.pool();
    const worktree = await this.byHolder.get(leased.holder);
    if (!(await worktree?.kept) && privateGitDir(leased.dir)) {
      const head = await headOf(git.at(leased.dir));
      if (head !== leased.base) await protectCommit(git, state.id, head);
    }
    markLeased(leased.dir, false);
    journal.append({ type: 'workspace.released', key, holder: leased.holder });
    this.byHolder.delete(leased.holder);
    worktree?.ports?.giveBack();
    pool.give(leased.dir, worktree?.clean ?? false);
  }

  /**
   * Lends a worktree at `commit` for as long as `use` takes. What is not committed in it by then is dropped. A
   * `throwaway` is removed afterwards, and a `fresh` one has never been used.
   */
  async borrow<T>(
    commit: string,
    use: (worktree: Worktree) => Promise<T>,
    { fresh = false, throwaway = fresh }: { fresh?: boolean; throwaway?: boolean } = {},
  ): Promise<T> {
    const pool = await this.pool();
    const worktree = await this.withPorts(await (fresh ? pool.make(commit) : pool.take(commit)));
    try {
      return await use(worktree);
    } finally {
      worktree.ports?.giveBack();
      if (throwaway) await pool.destroy(worktree.dir);
      else pool.give(worktree.dir, worktree.clean);
    }
  }

  async warmUp(commit: string, count: number): Promise<void> {
    const results = await Promise.allSettled(
      Array.from({ length: count }, () => this.borrow(commit, (worktree) => this.readyToWrite(worktree))),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async readyToWrite(worktree: Worktree): Promise<void> {
    await this.checks.setUp(worktree);
    await this.trial.once(worktree);
  }

  addSpares(commit: string, writers: number): void {
    const { signal } = this.closing;
    const add = async (): Promise<void> => {
      await sleep(SPARE_DELAY_MS, undefined, { signal });
      const pool = await this.pool();
      await pool.stock(commit, worktreesFor(writers, this.context.state.settings), async (worktree) => {
        const { ports } = await this.withPorts(worktree);
        await this.checks.setUpAhead(worktree, signal).finally(() => ports?.giveBack());
      });
    };
    this.stocking.push(add().catch(() => {}));
  }

  /** Gives up the spares that are not ready yet. */
  async endSpares(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.stocking);
  }

  greenBefore(commit: string, command: string): Promise<CheckResult | undefined> {
    return this.checks.greenBefore(commit, command);
  }

  /** With `ready`, the folder is set up for commands. With `throwaway`, it is a copy that is removed afterwards. */
  async forAgent(
    { commit: given, worktree: leased }: Pick<AgentCall, 'commit' | 'worktree'>,
    { ready, throwaway }: { ready: boolean; throwaway: boolean },
    use: (folder: AgentFolder) => Promise<void>,
  ): Promise<void> {
    if (!throwaway && !given) return use({ dir: this.context.project.root, putBack: async () => false });
    const commit = given ?? (await this.checkoutAsItIs());
    const useWorktree = (worktree: Worktree): Promise<void> => {
      worktree.clean = false;
      const { dir, git, ports, setupFiles } = worktree;
      const putBack = async (ranTests: boolean): Promise<boolean> => {
        const changed = await worktree.restore(commit);
        return changed === 'tracked' || (changed === 'new' && !ranTests);
      };
      return use({ dir, git, setupFiles, port: ports?.name, emptied: this.revived.delete(dir), putBack });
    };
    if (!throwaway && leased) return useWorktree(await this.open(leased, commit));
    const setUpAndUse = async (worktree: Worktree): Promise<void> => {
      if (ready) await this.checks.setUp(worktree);
      return useWorktree(worktree);
    };
    return this.borrow(commit, setUpAndUse, { throwaway });
  }

  async check(commit: string, commands: string[], leased?: LeasedWorktree): Promise<CheckResult | undefined> {
    if (commands.length === 0) return undefined;
    if (leased) return this.checks.run(await this.open(leased, commit), commit, commands);
    const result = await this.borrow(commit, async (worktree) => {
      await this.checks.setUp(worktree);
      return this.checks.run(worktree, commit, commands);
    });
    const isRedBase = !result.green && !result.timedOut && commit === this.context.state.spec.base;
    // A set-up may depend on more than Muster knows of, such as a schema that it generates code from.
    if (isRedBase && (await (await this.pool()).distrustKept())) {
      this.context.logs.note(
        'Set-up',
        'The base is red in a worktree from an earlier run, so it is tried in a new one',
      );
      return this.check(commit, commands);
    }
    const mend = result.green || result.timedOut ? undefined : await this.checks.mendFor(commit, result);
    return mend ? { ...result, mend } : result;
  }

  /** Removes the worktrees that hold no work, or leaves them to later runs. */
  async clear(): Promise<void> {
    for (const worktree of this.byHolder.values()) (await worktree.catch(() => undefined))?.ports?.giveBack();
    this.byHolder.clear();
    const { project, state, env, sandbox } = this.context;
    const folder = runFolder(project, state.id, state.settings, env);
    const own = (): string[] => worktreesOf(project, state.id, folder);
    const busy = [...this.leased(), ...own().filter(isMarkedLeased)];
    // Git records a worktree by its real path, and the journal by the path that it was given.
    const idle = (): string[] => own().filter((dir) => !busy.some((each) => basename(each) === basename(dir)));
    // A stop has ended the run's own git.
    const git = checkoutGit(project.root, env, { hooks: sandbox?.hooks });
    await (await this.pooling?.catch(() => undefined))?.passOn(git, idle());
    await removeWorktrees(project, idle(), folder);
    await deleteWorktreeBranches(
      git,
      state.id,
      busy.map((dir) => branchEnding(state.id, dir)),
    );
  }

  /**
   * Repairs the worktrees of a repository that has been moved. Refuses to go on if they belong to another copy of it, or
   * if a journal that has lost its end no longer names a worktree with edits in it.
   */
  async refuseUnclaimed(): Promise<void> {
    const { project, state, env, git } = this.context;
    const owner = this.leased()
      .map((dir) => otherOwner(project, dir))
      .find(Boolean);
    if (owner) {
      throw new Error(
        `This repository is a copy, and the run’s worktrees belong to ${owner}. Resume the run there, or remove that repository and resume here.`,
      );
    }
    const dirs = worktreesOf(project, state.id, runFolder(project, state.id, state.settings, env));
    for (const dir of dirs) await repairWorktree(project, git, dir);
    const marked = dirs.filter(isMarkedLeased);
    for (const dir of marked.filter((each) => !this.leased().includes(each))) {
      const worktree = (await this.pool()).open(dir);
      if (!(await worktree.isAt(await headOf(worktree.git)))) {
        throw new Error(
          `The journal has lost its end, and no longer names the edits in ${dir}. Save what you need, remove that folder, and resume.`,
        );
      }
      markLeased(dir, false);
    }
  }

  private leased(): string[] {
    return [...this.context.state.leases.values()].map(({ dir }) => dir);
  }

  /** Opens a leased worktree. If someone has removed it, it is made again at `commit`. */
  open({ holder, dir }: LeasedWorktree, commit: string): Promise<Worktree> {
    const reopen = async (): Promise<Worktree> => {
      const pool = await this.pool();
      const revived = await pool.revive(dir, commit);
      const worktree = Object.assign(await this.withPorts(pool.open(dir)), { clean: revived, stale: !revived });
      if (revived) {
        this.revived.add(dir);
        await this.checks.setUp(worktree);
      }
      return worktree;
    };
    const worktree = this.byHolder.get(holder) ?? reopen();
    this.byHolder.set(holder, worktree);
    return worktree;
  }

  private async withPorts(worktree: Worktree): Promise<Worktree> {
    worktree.ports = await takePorts(join(dataDir(this.context.env), 'ports'));
    return worktree;
  }

  /** Returns a commit of the user's checkout with its uncommitted work, and with the `hidden` files as they are. */
  async checkoutAsItIs(hidden: string[] = []): Promise<string> {
    const { project, env, copies } = this.context;
    const git = checkoutGit(project.root, env);
    const head = await git.commitOf('HEAD');
    if (!head) throw new Error('This agent reads a copy of the repository, which needs a first commit.');
    const paths = [...(await uncommittedPaths(git)), ...hidden].filter(
      (path) => !copies.includes(path) && !isDotenv(path) && !path.endsWith('/'),
    );
    return paths.length > 0 ? snapshot(git, head, paths) : head;
  }

  private pool(): Promise<WorktreePool> {
    this.pooling ??= openPool(this.context, () => this.trial.branchPrefix);
    return this.pooling;
  }
}
