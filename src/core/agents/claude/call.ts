import { randomUUID } from 'node:crypto';
import { messageOf } from '../../problem';
import { within } from '../../processes/child';
import { AgentProcess, INTERRUPT_MS } from '../agent-process';
import type { AgentDriver, AgentHost, AgentRequest, AgentResult, Failure, RunningAgent } from '../driver';
import { amountOf, type Json, objectOf, textOf } from '../json';
import { NOTE, readRawStream } from '../raw-stream';
import { redactResult, resultOfError, STOPPED, startOrFail } from '../results';
import { ToolBudget } from '../tool-budget';
import { classify } from './failures';
import { launchFor } from './launch';
import { INITIALIZE, Permissions } from './permissions';
import { Transcript } from './transcript';

/** If a turn should follow a result but does not begin within this time, that result is taken as the last. */
const RESTING_MS = 10_000;
const USAGE_REQUEST = 'usage';

export const claudeDriver: AgentDriver = {
  start: (request, host) => startOrFail(() => new ClaudeCall(request, host)),

  /** Only a success is recovered. A failure may be out of date, and continuing its conversation loses nothing. */
  recover(rawFile, replay) {
    let transcript: Transcript | undefined;
    for (const event of readRawStream(rawFile)) {
      if (event.type === NOTE && event.note === 'call') transcript = new Transcript(event.schema === true, replay);
      else if (event.type === NOTE && event.note === 'halted') transcript = undefined;
      else transcript?.take(event);
    }
    const result = transcript?.progress === 'finished' && transcript.result({ kind: 'error', message: '' });
    return result && !result.failure ? result : undefined;
  },
};

class ClaudeCall implements RunningAgent {
  readonly result: Promise<AgentResult>;
  private readonly process: AgentProcess;
  private readonly transcript: Transcript;
  private readonly permissions: Permissions;
  private readonly budget: ToolBudget;
  /** The outcome is settled once this is no longer `open`. */
  private phase: 'open' | 'finished' | 'halted' = 'open';
  private halted: Failure | undefined;
  private resting: NodeJS.Timeout | undefined;
  /** Wakes `#run`: first when the phase changes, then when an interrupted turn has given its result. */
  private wake = (): void => {};

  constructor(request: AgentRequest, host: AgentHost) {
    const conversation = request.resume ?? randomUUID();
    this.transcript = new Transcript(request.schema !== undefined, (activity) => this.process.show(activity));
    this.budget = new ToolBudget(request.toolBudget);
    this.process = new AgentProcess(request, host, launchFor(request, conversation), {
      message: (message) => this.onMessage(message),
      isFragment: (message) => message.type === 'stream_event',
      toolOpen: () => this.transcript.toolOpen,
      failed: (failure) => this.halt(failure),
    });
    this.permissions = new Permissions(this.process, host, this.transcript, this.budget, request);
    this.result = this.run()
      .then((result) => redactResult(result, host))
      .catch(resultOfError);
    this.process.attempt(() => {
      const { id } = this.process.child;
      if (!id) return;
      host.started(id, conversation);
      this.control(INITIALIZE);
      this.sendMessage(request.prompt);
    });
  }

  tell = (text: string): boolean => {
    if (this.phase !== 'open' || !this.process.child.process.stdin?.writable) return false;
    this.process.attempt(() => this.sendMessage(text));
    return this.phase === 'open';
  };

  stop = (): void => this.halt(STOPPED);

  private async run(): Promise<AgentResult> {
    await this.woken();
    clearTimeout(this.resting);
    this.permissions.close();
    this.process.stopWaiting();
    const waitForExit = this.phase !== 'halted';
    if (!waitForExit && this.transcript.started) {
      // A lead that waits for its teammates has no turn to interrupt, and so would give no result.
      if (this.transcript.working) this.control({ subtype: 'interrupt', cancel_queued: true });
      else this.control({ subtype: 'get_usage', skip_behaviors: true }, USAGE_REQUEST);
      await within(INTERRUPT_MS, this.woken());
    }
    const exit = await this.process.close(waitForExit);
    const unfinished = classify({ message: this.process.describeExit(exit) });
    // A process that died in a later turn leaves an earlier result, which was not its answer.
    const died = this.phase === 'open' && this.transcript.working;
    this.phase = 'finished';
    return this.transcript.result(unfinished, this.halted ?? (died ? unfinished : undefined));
  }

  private woken(): Promise<unknown> {
    const woken = new Promise<void>((resolve) => {
      this.wake = resolve;
    });
    return Promise.race([this.process.child.exited, woken]);
  }

  private onMessage(message: Json): void {
    if (message.type === 'control_request') {
      this.permissions
        .answer(message.request_id, objectOf(message.request))
        .catch((error) => this.halt({ kind: 'error', message: messageOf(error) }));
      if (this.budget.ignored) this.halt({ kind: 'tool-budget', message: this.budget.ignored });
      return;
    }
    if (message.type === 'control_cancel_request') this.permissions.withdraw(message.request_id);
    this.transcript.take(message);
    if (message.subtype === 'api_retry') this.onRetry(message);
    if (
      this.phase === 'halted' &&
      (message.type === 'result' || objectOf(message.response).request_id === USAGE_REQUEST)
    )
      this.wake();
    if (this.phase !== 'open') return;

    clearTimeout(this.resting);
    const { progress } = this.transcript;
    if (progress === 'finished') this.finish();
    if (progress === 'resting') this.resting = setTimeout(() => this.finish(), RESTING_MS).unref();
  }

  /** The CLI tries a refused key ten times over three minutes. One retry is enough to renew an expired token. */
  private onRetry(event: Json): void {
    const status = amountOf(event.error_status);
    const message = `The API refused the credentials (${status ?? textOf(event.error)})`;
    const failure = classify({ message, errors: [textOf(event.error)], status });
    if (failure.kind === 'sign-in' && (amountOf(event.attempt) ?? 0) >= 2) this.halt(failure);
  }

  private finish(): void {
    if (this.phase !== 'open') return;
    this.phase = 'finished';
    this.wake();
  }

  private halt(failure: Failure): void {
    if (this.phase !== 'open') return;
    this.phase = 'halted';
    this.halted = failure;
    this.permissions.close();
    // Anything that the agent says from now on is said with its tools refused, and must not be recovered.
    this.process.attempt(() => this.transcript.take(this.process.note('halted', failure)));
    this.wake();
  }

  private control(request: object, id: string = randomUUID()): void {
    this.process.send({ type: 'control_request', request_id: id, request });
  }

  /** `client_composed` keeps the CLI from reading `@path` into the text, or running `/name` as a command. */
  private sendMessage(content: string): void {
    const uuid = randomUUID();
    this.transcript.take(this.process.note('told', { id: uuid }));
    const message = { role: 'user', content };
    this.process.send({ type: 'user', message, parent_tool_use_id: null, uuid, client_composed: true });
  }
}
