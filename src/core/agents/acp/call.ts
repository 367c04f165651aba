import type { InitializeResponse } from '@agentclientprotocol/sdk';
import { messageOf } from '../../problem';
import { within } from '../../processes/child';
import { recipeFollowed } from '../../settings/recipes';
import { AgentProcess, INTERRUPT_MS } from '../agent-process';
import type { AgentDriver, AgentHost, AgentRequest, AgentResult, Failure, RunningAgent } from '../driver';
import { isObject, type Json, objectOf } from '../json';
import { NOTE, readRawStream } from '../raw-stream';
import type { Report } from '../report';
import { NO_REPLY, redactResult, resultOfError, STOPPED, startOrFail } from '../results';
import { type Connection, connect, resumeMethod } from './connection';
import { failureOf } from './failures';
import { imageBlocks } from './images';
import { launchFor } from './launch';
import { Permissions } from './permissions';
import { replyIn, replyInstruction } from './reply';
import { openSession, type Session, selectModel } from './session';
import { Turn } from './turn';
import { Updates } from './updates';

/** An agent that ends its turn at a refusal is told why, and asked to go on, at most this many times. */
const MOST_EXPLANATIONS = 10;
/** A message that the output limit cuts off is continued at most this many times, as in Claude Code. */
const MOST_CONTINUATIONS = 3;
const CONTINUE = 'The output limit cut your message off. Go on from the very next character, and repeat nothing.';
const BUDGET_SPENT = 'The agent has spent what was left of the budget.';

type Outcome = Pick<AgentResult, 'failure' | 'text' | 'reply'>;

export const acpDriver: AgentDriver = {
  start: (request, host) =>
    startOrFail(() => {
      if (request.team)
        throw new Error('A legion needs Claude Code: ACP has no teammates. Use a squad for other agents.');
      return new AcpCall(request, host);
    }),

  /** A call has several turns and only Muster knows which was the last, so Muster writes the result to the stream. */
  recover(rawFile) {
    let result: unknown;
    for (const line of readRawStream(rawFile)) {
      if (line.type === NOTE && (line.note === 'call' || line.note === 'result')) result = line.result;
    }
    return isObject(result) ? (result as unknown as AgentResult) : undefined;
  },
};

class AcpCall implements RunningAgent {
  readonly result: Promise<AgentResult>;
  private readonly process: AgentProcess;
  private readonly updates: Updates;
  private readonly permissions: Permissions;
  private readonly messages: string[] = [];
  private connection: Connection | undefined;
  private initialized: InitializeResponse | undefined;
  private session: Session | undefined;
  /** This is set while a prompt is unanswered. Updates at other times, such as a replay, belong to another call. */
  private turn: Promise<unknown> | undefined;
  private turns = 0;
  private usdBefore: number | undefined;
  private over = false;
  private settle = (_: Outcome): void => {};

  constructor(
    private readonly request: AgentRequest,
    private readonly host: AgentHost,
  ) {
    this.usdBefore = request.resume === undefined ? 0 : undefined;
    this.updates = new Updates(
      request.cwd,
      (activity) => this.process.show(activity),
      (id) => this.onNewCall(id),
    );
    const listener = {
      message: (message: Json) => this.onMessage(message),
      toolOpen: () => this.updates.toolOpen,
      failed: (failure: Failure) => this.halt(failure),
    };
    this.process = new AgentProcess(request, host, launchFor(request), listener);
    this.permissions = new Permissions(request, host, this.process, this.updates);
    this.result = this.run().catch(resultOfError);
  }

  tell = (text: string): boolean => {
    if (this.over) return false;
    this.messages.push(`A message from the person who runs this work:\n${text}`);
    this.process.attempt(() => this.updates.notice('This agent reads a message only once its turn has ended.'));
    return true;
  };

  stop = (): void => this.halt(STOPPED);

  private halt(failure: Failure): void {
    this.end({ failure, text: '' });
  }

  /** Ends the call. If this is called again, the first outcome stays. */
  private end(outcome: Outcome): void {
    this.over = true;
    this.permissions.close();
    this.settle(outcome);
  }

