import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { smallText, textOf, unlessMissing } from '../files';
import type { Git } from '../git/git';
import { gitFile, headOf } from '../git/status';
import { isInstalled } from '../git/untracked';
import { type Project, privateGitDir } from '../project';
import { ANY_RUN, holderFile, type WorktreeRecord, worktreeRecords } from '../worktree-records';
import { type Inventory, restoreInventory, takeInventory } from './inventory';
import { removeWorktrees } from './location';
import { otherOwner } from './moved';

// Set-up is the slowest thing that Muster does, so a few set-up worktrees are kept for the next run. Only one that is
// provably as its set-up left it, on a commit of the person's own, is kept.

const MOST_KEPT = 12;
const REMOVAL = 'removal';
const LONGEST_KEPT_MS = 7 * 24 * 60 * 60_000;
const [ORIGIN, INVENTORY] = ['muster-origin.json', 'muster-inventory.json'];
/** These files of a worktree's git folder tell what the last run did there. */
const TRACES = ['logs', 'ORIG_HEAD', 'FETCH_HEAD', 'COMMIT_EDITMSG', 'AUTO_MERGE'];

/** This says how a worktree was set up. */
interface Origin {
  commit: string;
  /** This is a digest of what the set-up depended on, apart from the commit. */
  conditions: string;
  at: number;
  bytes: number;
  /** The set-up made more than installed packages, so what it made may hold only for this commit. */
  builds: boolean;
}

export type KeptWorktree = WorktreeRecord & Pick<Origin, 'at' | 'bytes' | 'commit'>;

function originIn(gitDir: string): Origin | undefined {
  return JSON.parse(textOf(join(gitDir, ORIGIN)) || 'null') ?? undefined;
}

export function keptWorktrees(project: Project): KeptWorktree[] {
  return worktreeRecords(project)
    .filter(({ heldFor, dir }) => heldFor === ANY_RUN && !otherOwner(project, dir))
    .map((record) => ({ ...record, commit: '', at: 0, bytes: 0, ...originIn(record.gitDir) }));
}

/** Returns false if another run has taken the worktree first. */
function take({ gitDir }: WorktreeRecord, run: string): boolean {
  return unlessMissing(() => renameSync(holderFile(gitDir, ANY_RUN), holderFile(gitDir, run)) ?? true) ?? false;
}

/** Removes those of the worktrees that no run has taken meanwhile, and returns them. */
export async function removeKept(project: Project, worktrees: KeptWorktree[]): Promise<KeptWorktree[]> {
  const taken = worktrees.filter((worktree) => take(worktree, REMOVAL));
  // This also ends a removal that a crash cut short.
  const doomed = worktreeRecords(project).filter(
    ({ heldFor, dir }) => heldFor === REMOVAL && !otherOwner(project, dir),
  );
  await removeWorktrees(
    project,
    doomed.map(({ dir }) => dir),
  );
  return taken;
}

export interface KeepingOptions {
  project: Project;
  run: string;
  conditions: string;
  mostBytes: number;
  /** These files are copied in afresh for each run. */
  copies: string[];
  /** This is git's `core.hooksPath`. */
  hooks?: string;
}

/** One run takes worktrees from those that are kept, and leaves its own there. */
export class KeptWorktrees {
  constructor(private readonly options: KeepingOptions) {}

  /** Takes one over. With `outdated`, its set-up must run again on `commit`. */
  adopt(commit: string): { dir: string; outdated: boolean } | undefined {
    const { project, run } = this.options;
    const found = keptWorktrees(project).find((worktree) => this.serves(worktree) && take(worktree, run));
    const origin = found && originIn(found.gitDir);
    return found && { dir: found.dir, outdated: origin?.builds !== false && origin?.commit !== commit };
  }

  /** Notes what the set-up has just made. A worktree that an agent or a test has used cannot be kept after one. */
  async noteSetUp(git: Git, unused: boolean): Promise<void> {
    const { conditions, copies, hooks, mostBytes } = this.options;
    rmSync(gitFile(git, ORIGIN), { force: true });
    if (!unused || mostBytes === 0 || smallText(join(git.dir, '.gitmodules'))) return;
    const [inventory, commit, files] = await Promise.all([
      takeInventory(git, copies),
      headOf(git),
      git.list(['ls-tree', '-r', '-z', '--long', 'HEAD']),
    ]);
    const bytes = files.reduce((sum, line) => sum + (Number.parseInt(line.split(/ +/)[3] ?? '', 10) || 0), 0);
    const builds = inventory.stamps.some(
      ([path, stamp]) => !stamp.startsWith('folder') && !isInstalled(path) && !path.startsWith(`${hooks}/`),
    );
    const origin: Origin = { commit, conditions, at: Date.now(), bytes: bytes + inventory.bytes, builds };
    writeFileSync(gitFile(git, INVENTORY), JSON.stringify(inventory));
    writeFileAtomic.sync(gitFile(git, ORIGIN), JSON.stringify(origin));
  }

  /** Keeps those of a run's idle worktrees that can be put back as they were set up. `git` is in the checkout. */
  async keep(git: Git, dirs: string[]): Promise<void> {
    const { project, run, mostBytes } = this.options;
    await this.removeAll((worktree) => !this.serves(worktree));
    const others = keptWorktrees(project);
    let room = mostBytes - others.reduce((sum, { bytes }) => sum + bytes, 0);
    const fitting = dirs.flatMap((dir) => {
      const gitDir = privateGitDir(dir);
      const origin = gitDir && this.serves({ dir, gitDir }) ? originIn(gitDir) : undefined;
      if (!gitDir || !origin || origin.bytes > room) return [];
      room -= origin.bytes;
      return { dir, gitDir, origin };
    });
    await Promise.allSettled(
      fitting.slice(0, Math.max(0, MOST_KEPT - others.length)).map(async ({ dir, gitDir, origin }) => {
        if (!(await git.contains('HEAD', origin.commit)) || !(await putBack(git.at(dir), origin.commit))) return;
        writeFileSync(holderFile(gitDir, run), '');
        renameSync(holderFile(gitDir, run), holderFile(gitDir, ANY_RUN));
      }),
    );
  }

  async removeAll(isMeant: (worktree: KeptWorktree) => boolean = () => true): Promise<void> {
    await removeKept(this.options.project, keptWorktrees(this.options.project).filter(isMeant));
  }

  private serves({ dir, gitDir }: WorktreeRecord): boolean {
    const origin = originIn(gitDir);
    return (
      origin?.conditions === this.options.conditions &&
      origin.bytes <= this.options.mostBytes &&
      Date.now() - origin.at < LONGEST_KEPT_MS &&
      privateGitDir(dir) === gitDir
    );
  }
}

/** Takes out every trace of a run, and says whether the worktree is then exactly as it was set up. */
async function putBack(git: Git, commit: string): Promise<boolean> {
  await git.run(['update-ref', '--no-deref', 'HEAD', commit]);
  await git.run(['reset', '--quiet', '--hard']);
  for (const name of TRACES) rmSync(gitFile(git, name), { recursive: true, force: true });
  // A file that is marked as skipped or unchanged may differ although git says nothing.
  const isPlain = (await git.list(['ls-files', '-z', '-v'])).every((entry) => entry.startsWith('H'));
  const inventory: Inventory = JSON.parse(textOf(gitFile(git, INVENTORY)) ?? '');
  return isPlain && restoreInventory(git, inventory);
}
