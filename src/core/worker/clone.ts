import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { namesIn, textOf } from '../files';
import { isCommitId } from '../git/commit-id';
import { Git } from '../git/git';
import { removeLocksIn } from '../git/refs';
import { takeBundle } from '../git/transfer';
import { runsDir } from '../journal/paths';
import type { Project } from '../project';
import { KEPT_SECONDS } from '../queue/server';
import type { Order } from '../runner/orders';
import { WorktreePool } from '../worktrees/pool';
import { GivenUp, type Line } from './line';

const HAD = 'refs/muster/had/';
/** Refs hold this many of the latest commits, which are what a runner is told that the clone has. */
const MOST_HAD = 64;

/** This is a worker's copy of one repository. It outlasts runs, and so do its worktrees with what is installed in them. */
export class Clone {
  /** Its checkout stands in for the person's: whoever runs the worker puts files such as `.env` there. */
  readonly project: Project;
  readonly git: Git;
  readonly pool: WorktreePool;
  /** This says in which worktree each conversation last was. */
  readonly conversations = new Map<string, string>();
  private readonly inTurn = pLimit(1);
  private readonly had: string[] = [];
  private next = 0;
  private opened = false;

  constructor(dir: string, env: NodeJS.ProcessEnv) {
    const root = join(dir, 'checkout');
    this.project = { root, gitDir: join(root, '.git') };
    // Nothing is committed here, and a hook that a set-up installs would run outside the sandbox.
    this.git = new Git(root, env, { hooks: () => ({ path: join(dir, 'no-hooks'), env: {} }) });
    const setup = { checkout: root, copies: [], dependencyFiles: [], hasHooks: false, branchOf: () => undefined };
    const folder = join(dir, 'worktrees');
    this.pool = new WorktreePool({ project: this.project, git: this.git, run: 'worker', folder, leased: [], setup });
  }

  /** Gets the order's commits from its runner. Orders take turns, so that none asks for what another is about to bring. */
  async fetch({ tip, repository }: Order, line: Line): Promise<void> {
    if (this.had.includes(tip)) return;
    await this.inTurn(async () => {
      if (!this.opened) await this.open(tip);
      if (this.had.includes(tip)) return;
      if (!(await this.git.commitOf(tip))) {
        this.cutAt(repository.shallow);
        const parcel = await line.request<string>({ type: 'want', had: this.had });
        const bundle = parcel && (await line.post.getBytes(parcel));
        if (!bundle) throw new GivenUp();
        await takeBundle(this.git, bundle);
      }
      await this.keep(tip);
    });
  }

  /** Brings the checkout to a run's base, since the sandbox and the agents read the project's settings there. */
  checkOut(base: string | null, otherwise: string): Promise<void> {
    return this.inTurn(async () => {
      const commit = (base && (await this.git.commitOf(base))) || otherwise;
      await this.git.run(['checkout', '--quiet', '--force', '--detach', commit]);
    });
  }

  /** Packs what the bundles have left, and removes the files of old runs. */
  tidy(): Promise<void> {
    return this.inTurn(async () => {
      for (const folder of [runsDir(this.project), join(this.project.root, '.formation', 'reports')]) {
        for (const dir of namesIn(folder).map((name) => join(folder, name))) {
          if (Date.now() - statSync(dir).mtimeMs > KEPT_SECONDS * 1000) rmSync(dir, { recursive: true, force: true });
        }
      }
      await this.git.attempt(['-c', 'gc.auto=6700', '-c', 'gc.autoDetach=false', 'gc', '--auto', '--quiet']);
    });
  }

  private async keep(commit: string): Promise<void> {
    const place = this.next++ % MOST_HAD;
    await this.git.run(['update-ref', HAD + place, commit]);
    this.had[place] = commit;
  }

  private async open(someCommit: string): Promise<void> {
    const { root, gitDir } = this.project;
    mkdirSync(root, { recursive: true });
    // The last worker in this folder and its processes are gone, so any lock in here is stale.
    for (const dir of [gitDir, join(gitDir, HAD)].filter(existsSync)) removeLocksIn(dir);
    await this.git.run(['init', '--quiet', `--object-format=${someCommit.length > 40 ? 'sha256' : 'sha1'}`]);
    const refs = await this.git.run(['for-each-ref', '--format=%(refname:lstrip=3) %(objectname)', HAD]);
    for (const [place, commit] of refs.split('\n').map((ref) => ref.split(' '))) {
      if (commit) this.had[Number(place)] = commit;
    }
    this.next = this.had.length;
    this.opened = true;
  }

  private cutAt(shallow: string[]): void {
    if (shallow.length === 0) return;
    const file = join(this.project.gitDir, 'shallow');
    const commits = [...(textOf(file)?.split('\n') ?? []), ...shallow].filter(isCommitId);
    writeFileSync(file, [...new Set(commits)].map((commit) => `${commit}\n`).join(''));
  }
}
