import { existsSync, mkdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { removePlaceholders } from '../agents/claude/placeholders';
import type { AgentHost, AgentProgram, AgentResult, AgentSandbox, RunningAgent } from '../agents/driver';
import { driverFor } from '../agents/drivers';
import { type GuardRules, permittedBy } from '../agents/guard';
import type { Git } from '../git/git';
import { attemptOfCall } from '../journal/attempts';
import type { Call } from '../journal/state';
import { abilitiesOf, accessOf } from '../prompts/tools';
import { replyText } from '../reports/log-lines';
import { redact } from '../secrets';
import { chooseAgent, definitionOf } from '../skills/agent-choice';
import type { AgentCall, AgentOutcome } from '../workflows/run';
import { requestFor } from './agent-request';
import { guardFor, rulesFor } from './call-guard';
import { permissionsOf, type RunContext } from './context';
import { type Admission, Gate } from './gate';
import { Halted } from './halt';
import { isCalled } from './inbox';
import { openingOf } from './opening';
import { OwnSetup } from './own-setup';
import type { Questions } from './questions';
import { outcomeByHand, waitForPerson } from './takeover';
import { TeamRecord } from './team';
import type { WorkerCalls, WorkerHost, WorkerResult } from './worker-calls';
import type { AgentFolder, GitWorktrees } from './worktrees';

type Context = Pick<
  RunContext,
  | 'session'
  | 'project'
  | 'paths'
  | 'state'
  | 'journal'
  | 'halt'
  | 'env'
  | 'sandbox'
  | 'mark'
  | 'secrets'
  | 'logs'
  | 'copies'
>;

/** An agent step is served by this agent and model. */
interface Serving {
  key: string;
  call: AgentCall;
  agent: string;
  model?: string;
  program: AgentProgram;
}

/** Turns a workflow's agent step into as many processes as it takes, and pays for none of them twice. */
export class AgentCalls {
  private readonly gate: Gate;
  private readonly ownSetup: OwnSetup;
  private readonly team: TeamRecord;
  private readonly working = new Map<RunningAgent, Serving>();
  /** Their agents no longer have these conversations. */
  private readonly lost = new Set<string>();
  private serial = 0;

  constructor(
    private readonly context: Context,
    private readonly worktrees: GitWorktrees,
    private readonly questions: Questions,
    private readonly workers?: WorkerCalls,
  ) {
    this.gate = new Gate(context);
    this.ownSetup = new OwnSetup(context);
    this.team = new TeamRecord(context.journal);
    context.halt.stopSignal.addEventListener('abort', () => {
      for (const agent of this.working.keys()) agent.stop();
    });
    context.journal.onEvent(({ type }) => {
      if (type !== 'facts.recorded') return;
      for (const [agent, { key }] of this.working) if (context.state.takenOver.has(key)) agent.stop();
    });
  }

  /** Finds the working agents that a person means by `subject`. */
  find(subject: string): [RunningAgent, AgentCall][] {
    return [...this.working].flatMap(([agent, { call }]) => (isCalled(call, subject) ? [[agent, call]] : []));
  }

  /** Returns once the step's outcome is in the journal. */
  async make(key: string, asked: AgentCall): Promise<void> {
    const { state, sandbox } = this.context;
    const attempt = attemptOfCall(state, asked);
    const call = { ...asked, attempt, access: accessOf(asked, permissionsOf(this.context)) };
    const { skill, model: modelFlag } = state.spec;
    const { role, member, escalate } = call;
    const choice = chooseAgent(state.settings, { role, skill, member, escalate, modelFlag, attempt });
    const serving = { key, call, ...choice, program: await this.programOf(choice.agent) };
    // Only Claude Code can be kept from writing without a sandbox, so any other agent reads a copy.
    const throwaway = serving.program.protocol !== 'claude' && call.access === 'read' && !(sandbox && call.commit);
    const inFolder = (use: (folder: AgentFolder) => Promise<void>): Promise<void> =>
      this.worktrees.forAgent(call, { ready: call.access !== 'read', throwaway }, use);

    await waitForPerson(this.context, key, call);
    // The agent may have finished in the moment before its runner died.
    const number = state.calls.findLastIndex((earlier) => earlier.key === key);
    const unrecorded = number >= 0 && state.calls[number]?.resumable === undefined;
    const replay = call.teammates && this.team.replay.bind(this.team);
    const finished = unrecorded && driverFor(serving.program.protocol).recover(this.streamOf(number), replay);
    if (finished && !finished.failure) await inFolder((folder) => this.settle(serving, folder, number, finished));

    while (!state.steps.has(key)) {
      await waitForPerson(this.context, key, call);
      const value = outcomeByHand(state, key, call);
      if (value) this.context.journal.append({ type: 'step.done', key, value });
      else await this.gate.admit((admission) => inFolder((folder) => this.attempt(serving, folder, admission)));
    }
  }

  private async programOf(agent: string): Promise<AgentProgram> {
    const { session, state, project, env } = this.context;
    // An update may remove the program while a run goes on, as the editor does with an extension's old version.
    if (!session.programs[agent] || !existsSync(session.programs[agent].command)) {
      const { findProgram } = await import('../agents/program');
      session.programs[agent] = await findProgram(definitionOf(state.settings, agent), { cwd: project.root, env });
    }
    return session.programs[agent];
  }

  private streamOf(number: number): string {
    const { paths, state } = this.context;
    return join(paths.streams, `${state.calls[number]?.stream}.jsonl`);
  }

  private async attempt(serving: Serving, folder: AgentFolder, admission: Admission): Promise<void> {
    const { state, paths, halt } = this.context;
    const { key, call, model } = serving;
    // A person may have taken the step over while it waited for its turn.
    if (state.takenOver.has(key) || outcomeByHand(state, key, call)) return;
    const { git } = folder;
    // A call with no commit reads the person's checkout, which only this machine has.
    if (this.workers && git && call.commit) return this.onWorker(this.workers, serving, { ...folder, git }, admission);
    const program = await this.programOf(serving.agent);
    const abilities = abilitiesOf(call, permissionsOf(this.context), state.settings);
    const earlier = this.earlierCalls(serving).filter(({ worker }) => !worker);
    const opening = openingOf(state, key, call, { folder, earlier, abilities });
    const copied = git ? await this.ownSetup.enter(git) : [];
    const sandbox = await this.context.sandbox?.agent(call.access, git);
    const stream = `${Date.now().toString(36)}-${this.serial++}`;
    if (halt.signal.aborted) await this.leave(call, folder);
    halt.check();
    mkdirSync(paths.streams, { recursive: true });
    const { budgetUsd } = admission;
    const agent = driverFor(program.protocol).start(
      requestFor(this.context, { call, opening, program, model, folder, abilities, sandbox, stream, budgetUsd }),
      this.hostFor(serving, folder, admission, stream, copied, sandbox),
    );
    await this.seeThrough(serving, folder, agent, stream, opening.resume);
  }

  /** Takes up the order that an earlier runner placed for the step, or else places one. */
  private async onWorker(
    workers: WorkerCalls,
    serving: Serving,
    folder: AgentFolder & { git: Git },
    admission: Admission,
  ): Promise<void> {
    const { state, halt } = this.context;
    const { key, call, agent, model } = serving;
    const earlier = this.earlierCalls(serving).filter(({ worker }) => worker);
    const last = state.calls.findLast((each) => each.key === key);
    // The edits of a call that was lost never came back.
    const emptied = folder.emptied || (last?.failure?.kind === 'lost-worker' && !last.resumable);
    const opening = openingOf(state, key, call, { folder: { dir: folder.dir, emptied }, earlier });
    const keeper = earlier.findLast(({ conversation }) => conversation === opening.resume)?.worker;
    const ticket = workers.placedFor(key) ?? workers.newTicket(keeper);
    const mayLackSetup = call.worktree !== undefined && (last !== undefined || call.commit !== call.worktree.head);
    const work = { call, agent, model, opening, budgetUsd: admission.budgetUsd, mayLackSetup };
    halt.check();
    const running = workers.start(key, ticket, folder, work, this.hostFor(serving, folder, admission, ticket.id, []));
    try {
      await this.seeThrough(serving, folder, running, ticket.id, opening.resume);
      workers.forget(key, ticket);
    } finally {
      // A stop ends a step only after the call's end has been recorded.
      if (!workers.placedFor(key)) workers.forget(key, ticket);
    }
  }

  private earlierCalls({ agent }: Serving): Call[] {
    return this.context.state.calls.filter((call) => call.agent === agent && !this.lost.has(call.conversation));
  }

  private async seeThrough(
    serving: Serving,
    folder: AgentFolder,
    agent: RunningAgent,
    stream: string,
    resumed: string | undefined,
  ): Promise<void> {
    const { state, halt } = this.context;
    const { key, call } = serving;
    this.working.set(agent, serving);
    if (state.takenOver.has(key)) agent.stop();
    const result = await agent.result.finally(() => this.working.delete(agent));

    const number = state.calls.findLastIndex((started) => started.stream === stream);
    if (number >= 0) return this.settle(serving, folder, number, result, resumed);
    // The process ended before its prompt was sent.
    await this.leave(call, folder);
    halt.check();
    if (!this.goesOn(key, result, resumed)) {
      this.context.journal.append({ type: 'step.done', key: serving.key, value: outcomeOf(result) });
    }
  }

  private hostFor(
    { key, call, agent, model }: Serving,
    folder: AgentFolder,
    admission: Admission,
    stream: string,
    copied: string[],
    sandbox?: AgentSandbox,
  ): AgentHost & WorkerHost {
    const { journal, logs, secrets, halt } = this.context;
    const { role, subject, name, log, teammates } = call;
    const rules = (): GuardRules => rulesFor(this.context, call, folder.dir, this.questions.allowed, sandbox);
    return {
      started: (process, conversation, worker?: string) =>
        journal.append({
          type: 'agent.started',
          key,
          role,
          subject,
          attempt: call.attempt,
          name,
          log,
          agent,
          model,
          process,
          conversation,
          stream,
          cwd: folder.dir,
          worker,
        }),
      activity: (activity) => {
        try {
          if (activity.kind === 'tool') admission.accountWorks();
          logs.activity(
            call,
            'detail' in activity ? { ...activity, detail: shorten(activity.detail, folder) } : activity,
          );
          if (teammates) this.team.add(activity);
        } catch (error) {
          halt.failOn(error);
        }
      },
      guard: guardFor(this.context.env, folder.dir, rules, copied),
      ask: (use, withdrawn) => this.questions.permit(call, use, permittedBy(rules()), withdrawn),
      redact: (text) => redact(text, secrets),
    };
  }

  /** Clears a worktree of what was there only for the call, and says whether the person's hooks may have run in it. */
  private async leave({ prompt }: AgentCall, { dir, git }: AgentFolder): Promise<boolean> {
    if (!git) return false;
    if (this.context.sandbox) removePlaceholders(dir);
    return this.ownSetup.leave(dir, prompt);
  }

  /** Returns true if the failure is not the agent's own, so that the step goes on in another call. */
  private goesOn(key: string, { failure, conversation }: AgentResult, resumed: string | undefined): boolean {
    if (failure?.kind === 'lost-worker') {
      if (conversation === undefined && resumed !== undefined) this.lost.add(resumed);
      return true;
    }
    if (failure?.kind === 'stopped' && this.context.state.takenOver.has(key)) return true;
    if (failure?.kind === 'lost-conversation' && resumed !== undefined) return !!this.lost.add(resumed);
    return failure !== undefined && (this.context.halt.stopSignal.aborted || this.gate.absorb(failure));
  }

  /** Records a call's end, and with it the step's outcome unless the step has to go on in another call. */
  private async settle(
    { key, call }: Serving,
    folder: AgentFolder,
    number: number,
    result: WorkerResult,
    resumed?: string,
  ): Promise<void> {
    const { journal, state, halt, logs } = this.context;
    const hooked = await this.leave(call, folder);
    const { failure, text, reply, conversation, conversationUsd, tokens, turns, denials } = result;
    const goesOn = this.goesOn(key, result, resumed);
    const outcome = outcomeOf(result);
    const reads = call.access === 'read' || call.access === 'inspect';
    const mayAddFiles = hooked || call.access === 'inspect';
    if (!halt.stopSignal.aborted && reads && ((await folder.putBack(mayAddFiles)) || result.moved) && !failure) {
      outcome.failure = { kind: 'moved', message: 'it changed the files or the commit that it was only to read' };
    }
    const costUsd = costOf(state.calls, number, conversationUsd);
    const end = { costUsd, conversationUsd, resumable: conversation !== undefined, tokens, turns, denials };
    this.team.flush();
    journal.append({
      type: 'agent.ended',
      call: number,
      ...end,
      failure: failure ?? (outcome.failure && { kind: 'error', message: outcome.failure.message }),
      outcome: goesOn ? undefined : outcome,
    });
    logs.result(state.calls[number] as Call, reply === undefined ? text : replyText(reply));
    if (halt.stopSignal.aborted) throw new Halted();
  }
}

function outcomeOf({ failure, text, reply, conversation, denials, outOfTools }: AgentResult): AgentOutcome {
  const message = failure?.kind === 'stopped' ? 'interrupted by user' : failure?.message;
  return {
    failure: failure && { kind: failure.kind, message },
    text,
    reply,
    conversation,
    denials,
    outOfTools,
  } as AgentOutcome;
}

/** Makes paths relative to the repository. */
function shorten(detail: string, { dir }: AgentFolder): string {
  return detail.replaceAll(dir + sep, '');
}

/** An agent reports the total of its conversation, so a call costs what it has added to that. */
function costOf(calls: Call[], number: number, total: number | undefined): number | undefined {
  if (total === undefined) return undefined;
  const conversation = calls[number]?.conversation;
  const known = calls.findLast((call) => call.conversation === conversation && call.conversationUsd);
  const before = known?.conversationUsd ?? 0;
  return total >= before ? total - before : total;
}
