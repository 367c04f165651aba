import type { Fact } from '../journal/events';
import type { AgentCall, AgentOutcome, Run } from '../workflows/run';
import type { LeasedWorktree, World } from '../workflows/world';
import type { RunContext } from './context';
import { Halted } from './halt';
import { whenState } from './state-changes';

/** Steps have their effects through these. `agent`, `lease` and `release` append the event that ends their step. */
export interface Effects {
  worldAt(key: string): World;
  agent(key: string, call: AgentCall): Promise<void>;
  lease(key: string, holder: string, commit: string): Promise<void>;
  release(key: string, worktree: LeasedWorktree): Promise<void>;
  withdrawQuestion(key: string): void;
  writeReports(facts: Fact[]): void;
}

const NEVER = new Promise<never>(() => {});

/** Runs one job's workflow, with its steps memoised in the journal. */
export class Steps {
  private readonly used = new Set<string>();
  private busy = 0;
  private onIdle = (): void => {};

  constructor(
    private readonly context: Pick<RunContext, 'state' | 'journal' | 'halt'>,
    private readonly effects: Effects,
  ) {}

  /** Returns the workflow's result, or undefined once the run has halted and its last busy step has ended. */
  drive<T>(prefix: string, workflow: (run: Run) => Promise<T>): Promise<T | undefined> {
    const { halt } = this.context;
    return new Promise((resolve) => {
      // A step that has just ended may let its workflow start another, so this looks one turn later.
      this.onIdle = () => setImmediate(() => this.busy === 0 && halt.ending && resolve(undefined));
      halt.signal.addEventListener('abort', this.onIdle, { once: true });
      workflow(this.runAt(prefix)).then(resolve, (error) => {
        halt.failOn(error);
        this.onIdle();
      });
    });
  }

  private runAt(prefix: string): Run {
    const { context, effects } = this;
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
        const value = await action(effects.worldAt(key));
        // What a stop cut short, such as a test that it killed, is no result.
        if (halt.stopSignal.aborted) throw new Halted();
        effects.withdrawQuestion(key);
        journal.append({ type: 'step.done', key, value });
      });

    return {
      id: state.id,
      spec: state.spec,
      settings: state.settings,
      nested: (name) => this.runAt(`${prefix}/${name}`),
      step,
      read: (name, read) => step(name, () => read(state)),
      derive: (action) => this.perform(() => action(effects.worldAt(prefix))),
      record: (name, ...facts) => {
        const key = keyOf(name);
        if (facts.length === 0 || state.steps.has(key)) return;
        effects.writeReports(facts);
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
      nextWord: (seen) => whenState(context, ({ words }) => words > seen),
      agent: (name, call) => once<AgentOutcome>(name, (key) => effects.agent(key, call)),
      lease: async (name, holder, commit) => ({
        ...(await once<LeasedWorktree>(name, (key) => effects.lease(key, holder, commit))),
        holder,
      }),
      release: (name, worktree) => once(name, (key) => effects.release(key, worktree)),
      pause: (name, kind, reason) =>
        once(name, async (key) => {
          journal.append({ type: 'step.done', key });
          throw halt.pause(kind, reason);
        }),
      fail: (name, reason) =>
        once(name, async (key) => {
          journal.append({ type: 'step.done', key });
          throw halt.fail(reason);
        }),
    };
  }

  private async perform<T>(action: () => Promise<T>): Promise<T> {
    if (this.context.halt.stopSignal.aborted) return NEVER;
    this.busy++;
    try {
      return await action();
    } catch (error) {
      this.context.halt.failOn(error);
      return NEVER;
    } finally {
      if (--this.busy === 0 && this.context.halt.ending) this.onIdle();
    }
  }
}