  private async run(): Promise<AgentResult> {
    const settled = new Promise<Outcome>((resolve) => {
      this.settle = resolve;
    });
    this.converse().catch((error) => this.halt(this.failureOf(error)));
    // An answer printed just before the exit may still be on its way through the connection.
    const gone = this.process.child.exited.then(async () => ((await within(250, settled)) ? settled : undefined));
    const outcome = await Promise.race([settled, gone]);
    this.over = true;
    this.permissions.close();
    this.process.stopWaiting();
    const interrupted = outcome && this.turn;
    if (interrupted) {
      this.cancelTurn();
      await within(INTERRUPT_MS, interrupted);
    }
    if (outcome && !outcome.failure)
      this.process.attempt(() => this.process.note('result', { result: this.resultOf(outcome) }));
    const exit = await this.process.close(!outcome?.failure);
    this.connection?.close();
    const failure = this.failureOf(this.process.describeExit(exit));
    const result = this.resultOf(outcome ?? { failure, text: '' });
    const hosts = this.process.refusedHosts.join(', ');
    if (result.failure && result.failure.kind !== 'stopped' && hosts) {
      const advice = `The sandbox kept it from ${hosts}. If it needs one of those, add it to sandbox.hosts.`;
      result.failure = { ...result.failure, message: `${result.failure.message} ${advice}` };
    }
    return redactResult(result, this.host);
  }

  private failureOf(error: unknown, otherwise?: Failure['kind']): Failure {
    return failureOf(error, this.request.program, this.initialized, otherwise);
  }

  private resultOf(outcome: Outcome): AgentResult {
    const { usd, tokens } = this.updates;
    const { denials, outOfTools } = this.permissions;
    const conversation =
      this.turns > 0 && this.initialized && resumeMethod(this.initialized) ? this.session?.conversation : undefined;
    return { ...outcome, conversation, conversationUsd: usd, tokens, turns: this.turns, denials, outOfTools };
  }

  private async converse(): Promise<void> {
    const connection = await this.connect();
    const initialized = await connection.initialize();
    this.initialized = initialized;
    const { resume, model: wanted, cwd, projectInstructions } = this.request;
    const session = await openSession(connection, initialized, this.request).catch((error) =>
      this.halt(this.failureOf(error, resume === undefined ? 'error' : 'lost-conversation')),
    );
    if (!session) return;
    this.session = session;
    const { model, notice } = await selectModel(connection, session, wanted);
    const { id } = this.process.child;
    if (this.over || !id) return;

    this.host.started(id, session.conversation);
    this.process.show({ kind: 'start', model: model ?? initialized.agentInfo?.name ?? 'unknown', cwd });
    if (notice) this.updates.notice(notice);
    if (!resumeMethod(initialized))
      this.updates.notice('This agent cannot continue a conversation, so each call starts afresh.');
    if (!projectInstructions) this.updates.notice("This agent cannot be kept from reading the project's instructions.");
    const outcome = await this.work(connection, session.id);
    if (this.over) return;
    if (this.updates.usd === undefined)
      this.updates.notice('This agent reports no cost, so no budget counts its work.');
    this.end(outcome);
  }

  private async connect(): Promise<Connection> {
    const failing = (error: unknown): never => {
      this.halt({ kind: 'error', message: messageOf(error) });
      throw error;
    };
    this.connection = await connect(
      (message) => this.process.send(message),
      (client, refusal) =>
        client
          .onRequest('session/request_permission', ({ params, signal }) =>
            this.permissions.request(params, signal).catch(failing),
          )
          .onRequest('fs/write_text_file', async ({ params, signal }) => {
            const reason = await this.permissions.write(params, signal);
            if (reason) throw refusal(reason);
          }),
    );
    return this.connection;
  }

