import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { digest } from '../digest';
import { smallText, textOf } from '../files';
import type { Git } from '../git/git';
import { withHiddenChanges } from '../git/marks';
import { putOnBranch } from '../git/refs';
import { gitFile, headOf, isAmong } from '../git/status';
import { addedInSubmodules, untrackedIn } from '../git/untracked';
import type { Ticket } from '../locks/tickets';
import { updateSubmodules } from './submodules';
import { sweep } from './sweep';

/** This says how to make a worktree ready to run. It is worked out once for a run. */
export interface WorktreeSetup {
  checkout: string;
  copies: string[];
  /** If one of these tracked files changes, the set-up command runs again. */
  dependencyFiles: string[];
  /** This is git's `core.hooksPath`. */
  hooks?: string;
  hasHooks: boolean;
  command?: string;
  /** Returns the name of a worktree's branch, or undefined if it needs none. */
  branchOf(dir: string): string | undefined;
  /** This is called each time that the set-up command has run. */
  onSetUp?(git: Git, unused: boolean): Promise<void>;
}

/** This is kept in the worktree's own git folder, so that it lasts exactly as long as the worktree. */
interface Readiness {
  /** The stamp is a digest of the set-up command, and of the manifests and lockfiles that it last ran on. */
  stamp?: string;
  /** The set-up command made these files, and git does not ignore them. */
  made: string[];
  /** This lists all that git did not track once the worktree was set up, ignored files too. */
  untracked?: string[];
}

export class SetupFailure extends Error {
  /** If the set-up command itself failed, this is what it printed. */
  output?: string;
}

/** A worktree is on a detached HEAD. Many hooks refuse that, so where there are hooks it has a branch of its own. */
export class Worktree {
  /** Whoever holds the worktree has this range of ports. */
  ports?: Ticket;
  /** The worktree is known not to differ from its HEAD. */
  clean = true;
  /** A hook, or a runner that died in the middle of a command, may have left changes that no test should see. */
  stale = false;
  /** This resolves to true once a ref holds the last commit. */
  kept?: Promise<boolean>;
  /** No agent or test has left anything here. This holds only up to the first set-up. */
  unused = false;

  constructor(
    readonly git: Git,
    private readonly setup: WorktreeSetup,
  ) {}

  get dir(): string {
    return this.git.dir;
  }

  get hasHooks(): boolean {
    return this.setup.hasHooks;
  }

  get branch(): string | undefined {
    return this.setup.branchOf(this.dir);
  }

  /** Returns the arguments with which `git checkout` brings this worktree to a commit. */
  at(commit: string): string[] {
    const { branch } = this;
    return branch ? ['--no-track', '-B', branch, commit] : ['--detach', commit];
  }

  /** Lists the untracked files that were copied in or set up. They are neither committed nor cleaned away. */
  get setupFiles(): string[] {
    return [...this.setup.copies, ...this.readiness().made];
  }

  /** Says whether HEAD is `commit` and nothing has been changed. */
  async isAt(commit: string): Promise<boolean> {
    return (await this.differenceFrom(commit)) === undefined;
  }

  /** Returns `new` if the only difference is files that git does not track. */
  async differenceFrom(commit: string): Promise<'tracked' | 'new' | undefined> {
    if ((await headOf(this.git)) !== commit) return 'tracked';
    const { setupFiles } = this;
    const changes = await withHiddenChanges(this.git, setupFiles.length > 0 ? 'all' : 'normal');
    if (changes.some(({ state }) => state !== '??')) return 'tracked';
    const added = changes.map(({ path }) => path).concat(await addedInSubmodules(this.git));
    return added.every((path) => isAmong(path, setupFiles)) ? undefined : 'new';
  }

  /** Drops what is not in `commit`, and says what there was. */
  async restore(commit: string): ReturnType<Worktree['differenceFrom']> {
    const changed = await this.differenceFrom(commit);
    if (changed) await this.resetTo(commit);
    Object.assign(this, { clean: true, stale: false });
    return changed;
  }

