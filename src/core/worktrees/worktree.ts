import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { digest } from '../digest';
import { smallText, textOf } from '../files';
import type { Git } from '../git/git';
import { changesIn, gitFile, headOf, isAmong } from '../git/status';
import type { Ticket } from '../locks/tickets';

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
}

/** This is kept in the worktree's own git folder, so that it lasts exactly as long as the worktree. */
interface Readiness {
  /** The stamp is a digest of the set-up command, and of the manifests and lockfiles that it last ran on. */
  stamp?: string;
  /** The set-up command made these files, and git does not ignore them. */
  made: string[];
}

export class SetupFailure extends Error {
  /** If the set-up command itself failed, this is what it printed. */
  output?: string;
}

/** Muster's own worktrees are always on a detached HEAD. */
export class Worktree {
  /** Whoever holds the worktree has this range of ports. */
  ports?: Ticket;
  /** The worktree is known not to differ from its HEAD. */
  clean = true;
  /** A hook, or a runner that died in the middle of a command, may have left changes that no test should see. */
  stale = false;
  /** This resolves to true once a ref holds the last commit. */
  kept?: Promise<boolean>;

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
    const changes = await changesIn(this.git, setupFiles.length > 0 ? 'all' : 'normal');
    if (changes.some(({ state }) => state !== '??')) return 'tracked';
    return changes.every(({ path }) => isAmong(path, setupFiles)) ? undefined : 'new';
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
    await this.git.run(['checkout', '--quiet', '--force', '--detach', commit]);
    if (clean) return;
    if (smallText(join(this.dir, '.gitmodules'))) {
      await this.git.run(['submodule', '--quiet', 'foreach', '--recursive', 'git reset --quiet --hard']);
      await updateSubmodules(this.git, this.setup.checkout);
    }
    const spared = this.setupFiles.map((path) => `--exclude=/${path.replace(/[\\*?[\] !#]/g, '\\$&')}`);
    await this.git.run(['clean', '--quiet', '-ffd', ...spared]);
  }

  /** Brings in submodules and copies, and runs the set-up command unless it has run on these dependencies. */
  async setUp(runSetup: (command: string) => Promise<{ green: boolean; output: string }>): Promise<void> {
    const { checkout, copies, dependencyFiles, hooks, command: setup } = this.setup;
    await updateSubmodules(this.git, checkout);
    for (const path of copies.filter((copy) => !existsSync(join(this.dir, copy)) && existsSync(join(checkout, copy)))) {
      mkdirSync(dirname(join(this.dir, path)), { recursive: true });
      copyFileSync(join(checkout, path), join(this.dir, path));
    }

    const stamp =
      setup && digest(JSON.stringify([setup, dependencyFiles.map((path) => textOf(join(this.dir, path)))]), 32);
    if (setup && this.readiness().stamp !== stamp) {
      this.save({ made: this.readiness().made });
      const { green, output } = await runSetup(setup);
      const failure = `The set-up command "${setup}" failed:\n${output.trim()}`;
      if (!green) throw Object.assign(new SetupFailure(failure), { output });
      const changes = await changesIn(this.git, 'normal');
      if (changes.some(({ state }) => state !== '??')) await this.git.run(['reset', '--quiet', '--hard']);
      this.save({ stamp, made: changes.filter(({ state }) => state === '??').map(({ path }) => path) });
    }

    if (hooks && !isAbsolute(hooks) && existsSync(join(checkout, hooks)) && !existsSync(join(this.dir, hooks))) {
      throw new SetupFailure(
        `Your checkout has the git hooks folder ${hooks} and a worktree does not, so commits would skip your hooks. ` +
          'Set worktrees.setup to the command that installs them, or list the folder under worktrees.copy.',
      );
    }
  }

  private readiness(): Readiness {
    return JSON.parse(textOf(gitFile(this.git, 'muster.json')) || '{"made":[]}');
  }

  private save(readiness: Readiness): void {
    writeFileSync(gitFile(this.git, 'muster.json'), JSON.stringify(readiness));
  }
}

/** A submodule that the user has is cloned from their copy: that is quick, and has commits that were never pushed. */
async function updateSubmodules(git: Git, checkout: string): Promise<void> {
  if (!smallText(join(git.dir, '.gitmodules'))) return;
  const entries = await git.find(['config', '-z', '--file=.gitmodules', '--get-regexp', '^submodule\\..*\\.path$']);
  const links = await git.list(['ls-files', '-z', '--stage']);
  for (const entry of entries?.split('\0').filter(Boolean) ?? []) {
    const [key = '', path = ''] = entry.split('\n');
    if (!links.some((link) => link.startsWith('160000') && link.endsWith(`\t${path}`))) continue;
    const theirs = join(checkout, path);
    const local = ['-c', `${key.replace(/path$/, 'url')}=${theirs}`, '-c', 'protocol.file.allow=always'];
    const update = ['--literal-pathspecs', 'submodule', '--quiet', 'update', '--init', '--checkout', '--', path];
    await git.run([...(existsSync(join(theirs, '.git')) ? local : []), ...update]);
    await updateSubmodules(git.at(join(git.dir, path)), theirs);
  }
}
