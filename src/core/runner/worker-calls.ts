import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { AgentHost, AgentResult, Failure, RunningAgent } from '../agents/driver';
import { resultOfError, STOPPED } from '../agents/results';
import { digest } from '../digest';
import { textOf } from '../files';
import { isCommitId } from '../git/commit-id';
import type { Git } from '../git/git';
import { headOf } from '../git/status';
import { commitOfWork, layWork, takeBundle } from '../git/transfer';
import { factsOf } from '../journal/state';
import type { ProcessId } from '../processes/identity';
import type { RunContext } from './context';
import type { Dispatch, Source, Ticket } from './dispatch';
import type { AgentDone, AgentWork, Down, Leeway, Receipt, Up } from './orders';
import { ordersDir } from './placed-orders';
import { filesNamedIn, readSent } from './sent-files';
import { MOST_LOSSES } from './worker-checks';

type Context = Pick<RunContext, 'project' | 'state' | 'journal' | 'halt' | 'logs'>;

/** The run's folder keeps this, so that a later runner finds the order. */
interface Placed extends Ticket {
  head: string;
  tip: string;
}

/** With `moved`, a reader changed the worker's copy of what it was only to read. */
export type WorkerResult = AgentResult & { moved?: boolean };

export interface WorkerHost extends Pick<AgentHost, 'activity' | 'ask'> {
  started(process: ProcessId, conversation: string, worker: string): void;
}

/** Has workers make agents' calls. The edits are laid into the worktree here, so all that follows is as usual. */
export class WorkerCalls {
  private readonly losses = new Map<string, number>();
  /** Each of these sends a message to an agent that is at work. */
  private readonly working = new Set<(message: Down) => void>();

  constructor(
    private readonly context: Context,
    private readonly dispatch: Dispatch,
    private readonly allowed: string[],
  ) {
    context.journal.onEvent((event) => {
      if (event.type === 'facts.recorded' && event.facts.some(({ kind }) => kind === 'scope.granted')) this.widen();
    });
  }

  /** Returns the order that an earlier runner placed for this step, if its end was never recorded. */
  placedFor(key: string): Placed | undefined {
    const placed: Placed | null = JSON.parse(textOf(this.fileOf(key)) || 'null');
    const isOver = this.context.state.calls.some(
      ({ stream, resumable }) => stream === placed?.id && resumable !== undefined,
    );
    return placed && !isOver ? placed : undefined;
  }

  newTicket(worker: string | undefined): Ticket {
    return this.dispatch.newTicket('agents', worker);
  }

  /** The result is rejected for a fault, and for a stop that the worker did not answer in time. */
  start(
    key: string,
    ticket: Ticket | Placed,
    folder: { git: Git; setupFiles?: string[] },
    work: Omit<AgentWork, keyof Leeway | 'files' | 'kind'>,
    host: WorkerHost,
  ): RunningAgent {
    const stopping = new AbortController();
    const send = (message: Down): void => {
      this.dispatch
        .postOf(ticket)
        .send(message)
        .catch(() => {});
    };
    const run = async (): Promise<AgentResult> => {
      const isNew = !('tip' in ticket);
      const source = 'tip' in ticket ? { ...ticket, git: folder.git } : await this.place(key, ticket, folder, work);
      if (!isNew) for (const message of [{ type: 'hello' } as const, this.leeway()]) send(message);
      // A call that goes on is recorded again, since the death of its runner has ended it in the journal.
      const isKnown =
        !isNew &&
        this.context.state.calls.some(({ stream }) => stream === ticket.id) &&
        (await this.dispatch.isFinished(ticket));
      const over = new AbortController();
      const receipt = await this.dispatch
        .follow<AgentDone>(ticket, {
          source,
          stop: stopping.signal,
          recall: AbortSignal.any([stopping.signal, this.context.halt.signal]),
          onMessage: this.listenerFor(host, send, isKnown, over.signal),
        })
        .finally(() => over.abort());
      return this.resultOf(key, ticket, source, receipt, stopping.signal.aborted);
    };
    this.working.add(send);
    return {
      result: run().finally(() => this.working.delete(send)),
      tell: (text) => {
        send({ type: 'tell', text });
        return this.working.has(send);
      },
      stop: () => stopping.abort(),
    };
  }

  /** Call this once the call's end is in the journal. */
  forget(key: string, ticket: Ticket): void {
    rmSync(this.fileOf(key), { force: true });
    this.dispatch.forget(ticket);
  }

