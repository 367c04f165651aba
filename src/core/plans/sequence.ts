import type { DraftTask } from './draft';

export interface Entry {
  task: DraftTask;
  parallel: boolean;
  /** Tasks under one heading or one parent have the same stage. */
  stage: unknown;
}

/** Each step waits for the one before it. A step is one task, or adjacent `[P]` tasks under one heading. */
export function addOrder(entries: Entry[]): void {
  const steps: DraftTask[][] = [];
  for (const [at, { task, parallel, stage }] of entries.entries()) {
    const above = entries[at - 1];
    if (parallel && above?.parallel && above.stage === stage) steps.at(-1)?.push(task);
    else steps.push([task]);
  }
  for (const [at, step] of steps.entries()) {
    const before = (steps[at - 1] ?? []).map(({ id }) => id);
    // Between two wide steps, the first task waits for all and the others wait for it, so the links stay few.
    const gate = before.length * step.length > 4 * (before.length + step.length) ? step[0] : undefined;
    const lastWriter = new Map<string, string>();
    for (const task of step) {
      const sameFile = task.scope.writable.flatMap((path) => lastWriter.get(path) ?? []);
      for (const path of task.scope.writable) lastWriter.set(path, task.id);
      task.depends = [...(gate && gate !== task ? [gate.id] : before), ...sameFile, ...task.depends];
    }
  }
}

/** A range such as T3..T7 stands for the open tasks from the one to the other, in the file's order. */
export function fillRanges(tasks: DraftTask[], open: DraftTask[]): void {
  const lineOf = new Map(tasks.map(({ id, line }) => [id, line]));
  for (const task of open) {
    const named = [...new Set(task.depends)].map((each) => each.split('..'));
    const spans = named.filter((ends) => ends.length > 1).map((ends) => ends.map((id) => lineOf.get(id)));
    const inside = ({ line }: DraftTask): boolean =>
      spans.some(([from = line + 1, to = 0]) => line >= from && line <= to);
    task.depends = [...(spans.length > 0 ? open.filter(inside) : []).map(({ id }) => id), ...named.flat()];
  }
}
