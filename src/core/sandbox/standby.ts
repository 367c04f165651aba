import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { type Child, startChild } from '../processes/child';
import { insideVariables } from './inside';
import { type Policy, refusedHostLine, SCRIPTS, type StandbyReply, type StandbyRequest } from './policy';
import { launcherVariables } from './tools';

/** Each is a Node process, so no more than this many are started ahead of need. */
const MOST_AHEAD = 6;

/** This is a command line with the variables that it needs. */
export interface ConfinedLine {
  command: string;
  env: NodeJS.ProcessEnv;
}

interface Place {
  tools: string;
  env: NodeJS.ProcessEnv;
  mark: string;
}

/**
 * Confines a run's own commands. Starting a launcher takes far longer than confining a command, so each is used again.
 * One serves one command at a time, since it holds one list of hosts and must know whose connection it refuses.
 */
export class StandbyLaunchers {
  private readonly all = new Set<Standby>();

  constructor(private readonly place: Place) {}

  /** Starts launchers until there are `wanted`. */
  prepare(policy: Policy, wanted: number): void {
    while (this.all.size < Math.min(wanted, MOST_AHEAD)) this.start(policy);
  }

  /** Gives `run` a line that runs `command` confined in the policy's worktree. `print` gets what was refused. */
  async confine<T>(
    policy: Policy,
    command: string,
    print: (text: string) => void,
    run: (confined: ConfinedLine) => Promise<T>,
  ): Promise<T> {
    const { tools, env } = this.place;
    const launcher = [...this.all].find(({ onRefused }) => !onRefused) ?? this.start(policy);
    const refused = new Set<string>();
    launcher.onRefused = (host) => {
      if (!refused.has(host)) print(`${refusedHostLine(host)}\n`);
      refused.add(host);
    };
    const temp = mkdtempSync(join(policy.temp, 't'));
    try {
      const line = await launcher.ask({
        policy,
        argv: ['/bin/bash', '-c', command],
        cwd: policy.worktree ?? temp,
        temp,
      });
      const variables = { ...launcherVariables(policy, env), ...insideVariables(policy, tools, env, temp) };
      const result = await run({ command: line, env: variables });
      await launcher.ask('ended');
      return result;
    } finally {
      launcher.onRefused = undefined;
      // A tool may have left a folder read-only. The end of the run tries again.
      await rm(temp, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
    }
  }

  private start(policy: Policy): Standby {
    const { tools, env, mark } = this.place;
    const launch = { command: join(tools, SCRIPTS.confine), args: ['standby'], cwd: tools, mark: `${mark}/launcher` };
    const child = startChild({ ...launch, env: { ...env, ...launcherVariables(policy, env) } }, 'pipe');
    const launcher = new Standby(child);
    this.all.add(launcher);
    child.exited.then(() => this.all.delete(launcher));
    return launcher;
  }
}

class Standby {
  /** This is set for as long as the launcher serves a command. */
  onRefused?: (host: string) => void;
  private onLine?: (line: string) => void;
  private readonly failure: Promise<Error>;

  constructor(private readonly child: Child) {
    const { stdin, stdout, stderr } = child.process;
    let said = '';
    stdin?.on('error', () => {});
    stderr?.on('data', (chunk) => {
      said = (said + chunk).slice(-1000);
    });
    if (stdout) {
      createInterface({ input: stdout }).on('line', (text) => {
        const reply: StandbyReply = JSON.parse(text);
        if ('refused' in reply) this.onRefused?.(reply.refused);
        else this.onLine?.(reply.line);
      });
    }
    this.failure = child.exited.then(
      ({ error }) => new Error(`The sandbox’s launcher ended early. Resume to try again. ${error ?? said}`.trim()),
    );
  }

  ask(request: StandbyRequest): Promise<string> {
    return new Promise((resolve, reject) => {
      this.onLine = resolve;
      this.failure.then(reject);
      this.child.process.stdin?.write(`${JSON.stringify(request)}\n`);
    });
  }
}
