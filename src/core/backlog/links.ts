import type { Problem } from '../problem';
import type { Steps } from './steps';
import type { BacklogProblem, BacklogTask } from './task';
import { errorAt } from './task-file';

/** Of two tasks with one id, the one that is furthest along is listed, so that finished work is not taken again. */
const PROGRESS = { backlog: 0, active: 1, blocked: 2, done: 3 };

export function* withoutDuplicates(tasks: BacklogTask[], problems: BacklogProblem[]): Steps<BacklogTask[]> {
  const byId = new Map<string, BacklogTask>();
  for (const task of tasks) {
    const other = byId.get(task.id.toLowerCase());
    const [kept, dropped] = !other || PROGRESS[task.status] > PROGRESS[other.status] ? [task, other] : [other, task];
    byId.set(task.id.toLowerCase(), kept);
    if (dropped) {
      const message = `Duplicate id ${dropped.id}: ${kept.file}:${kept.line} has it too. Give this task another id.`;
      problems.push({ ...errorAt(dropped.file, dropped.line, message), duplicateId: dropped.id });
    }
    yield;
  }
  return [...byId.values()];
}

export type FindTask = (id: string, format?: BacklogTask['format']) => BacklogTask | undefined;

/**
 * Finds the task that an id means, in any letter case. Within a format the number is enough where the prefix cannot
 * tell tasks apart: it is left out, is spelled another way, or is an older one of a Backlog.md project.
 */
export function* taskFinder(tasks: BacklogTask[]): Steps<FindTask> {
  const byId = new Map<string, BacklogTask>();
  const byNumber = new Map<string, BacklogTask | undefined>();
  for (const task of tasks) {
    byId.set(task.id.toLowerCase(), task);
    const key = numberKey(task.id, task.format);
    if (key) byNumber.set(key, byNumber.has(key) ? undefined : task);
    yield;
  }
  return (id, format) => {
    const exact = byId.get(id.toLowerCase());
    if (!format || exact?.format === format) return exact;
    const numbered = byNumber.get(numberKey(id, format) ?? '');
    return /^\d/.test(id) ? (numbered ?? exact) : (exact ?? numbered);
  };
}

function numberKey(id: string, format: BacklogTask['format']): string | undefined {
  const number = (format === 'backlog-md' ? /^(?:[a-z]+-)?([\d.]+)$/i : /^(?:task[ _-]?|#)?([\d.]+)$/i).exec(id)?.[1];
  return number && `${format} ${number.replace(/\b0+(?=\d)/g, '')}`;
}

/** Spells each dependency as its task does, and warns of those that can never be met. */
export function* withLinks(
  tasks: BacklogTask[],
  isCompleted: (id: string) => boolean,
  problems: Problem[],
): Steps<BacklogTask[]> {
  const find = yield* taskFinder(tasks);
  const waitsOf = yield* familyLinks(tasks, find);
  const linked: BacklogTask[] = [];
  for (const task of tasks) {
    const dependencies = [...new Set(waitsOf(task))];
    const absent = dependencies.filter((id) => !find(id));
    const metElsewhere = absent.filter(isCompleted);
    const missing = absent.filter((id) => !metElsewhere.includes(id));
    if (missing.length > 0 && task.status === 'backlog') {
      problems.push(warning(task, `${task.id} waits for ${missing.join(', ')}, which the backlog does not have.`));
    }
    linked.push({ ...task, dependencies, ...(metElsewhere.length > 0 && { metElsewhere }) });
    yield;
  }
  yield* warnOfCycles(linked, problems);
  return linked;
}

/**
 * Returns a function that lists what a task waits for. A parent waits for its subtasks, and they wait for whatever it
 * does. A subtask that names its parent as a dependency is meant to follow it, and does.
 */
function* familyLinks(tasks: BacklogTask[], find: FindTask): Steps<(task: BacklogTask) => string[]> {
  const named = ({ dependencies, format }: BacklogTask): string[] =>
    dependencies.map((id) => find(id, format)?.id ?? id);
  const parentOf = ({ parent, format }: BacklogTask): BacklogTask | undefined =>
    parent === undefined ? undefined : find(parent, format);
  const subtasks = new Map<BacklogTask, BacklogTask[]>();
  for (const task of tasks) {
    const parent = parentOf(task);
    if (parent && parent !== task && !subtasks.get(parent)?.push(task)) subtasks.set(parent, [task]);
    yield;
  }
  const ancestorsOf = (task: BacklogTask): BacklogTask[] => {
    const line = new Set([task]);
    for (let above = parentOf(task); above && !line.has(above) && line.size < 10; above = parentOf(above))
      line.add(above);
    return [...line].slice(1);
  };
  const followers = new Set<BacklogTask>();
  for (const [parent, family] of subtasks) {
    // Whatever waits for a follower follows too, or the parent would wait for itself.
    const followed = new Set([parent.id]);
    for (const task of family.toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }))) {
      if (named(task).some((id) => followed.has(id))) followed.add(task.id);
      if (followed.has(task.id)) followers.add(task);
      yield;
    }
  }
  return (task) => {
    const inherited = ancestorsOf(task).flatMap((ancestor) =>
      named(ancestor).filter((id) => {
        const other = find(id);
        return ancestor.status !== 'done' && !(other && ancestorsOf(other).includes(ancestor));
      }),
    );
    const own = (subtasks.get(task) ?? []).filter((subtask) => !followers.has(subtask));
    return [...named(task), ...inherited, ...own.map(({ id }) => id)];
  };
}

function* warnOfCycles(tasks: BacklogTask[], problems: Problem[]): Steps<void> {
  const unvisited = new Map<string, BacklogTask>();
  for (const task of tasks) if (task.status !== 'done' && task.dependencies.length > 0) unvisited.set(task.id, task);
  yield;
  for (const start of unvisited.values()) {
    const path = [{ task: start, next: 0, warned: false }];
    const depthOf = new Map([[start.id, 0]]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      yield;
      const id = top.task.dependencies[top.next++];
      const [depth, task] = id === undefined ? [] : [depthOf.get(id), unvisited.get(id)];
      if (id === undefined) {
        unvisited.delete(top.task.id);
        depthOf.delete(top.task.id);
        path.pop();
      } else if (depth !== undefined && !top.warned) {
        top.warned = true;
        const ids = path.slice(depth, depth + 10).map((step) => step.task.id);
        const cycle = [...ids, ...(path.length - depth > 10 ? ['…'] : []), id].join(' → ');
        problems.push(warning(top.task, `The dependencies form a cycle, so none of these is taken: ${cycle}.`));
      } else if (task && depth === undefined) {
        depthOf.set(id, path.length);
        path.push({ task, next: 0, warned: false });
      }
    }
  }
}

function warning({ file, line }: BacklogTask, message: string): Problem {
  return { file, line, message, severity: 'warning' };
}
