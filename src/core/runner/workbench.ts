import { join } from 'node:path';
import { dataDir } from '../data-dir';
import { digest } from '../digest';
import { checkoutGit, hooksPathOf, snapshot, uncommittedPaths } from '../git/checkout';
import { type CommitRequest, type CommitResult, commitWork, patchOfWork } from '../git/commit';
import type { Git } from '../git/git';
import { beginMerge, merge } from '../git/merge';
import { keep } from '../git/refs';
import { headOf } from '../git/status';
import type { CheckResult } from '../journal/events';
import { type Ticket, takePorts } from '../locks/tickets';
import { privateGitDir } from '../project';
import { DEPENDENCY_FILES } from '../scopes/lockfiles';
import { isDotenv, redact } from '../secrets';
import { oneLine } from '../wording';
import { scopesOf } from '../workflows/grants';
import type { Place, Workspace } from '../workflows/run';
import { clearFolder, isMarkedLeased, markLeased, runFolder, worktreesIn } from '../worktrees/location';
import { WorktreePool } from '../worktrees/pool';
import type { Worktree } from '../worktrees/worktree';
import { Checks, type Station } from './checks';
import { hasOwnHooks } from './confinement';
import type { RunContext } from './context';
import type { ScopeRequests } from './scope-requests';

/** Long enough for the first tasks to have taken their worktrees. */
const SPARE_DELAY_MS = 200;

/** Where an agent works. */
export interface Seat {
  dir: string;
  port?: string;
  /** Someone had removed the worktree, and its uncommitted edits with it. */
  emptied?: boolean;
  /** Unset in the person's checkout. */
  git?: Git;
  /** Undoes whatever a reader changed, and says whether there was anything. With `ranTests`, new files do not count. */
  putBack(ranTests: boolean): Promise<boolean>;
}

export interface Commit extends Pick<CommitRequest, 'parent' | 'message' | 'scopes' | 'conflicts' | 'askFirst'> {
  subject: string;
}

interface Held extends Station {
  ticket: Ticket;
  /** Whether a ref holds its last commit. */
  kept?: Promise<boolean>;
}

/** The run's worktrees, and all that steps do in them. */
export class Workbench {
  private readonly context: RunContext;
  private readonly scopeRequests: ScopeRequests;
  readonly checks: Checks;
  private readonly revived = new Set<string>();
  private pooling?: Promise<WorktreePool>;
  private readonly stations = new Map<string, Promise<Held>>();

  constructor(context: RunContext, scopeRequests: ScopeRequests) {
    this.context = context;
    this.scopeRequests = scopeRequests;
    this.checks = new Checks(context, (commit, use) => this.borrow(commit, use, { fresh: true }));
  }

  async lease(key: string, holder: string, commit: string): Promise<void> {
    const { state, journal, git } = this.context;
    const pool = await this.pool();
    const kept = state.leases.get(holder);
    if (kept) {
      const head = await headOf((await this.stationOf({ ...kept, holder }, commit)).worktree.git);
      const base = await git.run(['merge-base', head, state.head ?? state.spec.base ?? commit]);
      journal.append({ type: 'workspace.leased', key, holder, lease: { dir: kept.dir, head, base } });
      return;
    }
    const station = await this.station(await pool.take(commit));
    try {
      await this.checks.furnish(station);
      const lease = { dir: station.worktree.dir, head: commit, base: commit };
      journal.append({ type: 'workspace.leased', key, holder, lease });
      markLeased(lease.dir, true);
      this.stations.set(holder, Promise.resolve(station));
    } catch (error) {
      station.ticket.giveBack();
      pool.give(station.worktree.dir, false);
      throw error;
    }
  }

  async release(key: string, workspace: Workspace): Promise<void> {
    const { journal, git, state } = this.context;
    const station = await this.stations.get(workspace.holder);
    if (!(await station?.kept) && privateGitDir(workspace.dir)) {
      const head = await headOf(git.at(workspace.dir));
      if (head !== workspace.base) await keep(git, state.id, head);
    }
    markLeased(workspace.dir, false);
    journal.append({ type: 'workspace.released', key, holder: workspace.holder });
    this.stations.delete(workspace.holder);
    station?.ticket.giveBack();
    (await this.pool()).give(workspace.dir, station?.clean ?? false);
  }

