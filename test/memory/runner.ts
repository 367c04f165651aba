import { applyEvent, initialState } from '../../src/core/journal/fold';
import { checkShape } from '../../src/core/journal/shapes';
import { Halt } from '../../src/core/runner/halt';
import { doJobs, endingOf } from '../../src/core/runner/jobs';
import { Questions } from '../../src/core/runner/questions';
import { ScopeDecisions } from '../../src/core/runner/scope-requests';
import { Steps } from '../../src/core/runner/steps';
import { worldFor } from '../../src/core/runner/world';
import { type Agents, agentsOn } from './agents';
import { proofsOn } from './proofs';
import { changedPaths } from './repository';
import { branchOn, commitsOn, type Disk, targetOn, worktreesOn } from './services';

export const PROJECT = { root: '/memory/checkout', gitDir: '/memory/checkout/.git' };

/** Opens a journal whose `lines` are in memory. `takes` may refuse a line, to stand for a kill. */
export function openJournal(lines: string[], takes = (_) => true) {
  const [first, ...rest] = lines.map((line) => JSON.parse(line));
  const state = initialState(first);
  for (const event of rest) applyEvent(state, event);
  const listeners = [];
  return {
    state,
    onEvent: (listener) => listeners.push(listener),
    append(body) {
      if (!takes(body)) return;
      const line = JSON.stringify({ ...body, at: Date.now() });
      const event = JSON.parse(line);
      checkShape(event);
      lines.push(line);
      applyEvent(state, event);
      for (const listener of listeners) listener(event);
    },
  };
}

export interface RunnerOptions {
  yes?: boolean;
  /** The one job to do, where that is a landing or a revert. */
  job?: number;
  /** Answers each question. Without one, no person is there. */
  person?: (question) => string | { choice: string; text?: string } | Promise<string>;
  /** The runner dies when the journal has this many lines and it is about to add another. */
  killAt?: number;
  /** Stands for the backlog of a scheduler. */
  scheduling?: object;
  /** Stands for the run's pull request. It gets the run's branch. */
  pullRequest?: (branch) => object;
}

/** Starts the real steps, jobs, questions and scope decisions on a world in memory. */
export function startRunner(lines: string[], disk: Disk, agents: Agents, options: RunnerOptions) {
  const { yes = false, job, person, killAt, scheduling } = options;
  const { repo } = disk;
  const halt = new Halt();
  const journal = openJournal(lines, ({ type }) => {
    if (lines.length !== killAt) return true;
    halt.stop();
    // A workflow records facts outside any step, where an error would have no one to catch it.
    if (type === 'facts.recorded') return false;
    throw new Error('The runner was killed.');
  });
  const { state } = journal;
  const reports = { fileOf: (name) => name, read: (name) => disk.reports.get(name) };
  const session = { project: PROJECT, yes, job, attended: person !== undefined };
  const context = { session, project: PROJECT, state, journal, halt, reports, secrets: [], logs: { note() {} } };

  const questions = Object.assign(new Questions(context), { save: async () => {} });
  const filesIn = (dir) => disk.worktrees.get(dir)?.files ?? repo.files(state.spec.target);
  const scopeRequests = new ScopeDecisions(context, questions, {
    read: (dir, path) => filesIn(dir)[path] ?? '',
    readAt: async (commit, path) => repo.files(commit)[path],
    changesIn: async (dir) =>
      changedPaths(repo.files(disk.worktrees.get(dir).head), filesIn(dir)).map((path) => ({ path })),
  });
  const packages = {
    prepare() {},
    take: async (_, name, base, head) => disk.reports.set(name, repo.diff(base, head)).get(name),
  };
  const worktrees = worktreesOn(disk, context);
  const { branch, catchUp } = branchOn(disk, context);
  const [commits, target] = [commitsOn(disk, context), targetOn(disk, context)];
  const proofs = proofsOn(disk, context);
  const pullRequest = options.pullRequest?.(branch);
  const services = { pullRequest, proofs, worktrees, commits, branch, target, packages, scopeRequests, scheduling };

  /** An error that the test's own handler threw. A runner would take it for a fault and fail the run. */
  let thrown: unknown;
  const remember = (error) => {
    if (!halt.ending) thrown ??= error;
    throw error;
  };
  const agent = agentsOn(disk, agents, context);
  const steps = new Steps(context, {
    worldAt: (key) => worldFor(context, services, questions, key),
    agent: (key, call) => agent(key, call).catch(remember),
    lease: worktrees.lease,
    release: worktrees.release,
    withdrawQuestion: (key) => questions.withdraw(key),
    writeReports(facts) {
      for (const { kind, name, text } of facts) if (kind === 'report.written') disk.reports.set(name, text);
    },
  });
  journal.onEvent(async ({ type, question }) => {
    if (type !== 'question.asked' || !person) return;
    const said = await person(question);
    // A runner that is to die at this line does so before the answer arrives.
    if (lines.length === killAt) halt.stop();
    else journal.append({ type: 'question.closed', id: question.id, answer: said.choice ? said : { choice: said } });
  });

  const run = async () => {
    try {
      catchUp();
      await doJobs(context, steps, () => {});
      journal.append({ type: 'run.ended', ...endingOf(context) });
    } catch (error) {
      if (lines.length !== killAt) throw error;
    }
    if (thrown) throw thrown;
  };
  return { journal, halt, ended: run() };
}
