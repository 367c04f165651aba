import { join } from 'node:path';
import { digest } from '../digest';
import { smallText } from '../files';
import { hooksPathOf } from '../git/checkout';
import type { Git } from '../git/git';
import { DEPENDENCY_FILES } from '../scopes/lockfiles';
import type { Settings } from '../settings/settings';
import { KeptWorktrees } from '../worktrees/kept';
import { branchEnding, runFolder } from '../worktrees/location';
import { WorktreePool } from '../worktrees/pool';
import { hasOwnHooks, mayHaveHooks } from './confinement';
import type { RunContext } from './context';

type Context = Pick<RunContext, 'project' | 'state' | 'env' | 'git' | 'sandbox' | 'copies'>;

/** Returns a digest of what a set-up or a check depends on beside the commit, as far as Muster can know. */
export function conditionsOf({ project, state, env, sandbox, copies }: Context): string {
  const { worktrees, permissions, sandbox: rules } = state.settings;
  const copied = copies.map((path) => [path, smallText(join(project.root, path))]);
  const confined = sandbox && [rules, sandbox.hooksPath];
  return digest(JSON.stringify([worktrees.setup, worktrees.root, copied, permissions, confined, env.PATH]), 32);
}

/** Says how many worktrees this many writers need: their own, one for each one's proof, and one for their merges. */
export function worktreesFor(writers: number, { proof, worktrees }: Settings): number {
  // With no set-up, a proof's worktree is made quickly enough when it is needed.
  return writers * (proof && worktrees.setup ? 2 : 1) + Number(writers > 1);
}

/** Lists the files whose change calls for another run of `setup`. */
export async function dependencyFilesOf(git: Git, setup: string | undefined): Promise<string[]> {
  const patterns = DEPENDENCY_FILES.map((name) => `:(glob)**/${name}`);
  const tracked = setup ? await git.list(['ls-files', '-z', '--', ...patterns]) : [];
  return [...new Set([...DEPENDENCY_FILES, ...tracked])];
}

export async function openPool(context: Context, branchPrefix: () => string): Promise<WorktreePool> {
  const { project, state, env, git, copies, sandbox } = context;
  const { setup, keepGb } = state.settings.worktrees;
  const [dependencyFiles, hooks] = await Promise.all([
    dependencyFilesOf(git, setup),
    sandbox ? sandbox.hooksPath : hooksPathOf(git),
  ]);
  const run = state.id;
  // A stranger's code neither gets a kept worktree nor leaves one.
  const kept = state.spec.review?.untrusted
    ? undefined
    : new KeptWorktrees({ project, run, copies, hooks, conditions: conditionsOf(context), mostBytes: keepGb * 1e9 });
  return new WorktreePool({
    project,
    git,
    run,
    kept,
    folder: runFolder(project, run, state.settings, env),
    leased: [...state.leases.values()].map(({ dir }) => dir),
    setup: {
      checkout: project.root,
      copies,
      dependencyFiles,
      hooks,
      hasHooks: hooks !== undefined || hasOwnHooks(project),
      command: setup,
      branchOf: (dir) =>
        hooks !== undefined || mayHaveHooks(project) ? branchPrefix() + branchEnding(run, dir) : undefined,
      onSetUp: kept && ((own, unused) => kept.noteSetUp(own, unused)),
    },
  });
}