  /** Prompts until the agent has answered and nothing is left to tell it. */
  private async work(connection: Connection, sessionId: string): Promise<Outcome> {
    const { prompt, schema, program, resume } = this.request;
    const note = resume === undefined && recipeFollowed(program)?.note;
    const instruction = schema ? [replyInstruction(schema)] : [];
    const answers: string[] = [];
    let parts = note ? [prompt, note] : [prompt];
    let [explanations, reminded] = [0, false];
    for (;;) {
      const stopReason = await this.promptToEnd(connection, sessionId, [...parts, ...instruction].join('\n\n'));
      const { error, blank, report } = this.updates.turn;
      if (error) return { failure: this.failureOf(error), text: '' };
      if (blank && stopReason === 'end_turn' && this.turns === 1) {
        return failed('error', 'The agent ended its turn with no answer. Run it by itself to see why.');
      }
      const { text } = report;
      const reply = schema && replyIn(report, prompt, reminded);
      const reasons = this.permissions.takeReasons();
      const answered =
        stopReason === 'end_turn' && (schema ? reply !== undefined : text !== '' || reasons.length === 0);
      parts = this.messages.splice(0);
      if (answered && text) answers.push(text);
      if (answered && parts.length === 0) return { text: schema ? text : answers.join('\n\n'), reply };
      if (stopReason !== 'end_turn' && !(stopReason === 'cancelled' && reasons.length > 0)) {
        return failed('error', `The agent ended its turn early (${stopReason}).`);
      }
      if (this.over) return { failure: STOPPED, text: '' };
      if (this.overspent) return failed('budget', BUDGET_SPENT);
      if (!answered && reasons.length > 0) {
        if (++explanations > MOST_EXPLANATIONS) {
          return failed(
            this.permissions.outOfTools ? 'tool-budget' : 'error',
            `The agent kept trying what is refused. ${reasons[0]}`,
          );
        }
        parts.push(...reasons, 'Go on without what was refused.');
      } else if (parts.length === 0) {
        if (reminded) return { failure: NO_REPLY, text: '' };
        reminded = true;
        parts.push('Your last message was not the JSON object that is needed.');
      }
    }
  }

  /** Prompts, and has the agent go on whenever the output limit cuts its message off. */
  private async promptToEnd(connection: Connection, sessionId: string, text: string): Promise<string> {
    let stopReason = await this.prompt(connection, sessionId, text);
    for (let count = 0; count < MOST_CONTINUATIONS && !this.over && !this.overspent; count++) {
      const { error, report } = this.updates.turn;
      // Codex reports the limit as an error.
      if (stopReason !== 'max_tokens' && !error?.endsWith('reason: max_output_tokens')) break;
      report.cut();
      stopReason = await this.prompt(connection, sessionId, CONTINUE, report);
    }
    return stopReason;
  }

  private async prompt({ agent }: Connection, sessionId: string, text: string, begun?: Report): Promise<string> {
    this.updates.turn = new Turn(this.initialized?.agentInfo?.name, begun);
    this.turns++;
    const images =
      this.turns === 1 ? imageBlocks(this.request, this.initialized, (why) => this.updates.notice(why)) : [];
    const turn = agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...images] });
    this.turn = turn;
    try {
      const response = await turn;
      this.updates.turnEnded(objectOf(objectOf(response).usage));
      return response.stopReason;
    } finally {
      this.turn = undefined;
    }
  }

  private cancelTurn(): void {
    if (this.session) this.connection?.agent.notify('session/cancel', { sessionId: this.session.id }).catch(() => {});
  }

  private get overspent(): boolean {
    const { usd = 0 } = this.updates;
    return usd - (this.usdBefore ?? usd) >= (this.request.budgetUsd ?? Number.POSITIVE_INFINITY);
  }

  /** Updates bypass the connection, which would queue a flood of them and handle only one each tick. */
  private onMessage(message: Json): void {
    if (message.method !== 'session/update') {
      this.connection?.receive(message);
      return;
    }
    const update = objectOf(objectOf(message.params).update);
    if (this.turn || update.sessionUpdate === 'usage_update') this.updates.take(update);
    this.usdBefore ??= this.updates.usd;
  }

  private onNewCall(id: string): void {
    const hadTools = !this.permissions.outOfTools;
    this.permissions.count(id);
    const { ignored } = this.permissions.budget;
    if (this.overspent) this.halt({ kind: 'budget', message: BUDGET_SPENT });
    else if (ignored) this.halt({ kind: 'tool-budget', message: ignored });
    // The agent does not ask before it reads, so the only way to stop its tool calls is to end its turn.
    else if (hadTools && this.permissions.outOfTools) this.cancelTurn();
  }
}

function failed(kind: Failure['kind'], message: string): Outcome {
  return { failure: { kind, message }, text: '' };
}
