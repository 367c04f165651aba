import { existsSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Access, AgentSandbox } from '../agents/driver';
import { namesIn, smallText } from '../files';
import type { Git, GitHooks } from '../git/git';
import type { RunState } from '../journal/state';
import type { Project } from '../project';
import { inWorktree } from '../sandbox/inside';
import { keyFiles, keyVariables } from '../sandbox/keys';
import { homeOf, makeIfPossible, packageCaches, registries } from '../sandbox/packages';
import { type Policy, SCRIPTS } from '../sandbox/policy';
import { StandbyLaunchers } from '../sandbox/standby';
import { makeSandboxTemp } from '../sandbox/temp';
import { launcherVariables } from '../sandbox/tools';
import { AGENT_SETTINGS } from '../scopes/judges';
import { type SandboxMend, withMend } from '../settings/settings';
import { runsOutside } from '../shell/command-patterns';

/** A reader's tests can write in an ignored folder that is at most this deep in the worktree. */
const DEEPEST_IGNORED = 3;

interface Surroundings {
  project: Project;
  state: RunState;
  env: NodeJS.ProcessEnv;
  secrets: string[];
  mark: string;
}

/** Decides what one run's agents, commands and hooks may reach. */
export class Confinement {
  /** This holds `core.hooksPath`, once it has been read. */
  hooksPath?: string;
  readonly launchers: StandbyLaunchers;
  private fixed?: Pick<Policy, 'temp' | 'writable' | 'hosts'>;

  constructor(
    private readonly tools: string,
    private readonly run: Surroundings,
  ) {
    this.launchers = new StandbyLaunchers({ tools, env: run.env, mark: run.mark });
  }

  /** Returns the policy for `setup`, `verify` or `check`, or undefined for a command under `sandbox.outside`. */
  command(line: string, worktree: string, mend: SandboxMend = {}): Policy | undefined {
    const policy = this.policy(worktree, mend);
    return runsOutside(line, policy.outside, worktree) ? undefined : policy;
  }

  /** Gets ready for this many commands at once, if the run has any. */
  standBy(commands: number): void {
    const { settings, tasks } = this.run.state;
    if (settings.check || tasks.length > 0) this.launchers.prepare(this.policy(), commands);
  }

  /** `git` is in the agent's worktree, and is unset for an agent that reads the person's checkout. */
  async agent(access: Access, git: Git | undefined): Promise<AgentSandbox> {
    const policy = this.policy(git?.dir);
    if (git) await this.removeStraySettings(git);
    if (git && (access === 'read' || access === 'inspect')) policy.readOnly.push(...(await allButIgnored(git)));
    return { policy, tools: this.tools, temp: join(policy.temp, basename(git?.dir ?? 'checkout')) };
  }

  /** Hooks run scripts that an agent may have edited, so they are confined. With no hooks, this returns undefined. */
  hooks = (): GitHooks | undefined => {
    const { project, env, state } = this.run;
    // A stranger's commit may hold the hooks, or the files that tell them what to run. There is no such folder.
    if (state.spec.review?.untrusted) return { path: join(this.tools, 'no-hooks'), env: {} };
    const any = this.hooksPath !== undefined || mayHaveHooks(project);
    return any ? { path: join(this.tools, SCRIPTS.hooks), env: launcherVariables(this.policy(), env) } : undefined;
  };

  private policy(worktree?: string, mend: SandboxMend = {}): Policy {
    const { project, state, env, secrets, mark } = this.run;
    this.fixed ??= {
      temp: makeSandboxTemp(mark),
      writable: packageCaches(env),
      hosts: registries(project.root, env),
    };
    const { hosts, writable, hidden, outside, sockets } = withMend(state.settings.sandbox, mend);
    const absolute = (from: string) => (path: string) =>
      resolve(
        from,
        path.replace(/^~(?=$|\/)/, () => homeOf(env)),
      );
    const opened = writable.map(absolute(project.root));
    for (const dir of opened) makeIfPossible(dir);
    const inBoth = [project.root, worktree ?? project.root].flatMap((from) => hidden.map(absolute(from)));
    // A stranger's code gets none of the person's tokens, such as GH_TOKEN.
    const own = state.spec.review?.untrusted ? (env as Record<string, string>) : {};
    const policy: Policy = {
      temp: this.fixed.temp,
      writable: [...this.fixed.writable, ...opened],
      readOnly: [project.gitDir, this.tools],
      hidden: [...new Set([...keyFiles(env), ...inBoth])].filter(existsSync),
      hosts: [...new Set([...this.fixed.hosts, ...hosts])],
      outside,
      sockets,
      unset: keyVariables([...Object.values(state.settings.agents).map((agent) => agent.env), own], secrets),
    };
    return worktree ? inWorktree(policy, worktree) : policy;
  }

  /** Claude Code obeys these files outside the sandbox. One that a test has left among the ignored files is removed. */
  private async removeStraySettings(git: Git): Promise<void> {
    if (!AGENT_SETTINGS.some((path) => existsSync(join(git.dir, path)))) return;
    for (const path of await git.list(['ls-files', '-z', '--others', '--', ...AGENT_SETTINGS])) {
      const [theirs, found] = [this.run.project.root, git.dir].map((dir) => smallText(join(dir, path)));
      if (theirs !== found) rmSync(join(git.dir, path), { force: true });
    }
  }
}

export function hasOwnHooks({ gitDir }: Project): boolean {
  return namesIn(join(gitDir, 'hooks')).some((name) => !name.endsWith('.sample'));
}

/** This starts no process, and so can be asked again after a set-up command that may have installed hooks. */
export function mayHaveHooks(project: Project): boolean {
  return hasOwnHooks(project) || /hookspath/i.test(smallText(join(project.gitDir, 'config')));
}

/** Lists the fewest paths that cover a worktree's tracked files but not its ignored folders, where builds write. */
async function allButIgnored(git: Git): Promise<string[]> {
  const [tracked, ignored] = await Promise.all([
    git.list(['ls-files', '-z']),
    git.list(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']),
  ]);
  const above = ignored
    .filter((path) => path.endsWith('/') && !path.includes('__pycache__'))
    .map((path) => path.split('/').slice(0, -2))
    .filter((names) => names.length < DEEPEST_IGNORED);
  const open = new Set(above.flatMap((names) => names.map((_, index) => names.slice(0, index + 1).join('/'))));
  const coverOf = (path: string): string => {
    const names = path.split('/');
    return names.slice(0, names.findIndex((_, index) => !open.has(names.slice(0, index + 1).join('/'))) + 1).join('/');
  };
  return [...new Set(tracked.map(coverOf))].map((path) => join(git.dir, path));
}
