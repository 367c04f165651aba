import { join } from 'node:path';
import { dataDir } from '../data-dir';
import { reportsDir, runPaths, runsDir } from '../journal/paths';
import { takePorts } from '../locks/tickets';
import { Checks } from '../runner/checks';
import type { RunContext } from '../runner/context';
import { Halt } from '../runner/halt';
import type { Folders, Order } from '../runner/orders';
import { redact } from '../secrets';
import { Worktree } from '../worktrees/worktree';
import type { Line } from './line';
import type { Site } from './site';

/** A bench is a worktree at an order's commit, with the parts of a runner that work in one. */
export interface Bench {
  context: Omit<RunContext, 'session' | 'journal' | 'reports' | 'scheduled' | 'logs'> & {
    logs: Pick<RunContext['logs'], 'note' | 'whileRunning'>;
  };
  worktree: Worktree;
  checks: Checks;
  folders: Folders;
  /** The worktree is removed afterwards. */
  throwaway?: boolean;
}

/** `preferred` names the worktree to take if it is free. */
export async function atBench<T>(
  site: Site,
  order: Order,
  line: Line,
  { ticket, preferred }: { ticket: string; preferred?: string },
  use: (bench: Bench) => Promise<T>,
): Promise<T> {
  const { clone, env, secrets, sandbox, setup, machine } = site;
  const { project, pool, git } = clone;
  const state = site.newState();
  state.spec = { ...state.spec, root: project.root };
  const halt = new Halt();
  line.onStop(() => halt.stop());
  const context: Bench['context'] = {
    project,
    paths: runPaths(project, state.id),
    state,
    halt,
    env,
    git,
    sandbox,
    mark: `${site.mark}/${ticket}`,
    secrets,
    copies: setup.copies,
    logs: {
      note: (tag, detail) =>
        line.send({ type: 'note', tag, detail: `${redact(detail, secrets)} (on ${machine.name})` }),
      whileRunning: (_, running) => running,
    },
  };
  const worktree = new Worktree((await pool.take(order.head, preferred)).git, setup);
  // A command may name the person's checkout, which `Checks` then reads as the worktree.
  const checks = new Checks({ ...context, project: { ...project, root: order.run.spec.root } });
  const folders = { worktree: worktree.dir, runs: runsDir(project), reports: reportsDir(project, state) };
  const bench: Bench = { context, worktree, checks, folders };
  try {
    worktree.ports = await takePorts(join(dataDir(env), 'ports'));
    return await use(bench);
  } finally {
    worktree.ports?.giveBack();
    if (bench.throwaway) await pool.destroy(worktree.dir);
    else pool.give(worktree.dir, worktree.clean);
  }
}
