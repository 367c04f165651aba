import { fileURLToPath } from 'node:url';
import { dump } from 'js-yaml';
import { exitCodeOf } from '../../src/cli/exit-codes';
import { jobToAdd } from '../../src/core/control/resume';
import { JOURNAL_VERSION } from '../../src/core/journal/events';
import { asInterrupted } from '../../src/core/journal/fold';
import { branchOf } from '../../src/core/journal/paths';
import { isLive } from '../../src/core/journal/state';
import { readPlan } from '../../src/core/plans/reader';
import { describeProblem, errorsIn } from '../../src/core/problem';
import { ledgerOf } from '../../src/core/reports/ledger';
import { statusJson } from '../../src/core/reports/status-json';
import { summaryOf } from '../../src/core/reports/summary';
import { readSettings } from '../../src/core/settings/reader';
import { resolveSettings } from '../../src/core/settings/resolve';
import { listSkills } from '../../src/core/skills/catalog';
import { readSkill } from '../../src/core/skills/reader';
import { GOOD_ROLES, planOf } from '../support/roles';
import type { Agents, MemoryHandler } from './agents';
import { changedPaths, type Files, Repository } from './repository';
import { openJournal, PROJECT, type RunnerOptions, startRunner } from './runner';
import type { Disk } from './services';

const ID = '20300101-000000-0001';
const BUILT_IN = listSkills(PROJECT.root, fileURLToPath(new URL('../../skills', import.meta.url)));

export interface MemoryOptions extends Partial<Pick<Disk, 'commands' | 'hook'>> {
  /** These are committed on main, with a README. */
  files?: Files;
  /** This is what `.formation/config.yaml` would hold. */
  config?: object;
  /** This is one handler, or one for each role. */
  agent?: MemoryHandler | Record<string, MemoryHandler>;
}

export interface Request extends RunnerOptions {
  /** This is a built-in skill's name, or the keys of a skill's file together with its `formation`. */
  skill?: string | object;
  task?: string;
  /** The task is from the backlog, where it has this id. */
  backlogId?: string;
  /** This is the text of a plan. */
  plan?: string;
  land?: boolean;
  mode?: string;
  constraints?: string;
  model?: string;
  limits?: object;
  /** These go over the run's spec. */
  spec?: object;
}

function valid(read) {
  const errors = errorsIn(read.problems).map(describeProblem);
  if (errors.length > 0) throw new Error(errors.join('\n'));
  return read;
}

function skillOf(given: string | object) {
  if (typeof given === 'string') return BUILT_IN.find(({ name }) => name === given).skill;
  const { formation, ...keys } = given;
  return valid(readSkill(dump(keys), `/memory/${formation}/own.yaml`, formation)).skill;
}

/**
 * A project with one run, whose workflows are real and whose git, commands and agents are in memory. It is for testing
 * the workflows' rules. What git, a process or a real agent does is tested with `makeProject`.
 */
