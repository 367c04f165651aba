import { join } from 'node:path';
import { runEnvironment } from '../agents/program-search';
import { smallText } from '../files';
import { findSecrets } from '../find-secrets';
import { checkoutGit, filesToCopy, hooksPathOf, treeOfWork } from '../git/checkout';
import type { Git } from '../git/git';
import { headOf } from '../git/status';
import { checkoutOf, runPaths } from '../journal/paths';
import type { RunState } from '../journal/state';
import { withLock } from '../locks/lock';
import { runShell } from '../processes/shell-command';
import { endProcesses } from '../processes/tree';
import { type Project, privateGitDir } from '../project';
import { lineFor } from '../runner/command-line';
import { Confinement } from '../runner/confinement';
import { markOf } from '../runner/context';
import { acceptedBranchPrefix } from '../runner/trial-commit';
import { homeOf } from '../sandbox/packages';
import type { ConfinedLine } from '../sandbox/standby';
import { clearSandboxTemp } from '../sandbox/temp';
import { DEPENDENCY_FILES } from '../scopes/lockfiles';
import { isDotenv, redact } from '../secrets';
import { oneLine, plain } from '../wording';
import { worktreesRoot } from '../worktrees/location';
import {
  addOpened,
  hasEdits,
  listOpened,
  markOpened,
  openedBranch,
  openedDir,
  saveSetupFiles,
  uncommittedIn,
} from '../worktrees/opened';
import { SetupFailure, Worktree } from '../worktrees/worktree';
import { currentRun, knownCommits, type Place, placeOf } from './by-hand';
import type { Host } from './host';
import { sandboxFor } from './sandbox';

export interface OpenedWork {
  id: string;
  path: string;
  /** The worktree's HEAD is here. */
  commit: string;
  /** It holds edits that the run does not have. */
  edited: boolean;
  /** The run has moved on since, and the worktree was left as it is because of those edits. */
  behind: boolean;
  /** The set-up failed with these words. The worktree is there all the same. */
  setupError?: string;
}

/** The set-up command and the hooks are scripts that an agent may have edited, so they run as they do in the run. */
export interface Surroundings {
  project: Project;
  git: Git;
  env: NodeJS.ProcessEnv;
  mark: string;
  copies: string[];
  secrets: string[];
  hooksPath?: string;
  sandbox?: Confinement;
}

/** The person chooses its branch, and what they have left in it is never swept away. */
class PersonsWorktree extends Worktree {
  override get branch(): undefined {
    return undefined;
  }

  override async removeUntracked(): Promise<string[]> {
    return [];
  }
}

/** Gives the person a set-up worktree of a run's result, or of one task's. It moves on only while it has no edits. */
export async function openRun(project: Project, id: string, task: string | undefined, host: Host): Promise<OpenedWork> {
  return openPlace(project, placeOf(project, await currentRun(project, id, host.env), task), host);
}

export function openPlace(project: Project, place: Place, host: Host): Promise<OpenedWork> {
  const { run, commit } = place;
  return withSurroundings(project, run, host, async (around) => {
    const { dir, edited } = await bringUpToDate(around, place);
    const git = around.git.at(dir);
    // A set-up ends by dropping what it has changed, and could not tell that from the person's edits.
    const isClean = (await uncommittedIn(git)).edited.length === 0;
    const setupError = isClean ? await setUp(around, run, git, host) : undefined;
    const isMoved = await carryKeptEdits(around, place, git, edited);
    const head = await headOf(git);
    const behind = !(await git.contains(head, commit));
    return { id: run.id, path: dir, commit: head, edited: edited || isMoved, behind, setupError };
  });
}

/** Only one process at a time works on a run's opened worktrees. */
export async function withSurroundings<T>(
  given: Project,
  state: RunState,
  host: Host,
  use: (around: Surroundings) => Promise<T>,
): Promise<T> {
  const project = { ...given, root: checkoutOf(given, state) };
  const { settings } = state;
  const untrusted = state.spec.review?.untrusted;
  const env = runEnvironment(host.env, settings);
  const checkout = checkoutGit(project.root, env);
  const [support, copies, hooksPath] = await Promise.all([
    sandboxFor(project.root, settings, host, untrusted),
    untrusted ? [] : filesToCopy(checkout, settings.worktrees.copy),
    hooksPathOf(checkout),
  ]);
  const dotenvs = ['.env', ...copies.filter(isDotenv)].map((path) => smallText(join(project.root, path)));
  const secrets = [
    ...Object.values(settings.agents).flatMap((agent) => findSecrets(agent.env)),
    ...findSecrets(env, dotenvs),
  ];
  // A runner ends all that has the run's own mark.
  const mark = `opened-${markOf(project, state.id)}`;
  const tools = support && 'tools' in support ? support.tools : undefined;
  const sandbox = tools === undefined ? undefined : new Confinement(tools, { project, state, env, secrets, mark });
  if (sandbox) sandbox.hooksPath = hooksPath;
  const git = checkoutGit(project.root, env, { hooks: sandbox?.hooks });
  return withLock(join(runPaths(project, state.id).dir, 'opening'), () =>
    use({ project, git, env, mark, copies, secrets, hooksPath, sandbox }).finally(async () => {
      await endProcesses({ mark });
      clearSandboxTemp(mark);
    }),
  );
}

