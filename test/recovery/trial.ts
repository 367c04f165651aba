import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { resumeRun } from '../../src/core/control/resume';
import { startRun } from '../../src/core/control/start';
import { textOf } from '../../src/core/files';
import { makeProject, type TestProject, until } from '../support/project';
import type { AgentCall, AgentHandler } from '../support/scripted-agent';
import { type Scenario, type Stage, writeUnguarded } from './scenarios';

const SABOTEUR = fileURLToPath(new URL('saboteur.cjs', import.meta.url));

export interface Sabotage {
  /** A point's name, or its number among all that this runner passes. */
  at: string | number;
  /**
   * The first three kill the runner. `power-cut` is `after`, and also drops what was not synced of the journal.
   * `blip` fails one write for lack of space, and `full` all from there on.
   */
  how: 'before' | 'during' | 'after' | 'power-cut' | 'blip' | 'full';
}

/** The numbers of the points at which the runner waits for the test. */
export interface Holds {
  holds: { anywhere: number[]; inLanding: number[] };
  /** The runner starts in a landing. */
  landing: boolean;
}

/** The runner waits just before this point. */
export interface Hold {
  point: string;
  landing: boolean;
}

export interface TrialOptions {
  config?: object;
  /** Stands between Muster and each of the scenario's agents. */
  meddle?(call: AgentCall, play: AgentHandler): ReturnType<AgentHandler>;
}

export type Trial = Awaited<ReturnType<typeof openTrial>>;

/** All that is the user's own in their checkout. */
export function belongings({ git, read }: TestProject) {
  const outsideBacklog = ['--', '.', ':!.collaboration'];
  return {
    branch: git('symbolic-ref', 'HEAD'),
    status: git('status', '--porcelain', '--untracked-files=all', ...outsideBacklog),
    staged: git('diff', '--cached'),
    stash: git('stash', 'list', '--format=%H'),
    files: ['notes.txt', 'untracked.txt'].map(read),
  };
}

/** A scenario in a repository whose user has a stash, and staged, unstaged and untracked work. */
async function openTrial(scenario: Scenario, { config, meddle = (call, play) => play(call) }: TrialOptions) {
  const made = new Set<string>();
  const stage: Stage = {
    state: (call) => p.state(call.run),
    edit: async (call, path, text, options) => {
      if (made.has(path + text)) return;
      if (options?.unguarded) writeUnguarded(call, path, text);
      else if (!(await call.write(path, text))) throw new Error(`Writing ${path} was refused.`);
      made.add(path + text);
    },
  };
  const roles = scenario.roles(stage);
  const p = await makeProject({
    shared: true,
    files: { 'notes.txt': 'committed\n', ...scenario.files },
    config: { check: 'test -f README.md', ...config },
    agent: (call) => meddle(call, roles[call.role]),
  });
  p.write({ 'notes.txt': 'stashed\n' });
  p.git('stash');
  p.write({ 'notes.txt': 'staged\n' });
  p.git('add', 'notes.txt');
  p.write({ 'notes.txt': 'unstaged\n', 'untracked.txt': 'untracked\n' });

  const trace = join(p.dir, 'trace');
  let id: string | undefined;
  /** Gives the environment for the next runner. */
  const arm = (orders?: Partial<Sabotage & Holds>) => {
    writeFileSync(trace, '');
    return { ...p.env, NODE_OPTIONS: `--require "${SABOTEUR}"`, SABOTAGE: JSON.stringify({ trace, ...orders }) };
  };
  const traced = () => {
    const points = (textOf(trace) ?? '').split('\n').filter(Boolean);
    return { points, struck: points.find((point) => point.startsWith('!'))?.slice(1) };
  };
  /** Starts the run, or resumes it, and waits until its runner is gone. */
  const go = async (orders?: Partial<Sabotage & Holds>) => {
    const host = { ...p.host, env: arm(orders) };
    const { plan, ...request } = scenario.request;
    id = await (id
      ? resumeRun(p.project, id, {}, host)
      : startRun(p.project, { dirty: 'ignore', ...request, plan: plan && join(p.root, plan) }, host));
    // Asking for the runner costs far less than folding the journal.
    await until(() => !p.runner(id), 'the runner to end', 120_000);
    return { state: await p.ended(id), ...traced() };
  };
  /** Waits for `going`, and lets the runner go on from each hold once `atHold` has returned. */
  const attend = async <T>(going: Promise<T>, atHold: (hold: Hold) => unknown, everyMs = 20) => {
    const held = `${trace}.held`;
    let over = false;
    const end = () => {
      over = true;
    };
    for (going.then(end, end); !over; await sleep(everyMs)) {
      if (!existsSync(held)) continue;
      await atHold(JSON.parse(readFileSync(held, 'utf8')));
      rmSync(held);
    }
    return going;
  };
  return {
    ...p,
    scenario,
    go,
    arm,
    traced,
    attend,
    base: p.git('rev-parse', 'HEAD'),
    before: belongings(p),
  };
}

export async function withTrial<T>(scenario: Scenario, options: TrialOptions, use: (trial: Trial) => Promise<T>) {
  const trial = await openTrial(scenario, options);
  try {
    return await use(trial);
  } finally {
    await trial.close();
  }
}
