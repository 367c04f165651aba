import { atOnce, type Steps } from './steps';
import type { BacklogTask } from './task';

const indexes = new WeakMap<BacklogTask[], Map<string, BacklogTask>>();

/** Ids in `met` count as done, and neither they nor those in `skip` are taken. */
export interface Exceptions {
  met?: Set<string>;
  skip?: Set<string>;
}

export function isReady(task: BacklogTask, tasks: BacklogTask[], { met, skip }: Exceptions): boolean {
  if (task.status !== 'backlog' || skip?.has(task.id) || met?.has(task.id)) return false;
  return waitsFor(task, tasks).every((id) => met?.has(id));
}

/** Returns the task to take now. */
export function nextTask(tasks: BacklogTask[], exceptions: Exceptions = {}): BacklogTask | undefined {
  let best: { task: BacklogTask; rank: string } | undefined;
  for (const task of tasks) {
    if (!isReady(task, tasks, exceptions)) continue;
    const rank = rankOf(task);
    if (!best || rank < best.rank) best = { task, rank };
  }
  return best?.task;
}

/** Returns the dependencies that are not done, and what else it awaits. Pass the same, unchanged array each time. */
export function waitsFor(task: BacklogTask, tasks: BacklogTask[]): string[] {
  const byId = indexes.get(tasks) ?? new Map(tasks.map((each) => [each.id, each]));
  indexes.set(tasks, byId);
  const unmet = task.dependencies.filter((id) => byId.get(id)?.status !== 'done' && !task.metElsewhere?.includes(id));
  return task.awaits ? [...unmet, task.awaits] : unmet;
}

/**
 * Returns the tasks whose status is `backlog`, in the order that a scheduler would take them if each succeeded. Tasks
 * that wait for an active, blocked or missing task, or for each other, come last.
 */
export function queueOrder(tasks: BacklogTask[]): BacklogTask[] {
  return atOnce(queueInSteps(tasks));
}

export function* queueInSteps(tasks: BacklogTask[]): Steps<BacklogTask[]> {
  const ranked = yield* byRank(tasks.filter(({ status }) => status === 'backlog'));
  const unmet: number[] = [];
  const dependants = new Map<string, number[]>();
  for (const [place, task] of ranked.entries()) {
    const waits = waitsFor(task, tasks);
    unmet.push(waits.length);
    for (const id of waits) {
      if (!dependants.get(id)?.push(place)) dependants.set(id, [place]);
    }
    yield;
  }
  // This holds indexes into `ranked`, with the best at the end.
  const ready = [...unmet.keys()].filter((place) => unmet[place] === 0).reverse();
  const queue: BacklogTask[] = [];
  for (let place = ready.pop(); place !== undefined; place = ready.pop()) {
    const task = ranked[place] as BacklogTask;
    queue.push(task);
    for (const dependant of dependants.get(task.id) ?? []) {
      unmet[dependant] = (unmet[dependant] ?? 0) - 1;
      if (unmet[dependant] === 0) ready.splice(ready.findLastIndex((other) => other > dependant) + 1, 0, dependant);
      yield;
    }
  }
  return queue.concat(ranked.filter((_, place) => unmet[place] !== 0));
}

/** Sorts by priority, then by the number in the id. */
export function* byRank(tasks: BacklogTask[]): Steps<BacklogTask[]> {
  const ranked: { task: BacklogTask; rank: string }[] = [];
  for (const task of tasks) {
    ranked.push({ task, rank: rankOf(task) });
    yield;
  }
  ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1));
  yield;
  return ranked.map(({ task }) => task);
}

function rankOf({ priority, id }: BacklogTask): string {
  const numbers = id.match(/\d+/g)?.map((digits) => digits.padStart(20, '0'));
  return [priority, numbers?.join('.') ?? 'none', id].join(' ');
}
