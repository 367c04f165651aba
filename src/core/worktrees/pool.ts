import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from '../git/git';
import { removeLocksIn } from '../git/refs';
import { gitFile, readHead } from '../git/status';
import { withLock } from '../locks/lock';
import { type Project, privateGitDir } from '../project';
import type { KeptWorktrees } from './kept';
import { removeWorktree, worktreeName, worktreesOf } from './location';
import { Worktree, type WorktreeSetup } from './worktree';

/** This file appears in a worktree's git folder once its checkout is whole. */
const WHOLE = 'muster-whole';

export interface PoolOptions {
  project: Project;
  run: string;
  folder: string;
  git: Git;
  setup: WorktreeSetup;
  /** These worktrees hold work in progress. Any other of the run's is free, whatever is in it. */
  leased: string[];
  kept?: KeptWorktrees;
}

interface FreeWorktree {
  dir: string;
  clean: boolean;
}

/** Keeps a run's worktrees for reuse, since a checkout and its set-up cost more than all else that Muster does. */
export class WorktreePool {
  private readonly free: FreeWorktree[] = [];
  private readonly taken: Set<string>;
  private creating: Promise<unknown> = Promise.resolve();
  /** This many spares are being made, and these callers would rather wait for one than make another. */
  private coming = 0;
  private readonly waiting: (() => void)[] = [];
  /** Earlier runs set these worktrees up. */
  private readonly adopted = new Set<string>();
  private trustsKept = true;

  constructor(private readonly options: PoolOptions) {
    this.taken = new Set(options.leased);
    for (const dir of new Set([...worktreesOf(options.project, options.run, options.folder), ...options.leased])) {
      const gitDir = privateGitDir(dir);
      // The last owner and its processes are gone, so any lock in here is stale.
      if (gitDir) removeLocksIn(gitDir);
      if (!this.taken.has(dir)) this.free.push({ dir, clean: false });
    }
  }

  open(dir: string): Worktree {
    return new Worktree(this.options.git.at(dir), this.options.setup);
  }

  /** Returns a worktree at `commit` with nothing changed. It is the one in `preferred`, if that is free. */
  async take(commit: string, preferred?: string): Promise<Worktree> {
    if (this.free.length === 0 && this.waiting.length < this.coming) {
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
    const isReady = ({ dir, clean }: FreeWorktree): boolean => clean && readHead(dir) === commit;
    const own = this.free.findIndex(({ dir }) => dir === preferred);
    const [entry] = this.free.splice(own < 0 ? this.free.findLastIndex(isReady) : own, 1);
    if (!entry) return this.another(commit);
    if (this.isDistrusted(entry.dir)) return this.destroy(entry.dir).then(() => this.take(commit));
    return this.prepare(entry.dir, async (worktree) => {
      if (!isWhole(entry.dir)) await this.create(worktree, commit);
      else if (!isReady(entry)) await worktree.resetTo(commit, { clean: entry.clean });
    });
  }

  /** Adds spares up to `wanted` worktrees in all. What goes wrong here goes wrong again for whoever needs one. */
  async stock(commit: string, wanted: number, makeReady: (worktree: Worktree) => Promise<void>): Promise<void> {
    const addOne = async (): Promise<void> => {
      this.coming++;
      const worktree = await this.another(commit).catch(() => undefined);
      const clean =
        worktree !== undefined &&
        (await makeReady(worktree).then(
          () => true,
          () => false,
        ));
      this.coming--;
      if (worktree) this.give(worktree.dir, clean);
      else this.waiting.shift()?.();
    };
    await Promise.all(Array.from({ length: wanted - this.taken.size - this.free.length }, addOne));
  }

  /** Lends no more worktrees that earlier runs set up, and says whether it has lent any. */
  async distrustKept(): Promise<boolean> {
    if (!this.trustsKept || this.adopted.size === 0) return false;
    this.trustsKept = false;
    await this.options.kept?.removeAll();
    return true;
  }

  /** Leaves these idle worktrees to later runs, as far as they qualify. `git` is in the person's checkout. */
  async passOn(git: Git, dirs: string[]): Promise<void> {
    await this.options.kept?.keep(
      git,
      dirs.filter((dir) => !this.isDistrusted(dir)),
    );
  }

  make(commit: string): Promise<Worktree> {
    return this.prepare(this.unusedDir(), (worktree) => this.create(worktree, commit));
  }

  /** Makes a leased worktree again if someone has removed it. What was not committed in it went with it. */
  async revive(dir: string, commit: string): Promise<boolean> {
    if (isWhole(dir)) return false;
    if (existsSync(dir))
      throw new Error(`Git no longer knows the worktree ${dir}. Save what you need, then remove it.`);
    await this.create(this.open(dir), commit);
    return true;
  }

  /**
   * `clean` says that nothing in the worktree differs from its HEAD. One that is not taken is free already, and to list
   * it twice would lend it to two users at once.
   */
  give(dir: string, clean: boolean): void {
    if (!this.taken.delete(dir)) return;
    this.free.push({ dir, clean });
    this.waiting.shift()?.();
  }

  async destroy(dir: string): Promise<void> {
    this.taken.add(dir);
    await removeWorktree(this.options.project, dir);
    this.taken.delete(dir);
    this.adopted.delete(dir);
  }

  private isDistrusted(dir: string): boolean {
    return !this.trustsKept && this.adopted.has(dir);
  }

  /** Takes over a worktree that an earlier run has set up, or else makes one. */
  private another(commit: string): Promise<Worktree> {
    const found = this.trustsKept ? this.options.kept?.adopt(commit) : undefined;
    if (!found) return this.make(commit);
    this.adopted.add(found.dir);
    return this.prepare(found.dir, async (worktree) => {
      if (found.outdated) worktree.forgetSetUp();
      await worktree.resetTo(commit, { clean: true });
      worktree.unused = true;
    }).catch(() => this.make(commit));
  }

  /** A worktree that cannot be prepared is removed. */
  private async prepare(dir: string, make: (worktree: Worktree) => Promise<void>): Promise<Worktree> {
    const worktree = this.open(dir);
    this.taken.add(dir);
    try {
      await make(worktree);
      return worktree;
    } catch (error) {
      await this.destroy(dir);
      throw error;
    }
  }

  private unusedDir(): string {
    for (let number = 1; ; number++) {
      const dir = join(this.options.folder, worktreeName(this.options.run, number));
      if (!this.taken.has(dir) && !this.free.some((entry) => entry.dir === dir) && !existsSync(dir)) return dir;
    }
  }

  /** Registering takes turns, since one that finds another half done has to wait and try again. Checkouts do not. */
  private async create(worktree: Worktree, commit: string): Promise<void> {
    const { dir, git: own } = worktree;
    const { project, folder, git } = this.options;
    const register = (): Promise<unknown> =>
      withLock(join(project.gitDir, 'muster', 'locks', 'worktrees'), async () => {
        await removeWorktree(project, dir);
        mkdirSync(folder, { recursive: true });
        await git.run(['worktree', 'add', '--quiet', '--detach', '--no-checkout', dir, commit]);
      });
    this.creating = this.creating.then(register, register);
    await this.creating;
    await own.run(['checkout', '--quiet', '--force', ...worktree.at(commit)]);
    writeFileSync(gitFile(own, WHOLE), '');
    worktree.unused = true;
  }
}

function isWhole(dir: string): boolean {
  const gitDir = privateGitDir(dir);
  return gitDir !== undefined && existsSync(join(gitDir, WHOLE));
}
