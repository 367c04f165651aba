import type { PlanTask } from '../../plans/plan';
import { mayOverlap, type Scope } from '../../scope';

/** The tasks with the longest chain of dependants first, and otherwise in the plan's order. */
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

/** Up to `places` of the pending tasks whose dependencies are merged and that can write beside `claimed`. */
export function readyTasks(pending: PlanTask[], done: Set<string>, claimed: Scope[], places: number): PlanTask[] {
  const ready: PlanTask[] = [];
  const taken = [...claimed];
  for (const task of pending) {
    if (ready.length >= places) break;
    if (!task.depends.every((id) => done.has(id))) continue;
    if (!task.readonly && collide([task.scope], taken)) continue;
    ready.push(task);
    if (!task.readonly) taken.push(task.scope);
  }
  return ready;
}

/** The first `count` tasks that can run without the others. */
export function firstTasks(tasks: PlanTask[], count: number, done: string[]): PlanTask[] {
  const kept = new Set(done);
  for (let taken = 0; taken < count; taken++) {
    const next = tasks.find(({ id, depends }) => !kept.has(id) && depends.every((dependency) => kept.has(dependency)));
    if (next) kept.add(next.id);
  }
  return tasks.filter(({ id }) => kept.has(id));
}
