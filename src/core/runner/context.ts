import type { AgentProgram } from '../agents/driver';
import { digest } from '../digest';
import type { Git } from '../git/git';
import type { Journal } from '../journal/journal';
import type { RunPaths } from '../journal/paths';
import type { RunState } from '../journal/state';
import type { Project } from '../project';
import type { ReportFolder } from '../reports/folder';
import type { LogBook } from '../reports/log-book';
import type { SandboxSupport } from '../sandbox/tools';
import type { Settings } from '../settings/settings';
import type { Confinement } from './confinement';
import type { Halt } from './halt';

/** Whoever starts a runner tells it this. It holds for this runner only, and is not in the journal. */
export interface Session {
  project: Project;
  id: string;
  /** A terminal or an editor was there, so a question may get an answer. */
  attended: boolean;
  /** The person approves plans beforehand, and lets a resolver settle a conflict with the target. */
  yes: boolean;
  /** These agents have been found already. */
  programs: Record<string, AgentProgram>;
  /** The person chose their subscription over a key in the environment. */
  withoutApiKey: boolean;
  /** The run was left to itself, and a person may come back to answer. */
  detached?: boolean;
  /** This is set only where `permissions` is `sandbox`. */
  sandbox?: SandboxSupport;
  /** A landing or a revert is the runner's only job. Otherwise the runner does all that is unfinished. */
  job?: number;
}

/** The parts of one runner share these. Each part picks the fields that it uses. */
export interface RunContext {
  session: Session;
  /** Its `root` is the checkout that the run was started in. */
  project: Project;
  paths: RunPaths;
  journal: Journal;
  state: RunState;
  halt: Halt;
  /** This is the user's environment. */
  env: NodeJS.ProcessEnv;
  /** This git serves worktrees and refs. A stop ends its commands. */
  git: Git;
  sandbox?: Confinement;
  /** Each process of the run has this mark in its environment. */
  mark: string;
  /** These values are never printed, recorded or committed. */
  secrets: string[];
  /** Each worktree gets a copy of these untracked files. */
  copies: string[];
  logs: LogBook;
  reports: ReportFolder;
  /** A scheduler is hosting this run. */
  scheduled: boolean;
}

export function markOf(project: Project, id: string): string {
  return `${id}-${digest(project.gitDir)}`;
}

/** Where no sandbox works, agents ask instead. */
export function permissionsOf({ state, sandbox }: Pick<RunContext, 'state' | 'sandbox'>): Settings['permissions'] {
  return sandbox ? 'sandbox' : state.settings.permissions === 'trust' ? 'trust' : 'ask';
}