export function memoryProject({ files, config = {}, agent, commands = {}, hook }: MemoryOptions = {}) {
  const repo = new Repository();
  repo.point('main', repo.commit([], { 'README.md': 'A project.\n', ...files }, 'Start'));
  const disk: Disk = { repo, worktrees: new Map(), reports: new Map(), ran: [], commands, hook };
  const handler: MemoryHandler = (call) => {
    const own = typeof agent === 'function' ? agent : agent?.[call.role];
    if (!own) throw new Error(`The test has no ${call.role}.`);
    return own(call);
  };
  const agents: Agents = { handler, calls: [], streams: new Map() };
  const lines: string[] = [];
  const branch = branchOf({ id: ID });
  let runner: ReturnType<typeof startRunner> | undefined;

  const journal = () => runner?.journal ?? openJournal(lines);
  const state = () => {
    const now = journal().state;
    return isLive(now) && !runner ? asInterrupted(now) : now;
  };
  const go = async (options: RunnerOptions) => {
    runner = startRunner(lines, disk, agents, options);
    await runner.ended.finally(() => {
      runner = undefined;
    });
    return { code: exitCodeOf(state()), json: JSON.parse(JSON.stringify(statusJson(PROJECT, state()))) };
  };
  /** Does a job on the side, and returns its outcome. */
  const aside = async (job, options: RunnerOptions) => {
    journal().append({ type: 'run.started' });
    journal().append({ type: 'job.added', job });
    await go({ ...options, job: state().jobs.length - 1 });
    return state().jobs.at(-1).outcome;
  };

  /** `settings` replace those that the run froze, as `--reload-settings` does. */
  const resume = ({ only, replan, limits, settings, ...options }: RunnerOptions & Record<string, unknown> = {}) => {
    const { state: before, append } = journal();
    const job = jobToAdd(before, { only, replan });
    const now = { ...before.settings, ...settings };
    append({ type: 'run.started', settings: { ...now, limits: { ...now.limits, ...limits } } });
    if (job) append({ type: 'job.added', job });
    return go(options);
  };

  return {
    repo,
    branch,
    state,
    resume,
    aside,
    lines,
    calls: agents.calls,
    ran: disk.ran,
    /** A test may edit `plan.md` here, as a person would before approving it. */
    reports: disk.reports,
    /** Starts the run and waits for its end. Returns the exit code and the JSON of `muster run --json`. */
    run({ skill: name = 'do', task = 'Make it so', plan: text, limits, land = false, ...rest }: Request = {}) {
      const { yes, mode, constraints, model } = rest;
      const skill = skillOf(name);
      const file = valid(readSettings(dump({ permissions: 'trust', ...config }), 'config.yaml')).value;
      const settings = resolveSettings({ file, skill, limits, env: {} });
      const plan = text && { file: 'plan.md', text, plan: valid(readPlan(text, 'plan.md')).plan };
      const spec = {
        taskSkill: skill.formation === 'legacy' ? skillOf(skill.config.skill ?? 'do') : undefined,
        ...{ skill, plan, yes, land, constraints, model, mode: mode ?? Object.keys(skill.modes ?? {})[0] },
        ...{ root: PROJECT.root, target: 'main', base: repo.tip('main'), estimatedCost: false },
        assignment: { title: task, text: task, backlogId: rest.backlogId },
        ...rest.spec,
      };
      lines.push(
        JSON.stringify({ type: 'run.created', at: Date.now(), version: JOURNAL_VERSION, id: ID, spec, settings }),
      );
      return go({ ...rest, yes: false });
    },
    land: ({ form = 'merge', ...options } = {}) => aside({ kind: 'land', form }, options),
    revert: (task: string) => aside({ kind: 'revert', task }, {}),
    stop: () => runner.halt.stop(),
    /** Answers a question. A run that is paused takes the answer up when it is resumed. */
    answer: (id: string, choice: string, text?: string) =>
      journal().append({ type: 'question.closed', id, answer: { choice, text } }),
    /** Records what a person did, such as a grant or a comment, with the job that it calls for. */
    record(facts: object[], job?: object) {
      if (job) journal().append({ type: 'job.added', job });
      journal().append({ type: 'facts.recorded', facts });
    },
    /** Makes a person's commit on a branch. */
    commit: (written: Files, on = 'main') =>
      repo.point(on, repo.commit([repo.tip(on)], { ...repo.files(on), ...written }, 'A commit of the user')),
    /** Lists the calls so far as `role` or `role subject`. */
    cast: () => agents.calls.map(({ role, subject }) => `${role} ${subject}`.trim()),
    report(name: string) {
      if (name === 'summary.md') return summaryOf(state());
      return name === 'progress.md' ? ledgerOf(state(), '/memory/reports') : disk.reports.get(name);
    },
    /** Returns a file on the run's branch, less its last line end. */
    shown: (path: string) => repo.files(branch)[path]?.trimEnd(),
    /** Lists the paths in which the run's branch differs from its base. */
    changed: () => changedPaths(repo.files(state().spec.base), repo.files(branch)),
    worktrees: () => [...disk.worktrees.keys()],
  };
}

export type MemoryProject = ReturnType<typeof memoryProject>;

/** A pipeline for these tasks, whose agents do their part unless `roles` says otherwise. See `planOf` for the tasks. */
export function memoryPipeline(
  tasks: Parameters<typeof planOf>[0],
  roles: Record<string, MemoryHandler> = {},
  options: MemoryOptions = {},
) {
  const plan = planOf(tasks);
  const project = memoryProject({ ...options, agent: { ...GOOD_ROLES, planner: () => ({ plan }), ...roles } });
  return {
    ...project,
    /** Runs the tasks as a plan of the person's own, approved beforehand. */
    runPlan: (request?: Request) => project.run({ skill: 'ship', plan, yes: true, ...request }),
    /** Has the planner come up with the tasks. */
    runGoal: (request?: Request) => project.run({ skill: 'ship', ...request }),
  };
}