  /** Drops whatever is not committed. Ignored files, such as installed packages, stay. */
  async resetTo(commit: string, { clean = false } = {}): Promise<void> {
    await this.git.run(['checkout', '--quiet', '--force', ...this.at(commit)]);
    if (clean) return;
    if (smallText(join(this.dir, '.gitmodules'))) {
      await updateSubmodules(this.git, this.setup.checkout, { reset: true });
      sweep(this.dir, await addedInSubmodules(this.git), this.setupFiles);
    }
    const spared = this.setupFiles.map((path) => `--exclude=/${path.replace(/[\\*?[\] !#]/g, '\\$&')}`);
    await this.git.run(['clean', '--quiet', '-ffd', ...spared]);
  }

  /**
   * Removes what a test could see although no commit holds it, and returns those paths. What was copied in, set up or
   * installed stays. Call this only after the work is committed.
   */
  async removeUntracked(): Promise<string[]> {
    const { untracked = [] } = this.readiness();
    if (this.lacksList()) return [];
    return sweep(this.dir, await untrackedIn(this.git), [...this.setupFiles, ...untracked]);
  }

  /** A set-up command or a checkout hook may have made files, and they have not been listed yet. */
  private lacksList(): boolean {
    return (this.hasHooks || Boolean(this.setup.command)) && !this.readiness().untracked;
  }

  /** Brings in submodules and copies, and runs the set-up command unless it has run on these dependencies. */
  async setUp(runSetup: (command: string) => Promise<{ green: boolean; output: string }>): Promise<void> {
    const { checkout, copies, dependencyFiles, hooks, command: setup } = this.setup;
    const { unused } = this;
    this.unused = false;
    await updateSubmodules(this.git, checkout);
    for (const path of copies.filter((copy) => !existsSync(join(this.dir, copy)) && existsSync(join(checkout, copy)))) {
      mkdirSync(dirname(join(this.dir, path)), { recursive: true });
      copyFileSync(join(checkout, path), join(this.dir, path));
    }

    const stamp =
      setup && digest(JSON.stringify([setup, dependencyFiles.map((path) => textOf(join(this.dir, path)))]), 32);
    const isDue = setup && this.readiness().stamp !== stamp;
    if (isDue) {
      // Whatever is untracked after the command counts as its work, so an agent's leftovers go first.
      await this.removeUntracked();
      this.save({ ...this.readiness(), stamp: undefined });
      const { green, output } = await runSetup(setup);
      const failure = `The set-up command "${setup}" failed:\n${output.trim()}`;
      if (!green) throw Object.assign(new SetupFailure(failure), { output });
      const changes = await withHiddenChanges(this.git, 'normal');
      if (changes.some(({ state }) => state !== '??')) await this.git.run(['reset', '--quiet', '--hard']);
      const made = changes.filter(({ state }) => state === '??').map(({ path }) => path);
      this.save({ stamp, made: made.concat(await addedInSubmodules(this.git)) });
    }
    if (this.lacksList()) this.save({ ...this.readiness(), untracked: await untrackedIn(this.git) });

    // The set-up command may have installed the hooks.
    await putOnBranch(this.git, this.branch);

    if (hooks && !isAbsolute(hooks) && existsSync(join(checkout, hooks)) && !existsSync(join(this.dir, hooks))) {
      throw new SetupFailure(
        `Your checkout has the git hooks folder ${hooks} and a worktree does not, so commits would skip your hooks. ` +
          'Set worktrees.setup to the command that installs them, or list the folder under worktrees.copy.',
      );
    }
    if (isDue) await this.setup.onSetUp?.(this.git, unused);
  }

  /** The next set-up then removes what the last one built, and runs its command again. */
  forgetSetUp(): void {
    this.save({ made: [], untracked: [] });
  }

  private readiness(): Readiness {
    return JSON.parse(textOf(gitFile(this.git, 'muster.json')) || '{"made":[]}');
  }

  private save(readiness: Readiness): void {
    writeFileSync(gitFile(this.git, 'muster.json'), JSON.stringify(readiness));
  }
}
