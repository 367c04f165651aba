import type { PlanTask } from '../../plans/plan';
import { mayOverlap, type Scope } from '../../scopes/scope';

/** Puts the tasks with the longest chain of dependants first, and otherwise keeps the plan's order. */
export function byRemainingChain(tasks: PlanTask[]): PlanTask[] {
  const lengths = new Map<string, number>();
  const lengthOf = (id: string): number => {
    const known = lengths.get(id);
    if (known !== undefined) return known;
    const length =
      1 + Math.max(0, ...tasks.filter(({ depends }) => depends.includes(id)).map((task) => lengthOf(task.id)));
    lengths.set(id, length);
    return length;
  };
  return tasks.toSorted((a, b) => lengthOf(b.id) - lengthOf(a.id));
}

export function collide(a: Scope[], b: Scope[]): boolean {
  return a.some((one) => b.some((other) => mayOverlap(one, other)));
}

export interface Capacity {
  done: Set<string>;
  /** These tasks are in the merge queue. */
  merging: Set<string>;
  claimed: Scope[];
  slots: number;
}

/**
 * Picks up to `slots` pending tasks whose dependencies are merged and that can write beside `claimed`. A task that
 * others depend on keeps a slot while it waits only for the merge queue, or a less urgent task would take that slot.
 */
export function readyTasks(pending: PlanTask[], { done, merging, claimed, slots }: Capacity): PlanTask[] {
  const ready: PlanTask[] = [];
  const taken = [...claimed];
  const awaited = new Set(pending.flatMap(({ depends }) => depends));
  let kept = 0;
  for (const task of pending) {
    if (ready.length + kept >= slots) break;
    const missing = task.depends.filter((id) => !done.has(id));
    if (missing.length > 0) {
      if (awaited.has(task.id) && missing.every((id) => merging.has(id))) kept++;
    } else if (task.readonly || !collide([task.scope], taken)) {
      ready.push(task);
      if (!task.readonly) taken.push(task.scope);
    }
  }
  return ready;
}

/** Picks the first `count` tasks that can run without the others. */
export function firstTasks(tasks: PlanTask[], count: number, done: string[]): PlanTask[] {
  const kept = new Set(done);
  for (let taken = 0; taken < count; taken++) {
    const next = tasks.find(({ id, depends }) => !kept.has(id) && depends.every((dependency) => kept.has(dependency)));
    if (next) kept.add(next.id);
  }
  return tasks.filter(({ id }) => kept.has(id));
}
