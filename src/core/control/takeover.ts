import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withoutApiKey } from '../agents/billing';
import { type Interactive, interactiveLaunch } from '../agents/claude/interactive';
import { findProgram } from '../agents/program';
import { runEnvironment } from '../agents/program-search';
import { checkoutGit, pathsBetween, treeOfWork } from '../git/checkout';
import type { Git } from '../git/git';
import type { Fact } from '../journal/events';
import { jobOfStep } from '../journal/jobs';
import { checkoutOf, runPaths } from '../journal/paths';
import { RunWatcher, readRun } from '../journal/runs';
import { type Call, isLive, type RunState } from '../journal/state';
import { tryLock, unlock } from '../locks/lock';
import { InputError, messageOf } from '../problem';
import { type Project, privateGitDir } from '../project';
import { takeoverNote } from '../prompts/by-hand';
import { takeoverLock } from '../runner/takeover';
import { definitionOf } from '../skills/agent-choice';
import { agentFilesIn, copyIn, lackedBy, takeOut } from '../worktrees/agent-files';
import { sessionFor } from './agents';
import { currentRun, grantsFor, type Place, placeOf } from './by-hand';
import type { Host } from './host';
import { openPlace } from './open';
import { actOn } from './resume';
import { addToJournal, stopRun } from './steer';
import { NoEdits, takeFrom } from './take-edits';
import { type Agent, callOf, findAgent, isWriting } from './takeover-target';

const POLL_MS = 100;
/** Claude Code saves what the person allows for good in this file, which is no part of the work. */
const LOCAL_SETTINGS = '.claude/settings.local.json';

/** The person works in this program, in `dir`. Without a `command` it is their shell. */
export interface Visit extends Partial<Interactive> {
  name: string;
  dir: string;
  env: NodeJS.ProcessEnv;
}

export interface TakeoverOptions {
  /** The person wants a shell in place of the conversation. */
  shell?: boolean;
  /** Gives the person the terminal, and returns once they have left. */
  enter(visit: Visit): Promise<void>;
}

export interface TakenOver {
  id: string;
  subject: string;
  path: string;
  changed: boolean;
  /** This run goes on. It is unset if there is nothing to do. */
  goesOn?: string;
}

interface Taking extends TakeoverOptions {
  project: Project;
  host: Host;
}

/**
 * An agent that is in the middle of writing gives the person its own worktree, and its step waits for them. Any other
 * has no worktree any more, so its conversation goes on in one that is opened for the person.
 */
export async function takeOver(
  project: Project,
  id: string,
  name: string,
  options: TakeoverOptions,
  host: Host,
): Promise<TakenOver> {
  const agent = findAgent(project, readRun(project, id), name);
  const taking = { ...options, project, host };
  const watcher = new RunWatcher(project, agent.run);
  for (let told = false; ; await sleep(POLL_MS)) {
    const run = watcher.current();
    const call = callOf(run, agent);
    if (isWriting(run, call) && privateGitDir(call.cwd ?? '')) {
      const taken = await inItsWorktree(taking, watcher, call);
      if (taken) return taken;
    } else if (!isBusy(run, agent)) return inOpenedWorktree(taking, run, call);
    else if (!told) {
      told = true;
      host.notify(`${call.subject || call.name} is being read, tested or merged. It is yours once that has ended.`);
    }
  }
}

function isBusy(run: RunState, { subject }: Agent): boolean {
  const running = [...run.tasks, ...run.members].some(({ id, status }) => id === subject && status === 'running');
  const held =
    run.leases.has(`work-${subject}`) && !run.tasks.some(({ id, status }) => id === subject && status === 'blocked');
  return (
    isLive(run) && (running || held || run.calls.some((call) => call.subject === subject && call.status === 'running'))
  );
}

