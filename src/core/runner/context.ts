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

/** What a runner is told by whoever starts it. It holds for this runner only, and is not journalled. */
export interface Session {
  project: Project;
  id: string;
  /** Whether a terminal or an editor was there, so that a question may get an answer. */
  attended: boolean;
  /** Approve plans, and let a resolver settle a conflict with the target. */
  yes: boolean;
  /** The agents that have been found already, by name. */
  programs: Record<string, AgentProgram>;
  /** The person chose their subscription over a key in the environment. */
  withoutApiKey: boolean;
  /** The run was left to itself, and a person may come back to answer. */
  detached?: boolean;
  /** Unset unless `permissions` is `sandbox`. */
  sandbox?: SandboxSupport;
  /** The one job to do, where it is a landing or a revert. Otherwise the runner does all that is unfinished. */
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
  /** The user's environment. */
  env: NodeJS.ProcessEnv;
  /** For worktrees and refs. Its commands end with the run. */
  git: Git;
  /** Unset where nothing is confined. */
  sandbox?: Confinement;
  /** The mark of the run's processes. */
  mark: string;
  /** Values that are never printed, recorded or committed. */
  secrets: string[];
  /** The untracked files that each worktree gets. */
  copies: string[];
  logs: LogBook;
  reports: ReportFolder;
  /** Whether a scheduler is running it. */
  scheduled: boolean;
}

export function markOf(project: Project, id: string): string {
  return `${id}-${digest(project.gitDir)}`;
}

/** Where no sandbox works, agents ask instead. */
export function permissionsOf({ state, sandbox }: Pick<RunContext, 'state' | 'sandbox'>): Settings['permissions'] {
  return sandbox ? 'sandbox' : state.settings.permissions === 'trust' ? 'trust' : 'ask';
}
