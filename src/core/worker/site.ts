import { existsSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import type { AgentProgram } from '../agents/driver';
import { findProgram } from '../agents/program';
import { runEnvironment } from '../agents/program-search';
import { smallText } from '../files';
import { findSecrets } from '../find-secrets';
import { filesToCopy } from '../git/checkout';
import { initialState } from '../journal/fold';
import type { RunState } from '../journal/state';
import { endProcesses } from '../processes/tree';
import { Confinement } from '../runner/confinement';
import type { Order } from '../runner/orders';
import { dependencyFilesOf } from '../runner/supply';
import { clearSandboxTemp } from '../sandbox/temp';
import { isDotenv } from '../secrets';
import type { Settings } from '../settings/settings';
import { definitionOf } from '../skills/agent-choice';
import type { WorktreeSetup } from '../worktrees/worktree';
import type { Clone } from './clone';

/** This is what a worker knows of its own machine. */
export interface Machine {
  name: string;
  env: NodeJS.ProcessEnv;
  /** This is the folder of the sandbox's launcher, if a sandbox works here. */
  tools?: string;
  withoutApiKey: boolean;
}

/** Holds what the orders of one run share on a worker: its environment, keys, sandbox and agents there. */
export class Site {
  readonly env: NodeJS.ProcessEnv;
  readonly secrets: string[];
  readonly sandbox?: Confinement;
  readonly setup: WorktreeSetup;
  readonly ready: Promise<void>;
  private readonly settings: Settings;
  private readonly programs = new Map<string, AgentProgram>();

  constructor(
    readonly machine: Machine,
    readonly clone: Clone,
    private readonly order: Order,
    readonly mark: string,
  ) {
    const { project } = clone;
    this.settings = onThisMachine(order.run.settings, machine.env);
    this.env = runEnvironment(machine.env, this.settings);
    this.secrets = findSecrets(machine.env);
    const { env, secrets } = this;
    if (machine.tools && this.settings.permissions === 'sandbox') {
      this.sandbox = new Confinement(machine.tools, { project, state: this.newState(), env, secrets, mark });
    }
    this.setup = {
      checkout: project.root,
      copies: [],
      dependencyFiles: [],
      hasHooks: false,
      command: this.settings.worktrees.setup,
      branchOf: () => undefined,
    };
    this.ready = this.prepare();
  }

  /** Returns the run as it was before any event, which is all that a worker needs of it. */
  newState(): RunState {
    return initialState({ ...this.order.run, settings: this.settings, type: 'run.created', version: 1, at: 0 });
  }

  async programOf(agent: string): Promise<AgentProgram> {
    let program = this.programs.get(agent);
    if (!program || !existsSync(program.command)) {
      program = await findProgram(definitionOf(this.settings, agent), { cwd: this.clone.project.root, env: this.env });
      this.programs.set(agent, program);
    }
    return program;
  }

  async close(): Promise<void> {
    await endProcesses({ mark: this.mark });
    clearSandboxTemp(this.mark);
  }

  private async prepare(): Promise<void> {
    const { clone, order, setup, settings } = this;
    await clone.checkOut(order.run.spec.base, order.head);
    setup.dependencyFiles = await dependencyFilesOf(clone.git, setup.command);
    setup.copies = await filesToCopy(clone.git, settings.worktrees.copy);
    const dotenvs = [...new Set(['.env', ...setup.copies.filter(isDotenv)])];
    const texts = dotenvs.map((path) => smallText(join(setup.checkout, path)));
    this.secrets.push(...findSecrets({}, texts));
  }
}

/** An agent that the runner knows by a full path is looked for on PATH, unless this machine has that path too. */
function onThisMachine(settings: Settings, env: NodeJS.ProcessEnv): Settings {
  const here = (command: string): string => (isAbsolute(command) && !existsSync(command) ? basename(command) : command);
  const agents = Object.entries(settings.agents).map(([name, each]) => [
    name,
    { ...each, command: here(each.command) },
  ]);
  const command = env.MUSTER_AGENT_COMMAND || here(settings.agent.command);
  return { ...settings, agent: { ...settings.agent, command }, agents: Object.fromEntries(agents) };
}
