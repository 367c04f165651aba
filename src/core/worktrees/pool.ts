import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from '../git/git';
import { removeLocksIn } from '../git/refs';
import { gitFile, readHead } from '../git/status';
import { withLock } from '../locks/lock';
import { type Project, privateGitDir } from '../project';
import { removeWorktree, worktreeName, worktreesIn } from './location';
import { Worktree, type WorktreeSetup } from './worktree';

/** This file appears in a worktree's git folder once its checkout is whole. */
const WHOLE = 'muster-whole';

export interface PoolOptions {
  project: Project;
  run: string;
  folder: string;
  git: Git;
  setup: WorktreeSetup;
  /** These worktrees hold work in progress. Any other in `folder` is free, whatever is in it. */
  leased: string[];
}

/** Keeps a run's worktrees for reuse, since a checkout and its set-up cost more than all else that Muster does. */
export class WorktreePool {
  private readonly free: { dir: string; clean: boolean }[] = [];
  private readonly taken: Set<string>;
  private creating: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: PoolOptions) {
    this.taken = new Set(options.leased);
    for (const dir of new Set([...worktreesIn(options.folder), ...options.leased])) {
      const gitDir = privateGitDir(dir);
      // The last owner and its processes are gone, so any lock in here is stale.
      if (gitDir) removeLocksIn(gitDir);
      if (!this.taken.has(dir)) this.free.push({ dir, clean: false });
    }
  }

  open(dir: string): Worktree {
    return new Worktree(this.options.git.at(dir), this.options.setup);
  }

  /** Returns a worktree at `commit` with nothing changed. */
  async take(commit: string): Promise<Worktree> {
    const best = this.free.findLastIndex(({ dir, clean }) => clean && readHead(dir) === commit);
    const [{ dir, clean } = { dir: this.unusedDir(), clean: false }] = this.free.splice(best, 1);
    return this.prepare(dir, async (worktree) => {
      if (!isWhole(dir)) await this.create(worktree, commit);
      else if (best < 0) await worktree.resetTo(commit, { clean });
    });
  }

  /** Makes one more worktree, unless there are `wanted` already. The caller must give it back. */
  async add(commit: string, wanted: number): Promise<Worktree | undefined> {
    return this.taken.size + this.free.length < wanted ? this.make(commit) : undefined;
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
    if (this.taken.delete(dir)) this.free.push({ dir, clean });
  }

  async destroy(dir: string): Promise<void> {
    await removeWorktree(this.options.project, dir);
    this.taken.delete(dir);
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
      if (!this.taken.has(dir) && !this.free.some((entry) => entry.dir === dir)) return dir;
    }
  }

  /** Git fails on finding another worktree half registered, so that part takes turns. The checkouts do not. */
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
  }
}

function isWhole(dir: string): boolean {
  const gitDir = privateGitDir(dir);
  return gitDir !== undefined && existsSync(join(gitDir, WHOLE));
}
