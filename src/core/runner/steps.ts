import { messageOf } from '../problem';
import { redact } from '../secrets';
import type { AgentOutcome, Run } from '../workflows/run';
import type { AgentCalls } from './agent-calls';
import type { RunContext } from './context';
import { Halted } from './halt';
import { type Services, worldFor } from './world';

const NEVER = new Promise<never>(() => {});

/** Runs one job's workflow, with its steps memoised in the journal. */
export class Steps {
  private readonly context: RunContext;
  private readonly services: Services;
  private readonly calls: AgentCalls;
  private readonly used = new Set<string>();
  private busy = 0;
  private onIdle = (): void => {};

  constructor(context: RunContext, services: Services, calls: AgentCalls) {
    this.context = context;
    this.services = services;
    this.calls = calls;
  }

  /** What the workflow returns, or nothing once the run has halted and all that could still finish has. */
  drive<T>(prefix: string, workflow: (run: Run) => Promise<T>): Promise<T | undefined> {
    const { halt } = this.context;
    return new Promise((resolve) => {
      // A step that has just ended lets its workflow start the next, so idleness counts only once that has had its turn.
      this.onIdle = () => setImmediate(() => this.busy === 0 && halt.ending && resolve(undefined));
      halt.signal.addEventListener('abort', this.onIdle, { once: true });
      workflow(this.runAt(prefix)).then(resolve, (error) => {
        this.fault(error);
        this.onIdle();
      });
    });
  }

  private runAt(prefix: string): Run {
    const { context, services } = this;
    const { journal, state, halt } = context;
    const keyOf = (name: string): string => {
      const key = `${prefix}/${name}`;
      if (this.used.has(key)) throw new Error(`The step ${key} is named twice.`);
      this.used.add(key);
      return key;
    };
    /** `action` must append the event that ends the step. */
    const once = async <T>(name: string, action: (key: string) => Promise<unknown>): Promise<T> => {
      const key = keyOf(name);
      if (!state.steps.has(key)) await this.perform(() => action(key));
      return structuredClone(state.steps.get(key)) as T;
    };
    const step: Run['step'] = (name, action) =>
      once(name, async (key) => {
        const value = await action(worldFor(context, services, key));
        // What a stop cut short, such as a test that it killed, is no result.
        if (halt.stopSignal.aborted) throw new Halted();
        services.questions.withdraw(key);
        journal.append({ type: 'step.done', key, value });
      });

    return {
      id: state.id,
      spec: state.spec,
      settings: state.settings,
      scope: (name) => this.runAt(`${prefix}/${name}`),
      step,
      look: (name, read) => step(name, () => read(state)),
      derive: (action) => this.perform(() => action(worldFor(context, services, prefix))),
      record: (name, ...facts) => {
        const key = keyOf(name);
        if (facts.length === 0 || state.steps.has(key)) return;
        context.reports.writeFrom(facts);
        journal.append({ type: 'facts.recorded', key, facts });
      },
      first: async (name, running) => {
        const key = keyOf(name);
        if (!state.steps.has(key)) {
          const value = await Promise.race([...running].map(([id, promise]) => promise.then(() => id)));
          journal.append({ type: 'step.done', key, value });
        }
        const id = state.steps.get(key) as string;
        const winner = running.get(id);
        if (!winner) throw new Error(`The journal names ${id} at ${key}, which is not running.`);
        running.delete(id);
        return winner;
      },
      agent: (name, call) => once<AgentOutcome>(name, (key) => this.calls.make(key, call)),
      lease: async (name, holder, commit) => ({
        ...(await once<Awaited<ReturnType<Run['lease']>>>(name, (key) => services.bench.lease(key, holder, commit))),
        holder,
      }),
      release: (name, workspace) => once(name, (key) => services.bench.release(key, workspace)),
      pause: (name, kind, reason) =>
        once(name, async (key) => {
          journal.append({ type: 'step.done', key });
          throw halt.pause(kind, reason);
        }),
    };
  }

  private async perform<T>(action: () => Promise<T>): Promise<T> {
    if (this.context.halt.stopSignal.aborted) return NEVER;
    this.busy++;
    try {
      return await action();
    } catch (error) {
      this.fault(error);
      return NEVER;
    } finally {
      if (--this.busy === 0 && this.context.halt.ending) this.onIdle();
    }
  }

  private fault(error: unknown): void {
    if (!(error instanceof Halted)) this.context.halt.fail(redact(messageOf(error), this.context.secrets));
  }
}