async function bringUpToDate(
  { project, git, env }: Surroundings,
  { run, name, commit }: Place,
): Promise<{ dir: string; edited: boolean }> {
  const opened = (await listOpened(project, git, run.id)).find((each) => each.name === name);
  const edited = opened !== undefined && (await hasEdits(git, opened, knownCommits(run)));
  const prefix = acceptedBranchPrefix(runPaths(project, run.id)) ?? run.spec.branchPrefix ?? 'muster/';
  const branch = opened?.branch ?? openedBranch(prefix, run.id, name);
  const dir = opened?.dir ?? openedDir(project, worktreesRoot(project, run.settings, env), run.id, name);

  // The mark goes first, so that a worktree is never without one.
  if (!opened) await markOpened(git, run.id, name, commit);
  if (!opened?.dir) await addOpened(project, git, dir, branch, edited ? `refs/heads/${branch}` : commit);
  else if (!edited && (await headOf(git.at(dir))) !== commit)
    await git.at(dir).run(['checkout', '--quiet', '--no-overwrite-ignore', '--no-track', '-B', branch, commit]);
  if (opened && !edited) await markOpened(git, run.id, name, commit);
  return { dir, edited };
}

/** A task whose commit was rejected has its work only in the worktree that was kept for it. Returns whether it has. */
async function carryKeptEdits(
  { git, copies }: Surroundings,
  place: Place,
  into: Git,
  edited: boolean,
): Promise<boolean> {
  const { run, subject } = place;
  const isBlocked = run.tasks.some(({ id, status }) => id === subject && status === 'blocked');
  const kept = isBlocked ? run.leases.get(`work-${subject}`)?.dir : undefined;
  if (edited || !kept || !privateGitDir(kept)) return false;
  const { setupFiles } = new Worktree(git.at(kept), { checkout: git.dir, copies, ...NO_SETUP });
  await into.run(['read-tree', '-m', '-u', 'HEAD', await treeOfWork(git.at(kept), setupFiles)]);
  return true;
}

const NO_SETUP = { dependencyFiles: [], hasHooks: false, branchOf: (): undefined => undefined };

/** Returns the error, if the set-up fails. */
async function setUp(around: Surroundings, run: RunState, git: Git, host: Host): Promise<string | undefined> {
  const { project, env, mark, copies, secrets, sandbox, hooksPath: hooks } = around;
  const { worktrees, limits } = run.settings;
  const dependencyFiles = await git.list([
    'ls-files',
    '-z',
    '--',
    ...DEPENDENCY_FILES.map((name) => `:(glob)**/${name}`),
  ]);
  const setup = { ...NO_SETUP, checkout: project.root, copies, dependencyFiles, hooks, command: worktrees.setup };
  const worktree = new PersonsWorktree(git, setup);
  saveSetupFiles(git, copies);
  try {
    await worktree.setUp(async (command) => {
      host.notify(`Setting up the worktree: ${oneLine(command)}`);
      const line = lineFor(command, true, { checkout: project.root, worktree: git.dir, home: homeOf(env) });
      const policy = sandbox?.command(command, git.dir);
      const timeoutMs = limits.checkMinutes * 60_000;
      const shell = (confined: ConfinedLine): ReturnType<typeof runShell> =>
        runShell({ ...confined, cwd: git.dir, env: { ...env, ...confined.env, CI: 'true' }, mark, timeoutMs });
      const { exitCode, output } = await (sandbox && policy
        ? sandbox.launchers.confine(policy, line, (refusal) => host.notify(refusal.trim()), shell)
        : shell({ command: line, env: {} }));
      return { green: exitCode === 0, output: redact(plain(output), secrets) };
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    saveSetupFiles(git, await git.list(['ls-files', '-z', '--others', '--exclude-standard', '--directory']));
    return error.message;
  } finally {
    saveSetupFiles(git, worktree.setupFiles);
  }
}
