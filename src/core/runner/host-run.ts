import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { runEnvironment } from '../agents/program-search';
import { smallText } from '../files';
import { findSecrets } from '../find-secrets';
import { checkoutGit, filesToCopy, hooksPathOf } from '../git/checkout';
import { Git } from '../git/git';
import { Journal } from '../journal/journal';
import { checkoutOf, runPaths } from '../journal/paths';
import { factsOf, type RunState } from '../journal/state';
import { unlock } from '../locks/lock';
import { messageOf } from '../problem';
import { QUEUE_VARIABLE } from '../processes/environment';
import { endProcesses, MARK_VARIABLE } from '../processes/tree';
import { ReportFolder } from '../reports/folder';
import { LogBook } from '../reports/log-book';
import { clearSandboxTemp } from '../sandbox/temp';
import { NO_SANDBOX } from '../sandbox/untrusted';
import { isDotenv, redactAll } from '../secrets';
import type { Services } from '../workflows/world';
import { AgentCalls } from './agent-calls';
import { followRun } from './backlog-status';
import { GitBranch } from './branch';
import { CheckAhead } from './check-ahead';
import { GitCommits } from './commits';
import { Confinement } from './confinement';
import { markOf, type RunContext, type Session } from './context';
import { Dispatch } from './dispatch';
import { Halt } from './halt';
import { type Command, drain, watchInbox } from './inbox';
import { doJobs, endingOf } from './jobs';
import { endLeftovers } from './leftovers';
import { ordersDir, stopOrders } from './placed-orders';
import { GitProofs } from './proofs';
import { GitHubPullRequest } from './pull-request';
import { Questions } from './questions';
import { GitPackages } from './review-packages';
import { Scheduler } from './scheduling';
import { filesOnDisk, ScopeDecisions } from './scope-requests';
import { Steps } from './steps';
import { GitTarget } from './target';
import { WorkerCalls } from './worker-calls';
import { WorkerChecks } from './worker-checks';
import { GitWorktrees } from './worktrees';
import { worldFor } from './world';

/** Does a run's jobs until they are done or it halts. This process must hold the run's lock, which is given up here. */
export async function hostRun(session: Session, stop: AbortSignal, scheduler?: RunContext): Promise<RunState> {
  const context = openContext(session, scheduler);
  const { journal, state, halt, paths, logs, reports, secrets } = context;
  const questions = new Questions(context);
  const scopeRequests = new ScopeDecisions(context, questions, filesOnDisk(context.git));
  // A landing is tested where the person's branch is.
  const onWorkers = state.settings.workers && session.job === undefined;
  const dispatch = onWorkers ? await Dispatch.open(context, process.env) : undefined;
  const worktrees = new GitWorktrees(context, dispatch && new WorkerChecks(dispatch, context));
  const ahead = new CheckAhead(context, worktrees);
  const branch = new GitBranch(context, worktrees, ahead);
  const calls = new AgentCalls(
    context,
    worktrees,
    questions,
    dispatch && new WorkerCalls(context, dispatch, questions.allowed),
  );
  const services: Services = {
    worktrees,
    branch,
    scopeRequests,
    commits: new GitCommits(context, worktrees, scopeRequests),
    packages: new GitPackages(context),
    proofs: new GitProofs(context, worktrees),
    target: new GitTarget(context, worktrees),
    pullRequest: new GitHubPullRequest(context, branch),
    scheduling: new Scheduler(context, (child) => hostRun(child, halt.stopSignal, context)),
  };
  const steps = new Steps(context, {
    worldAt: (key) => worldFor(context, services, questions, key),
    agent: (key, call) => calls.make(key, call),
    lease: (key, holder, commit) => worktrees.lease(key, holder, commit),
    release: (key, worktree) => worktrees.release(key, worktree),
    withdrawQuestion: (key) => questions.withdraw(key),
    writeReports: (facts) => reports.writeFrom(facts),
  });
  const failOn = (error: unknown): void => halt.failOn(error);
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
  const closeInbox = watchInbox(readInbox);

  try {
    await prepare(context, branch, worktrees).catch(failOn);
    await doJobs(context, steps, readInbox).catch(failOn);
    closeInbox();
    await Promise.all([ahead.close(), worktrees.endSpares()]);
    await dispatch?.close();
    await endProcesses({ mark: context.mark }).catch((error) => logs.note('Clean-up', messageOf(error)));
    clearSandboxTemp(context.mark);
    await worktrees.clear().catch((error) => logs.note('Clean-up', messageOf(error)));
    const ending = redactAll(endingOf(context), secrets);
    if (ending.status === 'done') await branch.releaseBase().catch((error) => logs.note('Clean-up', messageOf(error)));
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
  const env = runEnvironment(process.env, state.settings);
  const halt = new Halt();
  const mark = markOf(project, state.id);
  const secrets = Object.values(state.settings.agents).flatMap((agent) => findSecrets(agent.env));
  secrets.push(...findSecrets({ ...env, [QUEUE_VARIABLE]: process.env[QUEUE_VARIABLE] }));
  journal.hide(secrets);
  const logs = new LogBook(project, state, secrets, scheduler?.logs);
  const reports = new ReportFolder(project, state, secrets);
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

async function prepare(context: RunContext, branch: GitBranch, worktrees: GitWorktrees): Promise<void> {
  const { project, state, env, secrets, copies, session, sandbox, journal } = context;
  const untrusted = state.spec.review?.untrusted;
  if (untrusted && !sandbox) throw new Error(NO_SANDBOX);
  if (sandbox) sandbox.hooksPath = await hooksPathOf(checkoutGit(project.root, env));
  if (session.sandbox && 'missing' in session.sandbox && factsOf(state, 'sandbox.missing').length === 0) {
    journal.append({ type: 'facts.recorded', facts: [{ kind: 'sandbox.missing', text: session.sandbox.missing }] });
  }
  if (state.ending) {
    await endLeftovers(project, state);
    if (!state.settings.workers) {
      await stopOrders(project, state.id, process.env);
      rmSync(ordersDir(project, state.id), { recursive: true, force: true });
    }
    await branch.catchUp();
  }
  const listed = untrusted ? [] : await filesToCopy(checkoutGit(project.root, env), state.settings.worktrees.copy);
  copies.push(...listed);
  const dotenvs = new Set(['.env', ...copies.filter(isDotenv)]);
  secrets.push(
    ...findSecrets(
      {},
      [...dotenvs].map((path) => smallText(join(project.root, path))),
    ),
  );
  if (state.ending) await worktrees.refuseUnclaimed();
  if (session.job === undefined) await followRun(context);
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