/** Returns undefined if the agent finished before it could be stopped. */
async function inItsWorktree(
  taking: Taking,
  watcher: RunWatcher,
  { key, subject, name, cwd }: Call,
): Promise<TakenOver | undefined> {
  const { project, host } = taking;
  const { id, status } = watcher.current();
  const lock = takeoverLock(runPaths(project, id), key);
  if (!tryLock(lock))
    throw new InputError(`${name} has already been taken over, in another terminal. Leave that first.`);
  const git = checkoutGit(cwd ?? '', host.env);
  let paths: string[] = [];
  try {
    await addToJournal(project, id, { type: 'record', facts: [{ kind: 'agent.taken', key, subject, name }] });
    while (watcher.current().calls.some((call) => call.key === key && call.status === 'running')) await sleep(POLL_MS);
    // The agent of a runner that died may still be at work.
    if ([status, watcher.current().status].includes('interrupted')) await stopRun(project, id);
    const run = watcher.current();
    if (run.steps.has(key)) return undefined;
    const before = await treeOfWork(git, [LOCAL_SETTINGS]);
    await visit(taking, run, run.calls.findLast((call) => call.key === key) as Call, git);
    paths = await pathsBetween(git, before, await treeOfWork(git, [LOCAL_SETTINGS]));
  } finally {
    const run = watcher.current();
    const facts: Fact[] = [...grantsFor(run, subject, paths), { kind: 'agent.returned', key, subject, paths }];
    const job = paths.length > 0 && lacksReviewer(run, key) ? { kind: 'edits' as const, subject: '' } : undefined;
    await addToJournal(project, id, { type: 'record', facts, job });
    unlock(lock);
  }
  const goesOn = await actOn(project, watcher.current(), { type: 'record', facts: [] }, {}, host);
  return { id, subject, path: git.dir, changed: paths.length > 0, goesOn };
}

/** Outside a pipeline, nothing reviews the first version of the work. */
function lacksReviewer(run: RunState, key: string): boolean {
  return run.spec.skill.formation !== 'pipeline' && jobOfStep(run, key)?.job.kind === 'work';
}

async function inOpenedWorktree(taking: Taking, run: RunState, call: Call): Promise<TakenOver> {
  const { project, host } = taking;
  const { id } = run;
  const task = run.tasks.find((each) => each.id === call.subject);
  const placeNow = async (): Promise<Place> => {
    const now = await currentRun(project, id, host.env);
    // A merged task is worked on as part of the result, as a later fix is.
    const place = placeOf(project, now, task && task.status !== 'done' ? task.id : undefined);
    const isWriter = task ?? run.members.find((member) => member.id === call.subject && member.scope);
    return place.run.id === id && isWriter ? { ...place, subject: call.subject } : place;
  };
  const { path, setupError } = await openPlace(project, await placeNow(), host);
  if (setupError) host.notify(setupError);
  await visit(taking, run, call, checkoutGit(path, host.env));
  const goesOn = await takeFrom(project, await placeNow(), undefined, host).catch((error) => {
    if (error instanceof NoEdits) return undefined;
    throw error;
  });
  return { id, subject: call.subject, path, changed: goesOn !== undefined, goesOn };
}

/** The worktree has the person's own agent set-up for as long as they are there, as it has for an agent's call. */
async function visit({ project, host, shell, enter }: Taking, run: RunState, call: Call, git: Git): Promise<void> {
  const root = checkoutOf(project, run);
  const env = runEnvironment(host.env, run.settings);
  const launch = shell
    ? undefined
    : await conversationOf(run, call, git.dir, { cwd: root, env }).catch((error) => {
        if (!(error instanceof InputError)) throw error;
        host.notify(`${messageOf(error)} You get a shell in its worktree instead.`);
      });
  const own = launch && sessionFor(host).withoutApiKey ? withoutApiKey(env) : env;
  const wanted = [...(await agentFilesIn(checkoutGit(root, env), env)), LOCAL_SETTINGS];
  const copies = (await lackedBy(git, wanted)).filter((path) => !existsSync(join(git.dir, path)));
  copyIn(root, git.dir, copies);
  try {
    await enter({ ...launch, name: call.name, dir: git.dir, env: { ...own, ...launch?.env } });
  } finally {
    takeOut(git.dir, copies);
  }
}

/** Throws an `InputError` that says why, if the conversation cannot be opened. */
async function conversationOf(
  { settings }: RunState,
  { agent, name, conversation, resumable, model, cwd, worker }: Call,
  dir: string,
  where: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<Interactive> {
  const definition = definitionOf(settings, agent);
  if (definition.protocol !== 'claude')
    throw new InputError(`${name} is ${agent}, and Muster can open only Claude Code's conversations.`);
  if (worker) throw new InputError(`The conversation of ${name} is on the worker ${worker}.`);
  if (resumable === false) throw new InputError(`${name} ended before it had a conversation.`);
  const program = await findProgram(definition, where);
  if (!/^\d/.test(program.version))
    throw new InputError(`${name} is not Claude Code, so it has no conversation to open.`);
  return interactiveLaunch(program, conversation, takeoverNote(dir, cwd), model);
}
