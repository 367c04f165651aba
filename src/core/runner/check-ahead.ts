import pLimit from 'p-limit';
import { mergeUnseen } from '../git/merge';
import type { Fact } from '../journal/events';
import { slowCheck } from '../workflows/stages/integration';
import type { RunContext } from './context';
import type { GitWorktrees } from './worktrees';

/** This checks the run's branch as it would be with these tasks merged. */
interface Forecast {
  subjects: string[];
  /** One of its tasks has been reviewed and waits for it, so it is not started again for a task that comes later. */
  awaited: boolean;
  giveUp: AbortController;
  ended: Promise<void>;
}

/**
 * Checks the merge of green tasks while their reviewers read. Only a green tree is remembered, and the merge queue takes
 * it only for that very tree, so a wrong forecast costs no more than its own time. None of this is in the journal.
 */
export class CheckAhead {
  /** These tasks are green and not merged yet, each at this commit. */
  private readonly expected = new Map<string, string>();
  private forecasts: Forecast[] = [];
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly context: Pick<RunContext, 'state' | 'journal' | 'halt'>,
    private readonly worktrees: GitWorktrees,
  ) {
    context.journal.onEvent((event) => {
      if (event.type === 'facts.recorded') for (const fact of event.facts) this.follow(fact);
    });
  }

  /** Waits for the check that is under way for a task's merge, and returns the tasks that it covered. */
  async covering(subject: string): Promise<string[]> {
    for (;;) {
      const forecast = this.forecasts.find(({ subjects }) => subjects.includes(subject));
      if (!forecast) return [];
      forecast.awaited = true;
      await forecast.ended;
      if (!forecast.giveUp.signal.aborted) return forecast.subjects.filter((id) => this.expected.has(id));
    }
  }

  async close(): Promise<void> {
    this.expected.clear();
    this.giveUp(() => true);
    await this.inTurn(() => {});
  }

  private follow(fact: Fact): void {
    const { state } = this.context;
    switch (fact.kind) {
      case 'work.checked': {
        const task = state.tasks.find(({ id, status }) => id === fact.subject && status === 'running');
        const { green, commit } = fact.result;
        if (fact.of === 'work' && green && task?.head === commit && slowCheck(state)) this.expect(task.id, commit);
        else if (!green) this.drop(fact.subject);
        break;
      }
      case 'finding.raised':
        if (!fact.deferred) this.drop(fact.finding.subject);
        break;
      case 'task.done':
        this.expected.delete(fact.subject);
        this.giveUp(({ subjects }) => !subjects.some((id) => this.expected.has(id)));
        break;
      case 'work.committed':
      case 'task.blocked':
        this.drop(fact.subject);
    }
  }

  private expect(subject: string, commit: string): void {
    this.expected.set(subject, commit);
    this.giveUp(({ subjects, awaited }) => subjects.includes(subject) || !awaited);
    this.start();
  }

  private drop(subject: string): void {
    if (!this.expected.delete(subject)) return;
    this.giveUp(({ subjects }) => subjects.includes(subject));
    const isCovered = (id: string): boolean => this.forecasts.some(({ subjects }) => subjects.includes(id));
    if (![...this.expected.keys()].every(isCovered)) this.start();
  }

  private giveUp(isMeant: (forecast: Forecast) => boolean): void {
    for (const forecast of this.forecasts.filter(isMeant)) forecast.giveUp.abort();
    this.forecasts = this.forecasts.filter(({ giveUp }) => !giveUp.signal.aborted);
  }

  private start(): void {
    const giveUp = new AbortController();
    const heads = [...this.expected.values()];
    // Whatever goes wrong here goes wrong in the merge queue too, which knows what to do about it.
    const ended = this.inTurn(() => this.check(heads, giveUp.signal)).catch(() => {});
    this.forecasts.push({ subjects: [...this.expected.keys()], awaited: false, giveUp, ended });
  }

  private async check(heads: string[], givenUp: AbortSignal): Promise<void> {
    const { state, halt } = this.context;
    const [command, base] = [slowCheck(state), state.head];
    if (!command || !base || givenUp.aborted || halt.ending) return;
    await this.worktrees.borrow(base, async (worktree) => {
      await this.worktrees.checks.setUp(worktree);
      worktree.clean = false;
      const merged = await mergeUnseen(worktree.git, heads);
      if (merged && !givenUp.aborted) await this.worktrees.checks.ahead(worktree, merged, command, givenUp);
    });
  }
}
