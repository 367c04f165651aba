import { join } from 'node:path';
import { smallText } from '../files';
import { checkoutGit, filesToCopy, hooksPathOf } from '../git/checkout';
import { Git } from '../git/git';
import type { Ending } from '../journal/events';
import { owesLanding, settledEnding, unfinishedJob } from '../journal/jobs';
import { Journal } from '../journal/journal';
import { checkoutOf, runPaths } from '../journal/paths';
import { factsOf, type RunState } from '../journal/state';
import { unlock } from '../locks/lock';
import { messageOf } from '../problem';
import { userEnvironment } from '../processes/environment';
import { endProcesses, MARK_VARIABLE } from '../processes/tree';
import { ReportFolder } from '../reports/folder';
import { LogBook } from '../reports/log-book';
import { clearSandboxTemp } from '../sandbox/temp';
import { findSecrets, isDotenv, redact } from '../secrets';
import { doJob } from '../workflows/jobs';
import { AgentCalls } from './agent-calls';
import { followRun } from './backlog-status';
import { Branch } from './branch';
import { Confinement } from './confinement';
import { markOf, type RunContext, type Session } from './context';
import { Halt } from './halt';
import { type Command, drain, watchInbox } from './inbox';
import { endLeftovers } from './leftovers';
import { Questions } from './questions';
import { ReviewPackages } from './review-packages';
import { Scheduling } from './scheduling';
import { ScopeRequests } from './scope-requests';
import { Steps } from './steps';
import { Target } from './target';
import { Workbench } from './workbench';
import type { Services } from './world';

/** Does a run's jobs until they are done or it halts. This process must hold the run's lock, which is given up here. */
export async function hostRun(session: Session, stop: AbortSignal, scheduler?: RunContext): Promise<RunState> {
  const context = openContext(session, scheduler);
  const { journal, state, halt, paths, logs, reports, secrets } = context;
  const questions = new Questions(context);
  const scopeRequests = new ScopeRequests(context, questions);
  const bench = new Workbench(context, scopeRequests);
  const calls = new AgentCalls(context, bench, questions);
  const services: Services = {
    bench,
    questions,
    scopeRequests,
    branch: new Branch(context, bench),
    packages: new ReviewPackages(context),
    target: new Target(context, bench),
    scheduling: new Scheduling(context, (child) => hostRun(child, halt.stopSignal, context)),
  };
  const failOn = (error: unknown): unknown => halt.fail(redact(messageOf(error), secrets));
  const readInbox = (): void => {
    try {
      drain(paths.inbox, journal, (command) => obey(context, calls, command));
    } catch (error) {
      failOn(error);
    }
  };
  const onStop = (): void => halt.stop();
  stop.addEventListener('abort', onStop);
  if (stop.aborted) halt.stop();
  const closeInbox = watchInbox(paths.inbox, readInbox);

  try {
    await prepare(context, services).catch(failOn);
    await doJobs(context, new Steps(context, services, calls), readInbox).catch(failOn);
    closeInbox();
    await endProcesses({ mark: context.mark });
    clearSandboxTemp(context.mark);
    await bench.clear().catch((error) => logs.note('Clean-up', messageOf(error)));
    const workIsLeft = unfinishedJob(state) !== undefined || owesLanding(state);
    const ending: Ending = (workIsLeft && halt.ending) || settledEnding(state);
    await followRun(context, ending);
    reports.close(ending);
    logs.close(ending);
    journal.append({ type: 'run.ended', ...ending });
    return state;
  } finally {
    closeInbox();
    stop.removeEventListener('abort', onStop);
    journal.close();
    unlock(paths.owner);
  }
}

function openContext(session: Session, scheduler?: RunContext): RunContext {
  const paths = runPaths(session.project, session.id);
  const journal = new Journal(paths.journal);
  const { state } = journal;
  const project = { ...session.project, root: checkoutOf(session.project, state) };
  const env = userEnvironment();
  const halt = new Halt();
  const mark = markOf(project, state.id);
  const secrets = Object.values(state.settings.agents).flatMap((agent) => findSecrets(agent.env));
  secrets.push(...findSecrets(env));
  const logs = new LogBook(project, state, secrets, scheduler?.logs);
  const reports = new ReportFolder(project, state);
  journal.onEvent((event) => {
    logs.event(event);
    reports.event(event);
    if (event.type === 'run.held') scheduler?.journal.append({ type: 'run.held', hold: event.hold });
  });
  const tools = session.sandbox && 'tools' in session.sandbox ? session.sandbox.tools : undefined;
  const sandbox = tools === undefined ? undefined : new Confinement(tools, { project, state, env, secrets, mark });
  const hookMs = Math.ceil(state.settings.limits.checkMinutes * 60_000);
  const limits = { signal: halt.stopSignal, hookMs, hooks: sandbox?.hooks };
  const git = new Git(project.root, { ...env, [MARK_VARIABLE]: `${mark}/git` }, limits);
  return {
    session,
    project,
    paths,
    journal,
    state,
    halt,
    env,
    git,
    sandbox,
    mark,
    secrets,
    copies: [],
    logs,
    reports,
    scheduled: !!scheduler,
  };
}

async function prepare(context: RunContext, { branch, bench }: Services): Promise<void> {
  const { project, state, env, secrets, copies, session, sandbox, journal } = context;
  if (sandbox) sandbox.hooksPath = await hooksPathOf(checkoutGit(project.root, env));
  if (session.sandbox && 'missing' in session.sandbox && factsOf(state, 'sandbox.missing').length === 0) {
    journal.append({ type: 'facts.recorded', facts: [{ kind: 'sandbox.missing', text: session.sandbox.missing }] });
  }
  if (state.ending) {
    await endLeftovers(project, state);
    await branch.catchUp();
  }
  const listed = await filesToCopy(checkoutGit(project.root, env), state.settings.worktrees.copy);
  copies.push(...listed);
  const dotenvs = new Set(['.env', ...copies.filter(isDotenv)]);
  secrets.push(
    ...findSecrets(
      {},
      [...dotenvs].map((path) => smallText(join(project.root, path))),
    ),
  );
  if (state.ending) await bench.refuseUnclaimed();
  if (session.job === undefined) await followRun(context);
}

async function doJobs(
  { state, journal, halt, session }: RunContext,
  steps: Steps,
  readInbox: () => void,
): Promise<void> {
  while (!halt.ending) {
    if (owesLanding(state)) journal.append({ type: 'job.added', job: { kind: 'land', form: 'merge' } });
    // A runner that was started to land or revert leaves earlier work that is paused or stopped alone.
    const asked = session.job !== undefined && !state.jobs[session.job]?.outcome;
    const number = asked ? session.job : unfinishedJob(state);
    if (number === undefined || number < (session.job ?? 0)) return;
    const { job } = state.jobs[number] as RunState['jobs'][0];
    const outcome = await steps.drive(String(number), (run) => doJob(run, job));
    if (!outcome) return;
    journal.append({ type: 'job.ended', job: number, outcome });
    readInbox();
  }
}

function obey({ halt, logs }: RunContext, calls: AgentCalls, command: Command): void {
  if (command.type === 'stop') {
    halt.stop();
    return;
  }
  for (const [agent, call] of calls.find(command.subject)) {
    if (command.type === 'stop-agent') agent.stop();
    else logs.told(call, command.text, agent.tell(command.text));
  }
}