  private async place(
    key: string,
    ticket: Ticket,
    { git, setupFiles = [] }: Parameters<WorkerCalls['start']>[2],
    work: Parameters<WorkerCalls['start']>[3],
  ): Promise<Source> {
    const { state, project } = this.context;
    const head = await headOf(git);
    const tip = await commitOfWork(git, head, setupFiles);
    const folders = this.dispatch.foldersAt(git.dir);
    const attached = work.opening.resume ? [] : (state.spec.attached ?? []);
    const files = [
      ...filesNamedIn(work.opening.prompt, folders, state.id),
      ...attached.flatMap(({ copy }) => readSent(folders, 'runs', copy)),
    ];
    mkdirSync(ordersDir(project, state.id), { recursive: true });
    await writeFileAtomic(this.fileOf(key), JSON.stringify({ ...ticket, head, tip } satisfies Placed));
    const { grants, allowed } = this.leeway();
    await this.dispatch.place(
      ticket,
      work.call.name,
      { git, head, tip },
      { ...work, kind: 'agent', grants, allowed, files },
    );
    return { git, head, tip };
  }

  private listenerFor(
    host: WorkerHost,
    send: (message: Down) => void,
    isKnown: boolean,
    over: AbortSignal,
  ): (message: Up) => void {
    const asked = new Map<string, AbortController>();
    let isRecorded = isKnown;
    return (message) => {
      if (message.type === 'activity') host.activity(message.activity);
      else if (message.type === 'withdraw') asked.get(message.id)?.abort();
      else if (message.type === 'started' && !isRecorded) {
        isRecorded = true;
        host.started(message.process, message.conversation, message.worker);
      } else if (message.type === 'ask' && !asked.has(message.id)) {
        const withdrawn = new AbortController();
        asked.set(message.id, withdrawn);
        host
          .ask(message.use, AbortSignal.any([withdrawn.signal, over]))
          .then((reply) => {
            // The answer may have allowed a pattern for good.
            this.widen();
            if (!over.aborted) send({ type: 'reply', id: message.id, reply });
          })
          .catch((error) => this.context.halt.failOn(error));
      }
    };
  }

  private async resultOf(
    key: string,
    ticket: Ticket,
    { git, tip }: Source,
    receipt: Receipt<AgentDone> | undefined,
    isStopped: boolean,
  ): Promise<WorkerResult> {
    const { halt, state, logs } = this.context;
    const failed = (failure: Failure): AgentResult => ({ ...resultOfError(''), failure });
    if (receipt?.error) {
      this.forget(key, ticket);
      throw new Error(`On the worker ${receipt.worker}: ${receipt.error}`);
    }
    const { done } = receipt ?? {};
    const begun = state.calls.findLast(({ stream }) => stream === ticket.id);
    const worker = receipt?.worker ?? begun?.worker ?? ticket.worker;
    // The journal will hold no end of a call that never began, so a later runner would look for its order.
    if (!begun && !done) this.forget(key, ticket);
    if (!done || (done.edits && !(await this.takeEdits(ticket, git, tip, done.edits)))) {
      if (isStopped) return failed(STOPPED);
      const message = `${worker ? `The worker ${worker}` : 'A worker'} was lost, and the call is made again.`;
      if (halt.ending) return failed({ kind: 'lost-worker', message });
      const losses = (this.losses.get(key) ?? 0) + 1;
      this.losses.set(key, losses);
      if (losses > MOST_LOSSES) halt.fail('Workers were lost again and again in one call. Look at them, then resume.');
      else logs.note('Workers', message);
      return failed({ kind: 'lost-worker', message });
    }
    const { result, moved } = done;
    // The worker was shut down, or an earlier runner asked for the stop.
    if (result.failure?.kind === 'stopped' && !isStopped) {
      return { ...result, failure: { kind: 'lost-worker', message: `The call was ended on the worker ${worker}.` } };
    }
    const isOfAccount = ['sign-in', 'billing', 'usage-limit'].includes(result.failure?.kind ?? '');
    if (result.failure && isOfAccount) result.failure.message = `On the worker ${worker}: ${result.failure.message}`;
    return { ...result, moved };
  }

  private async takeEdits(ticket: Ticket, git: Git, tip: string, { to }: { to: string }): Promise<boolean> {
    if (!isCommitId(to)) return false;
    // A stop has ended the run's own git, and the edits that came back are still to be kept.
    const lasting = git.unstoppable();
    const bundle = await this.dispatch.reach(() => this.dispatch.postOf(ticket).getBytes('edits'));
    if (!bundle) return false;
    await takeBundle(lasting, bundle);
    await layWork(lasting, tip, to);
    return true;
  }

  private leeway(): Down & Leeway {
    return { type: 'leeway', grants: factsOf(this.context.state, 'scope.granted'), allowed: this.allowed };
  }

  private widen(): void {
    for (const send of this.working) send(this.leeway());
  }

  private fileOf(key: string): string {
    return join(ordersDir(this.context.project, this.context.state.id), digest(key, 16));
  }
}