  /**
   * Lends a worktree at `commit` for as long as `use` takes. What is not committed in it by then is dropped. A `throwaway` is
   * removed afterwards, and a `fresh` one has never been used.
   */
  async borrow<T>(
    commit: string,
    use: (station: Station) => Promise<T>,
    { fresh = false, throwaway = fresh }: { fresh?: boolean; throwaway?: boolean } = {},
  ): Promise<T> {
    const pool = await this.pool();
    const station = await this.station(await (fresh ? pool.make(commit) : pool.take(commit)));
    try {
      return await use(station);
    } finally {
      station.ticket.giveBack();
      if (throwaway) await pool.destroy(station.worktree.dir);
      else pool.give(station.worktree.dir, station.clean);
    }
  }

  /** Makes worktrees ready ahead of need. A set-up that fails does so here, before any agent is paid. */
  async warmUp(commit: string, count: number): Promise<void> {
    const results = await Promise.allSettled(
      Array.from({ length: count }, () => this.borrow(commit, (station) => this.checks.furnish(station))),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  /** Makes the merge queue's worktree while the first agents work, so that it need not take the next task's. */
  async addSpare(commit: string): Promise<void> {
    const { state, halt } = this.context;
    await halt.sleepUntil(Date.now() + SPARE_DELAY_MS);
    const pool = await this.pool();
    const worktree = await pool.add(commit, state.settings.limits.maxParallel + 1);
    if (worktree) pool.give(worktree.dir, true);
  }

  /** `ready`: commands can run there. `throwaway`: it is nobody else's, before or after. */
  async seat(
    place: Place | undefined,
    { ready, throwaway }: { ready: boolean; throwaway: boolean },
    use: (seat: Seat) => Promise<void>,
  ): Promise<void> {
    const sit = (station: Station, commit: string): Promise<void> => {
      station.clean = false;
      const { dir, git } = station.worktree;
      const putBack = async (ranTests: boolean): Promise<boolean> => {
        const changed = await this.checks.restore(station, commit);
        return changed === 'tracked' || (changed === 'new' && !ranTests);
      };
      return use({ dir, git, port: station.port, emptied: this.revived.delete(dir), putBack });
    };
    if (!throwaway && !place) return use({ dir: this.context.project.root, putBack: async () => false });
    if (!throwaway && place?.workspace) return sit(await this.stationOf(place.workspace, place.commit), place.commit);
    const commit = place?.commit ?? (await this.checkoutAsItIs());
    const prepared = async (station: Station): Promise<void> => {
      if (ready) await this.checks.furnish(station);
      return sit(station, commit);
    };
    return this.borrow(commit, prepared, { throwaway });
  }

  /** Runs the commands in turn, up to the first that is red. */
  async check({ commit, workspace }: Place, commands: string[]): Promise<CheckResult | undefined> {
    if (commands.length === 0) return undefined;
    if (workspace) return this.checks.run(await this.stationOf(workspace, commit), commit, commands);
    const result = await this.borrow(commit, async (station) => {
      await this.checks.furnish(station);
      return this.checks.run(station, commit, commands);
    });
    const mend = result.green || result.timedOut ? undefined : await this.checks.mendFor(commit, result);
    return mend ? { ...result, mend } : result;
  }

  async commit(key: string, workspace: Workspace, { subject, ...request }: Commit): Promise<CommitResult> {
    const { state, secrets, journal, reports, git } = this.context;
    const station = await this.stationOf(workspace, request.parent);
    const patch = `out-of-scope-${subject || 'run'}-${digest(key, 6)}.patch`;
    const result = await commitWork(station.worktree.git, {
      ...request,
      scopes: scopesOf(state, subject, request.scopes),
      objection: async (path) => {
        const asker = { subject, scopes: request.scopes, dir: workspace.dir, head: request.parent };
        if (!(await this.scopeRequests.changesChecksOf(asker, path))) return undefined;
        return `${path} was granted for its dependencies, and its scripts or its settings of tests and linters were changed too. Those judge the work. Undo that part, or ask for ${path} again, and a person decides.`;
      },
      message: redact(request.message, secrets),
      step: `${state.id}/${key}`,
      furniture: station.worktree.furniture,
      secrets,
      setAside: (paths, text) => {
        if (state.steps.has(`${key}/set-aside`)) return;
        reports.attach(patch, redact(text, secrets));
        const remark = `out of scope, taken out and saved as ${patch}: ${oneLine(paths.join(', '), 1000)}`;
        const facts = [{ kind: 'remark.made' as const, subject, text: remark }];
        journal.append({ type: 'facts.recorded', key: `${key}/set-aside`, facts });
      },
    });
    station.stale ||= station.worktree.hasHooks;
    // Until the worktree is released its HEAD holds the commit, so nothing else waits for this.
    if (result.kind === 'committed')
      station.kept = keep(git, state.id, result.head).then(
        () => true,
        () => false,
      );
    return result.kind === 'rejected' ? { ...result, output: redact(result.output, secrets) } : result;
  }

  /** Builds the work at `head` on `onto`, with its edits in place. Gives its new head, or nothing where it cannot. */
  async catchUp(workspace: Workspace, head: string, onto: string): Promise<string | undefined> {
    const station = await this.stationOf(workspace, head);
    const { worktree } = station;
    const { git } = worktree;
    if (await git.contains(onto, await headOf(git))) {
      // Git carries the edits over, or refuses and changes nothing.
      await git.attempt(['checkout', '--quiet', '--detach', onto]);
    } else if (await worktree.isAt(head)) await merge(git, onto, 'Merge the newer head into the work');
    const now = await headOf(git);
    if (!(await git.contains(now, onto))) return undefined;
    station.kept = undefined;
    return now;
  }

  async beginMerge(workspace: Workspace, onto: string, commit: string): Promise<string[]> {
    const station = await this.stationOf(workspace, onto);
    station.clean = false;
    return beginMerge(station.worktree.git, onto, commit);
  }

  /** Saves what a repair that failed had done as a patch, and takes it out. */
  async abandonMerge(key: string, workspace: Workspace, subject: string, onto: string): Promise<void> {
    const { reports, secrets } = this.context;
    const station = await this.stationOf(workspace, onto);
    const patch = await patchOfWork(station.worktree.git, onto, station.worktree.furniture);
    if (patch) reports.attach(`failed-merge-${subject || 'run'}-${digest(key, 6)}.patch`, redact(patch, secrets));
    await station.worktree.resetTo(onto);
  }

  /** Removes the worktrees that hold no work. */
  async clear(): Promise<void> {
    for (const station of this.stations.values()) (await station.catch(() => undefined))?.ticket.giveBack();
    this.stations.clear();
    const { project, state, env } = this.context;
    const folder = runFolder(project, state.id, state.settings, env);
    await clearFolder(project, folder, [...this.leased(), ...worktreesIn(folder).filter(isMarkedLeased)]);
  }

  /** A journal that has lost its end would take a worktree with work in it for a free one. */
  async refuseUnclaimed(): Promise<void> {
    const { project, state, env } = this.context;
    const marked = worktreesIn(runFolder(project, state.id, state.settings, env)).filter(isMarkedLeased);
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

  private stationOf({ holder, dir }: Workspace, commit: string): Promise<Held> {
    const open = async (): Promise<Held> => {
      const pool = await this.pool();
      const revived = await pool.revive(dir, commit);
      const station = { ...(await this.station(pool.open(dir))), clean: revived, stale: !revived };
      if (revived) {
        this.revived.add(dir);
        await this.checks.furnish(station);
      }
      return station;
    };
    const station = this.stations.get(holder) ?? open();
    this.stations.set(holder, station);
    return station;
  }

  private async station(worktree: Worktree): Promise<Held> {
    const ticket = await takePorts(join(dataDir(this.context.env), 'ports'));
    return { worktree, ticket, port: ticket.name, clean: true, stale: false };
  }

  /** A commit of the user's checkout with its uncommitted work. */
  async checkoutAsItIs(): Promise<string> {
    const { project, env, copies } = this.context;
    const git = checkoutGit(project.root, env);
    const head = await git.commitOf('HEAD');
    if (!head) throw new Error('This agent reads a copy of the repository, which needs a first commit.');
    const paths = (await uncommittedPaths(git)).filter(
      (path) => !copies.includes(path) && !isDotenv(path) && !path.endsWith('/'),
    );
    return paths.length > 0 ? snapshot(git, head, paths) : head;
  }

  private pool(): Promise<WorktreePool> {
    const { project, state, env, git, copies, sandbox } = this.context;
    const { setup } = state.settings.worktrees;
    this.pooling ??= Promise.all([
      setup ? git.list(['ls-files', '-z', '--', ...DEPENDENCY_FILES.map((name) => `:(glob)**/${name}`)]) : [],
      sandbox ? sandbox.hooksPath : hooksPathOf(git),
    ]).then(
      ([tracked, hooks]) =>
        new WorktreePool({
          project,
          git,
          run: state.id,
          folder: runFolder(project, state.id, state.settings, env),
          leased: this.leased(),
          furnishing: {
            checkout: project.root,
            copies,
            dependencyFiles: [...new Set([...DEPENDENCY_FILES, ...tracked])],
            hooks,
            hasHooks: hooks !== undefined || hasOwnHooks(project),
            setup,
          },
        }),
    );
    return this.pooling;
  }
}
