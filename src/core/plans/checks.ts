import { forbidsAllOf, pathProblem } from '../scopes/scope';
import type { DraftTask, Report } from './draft';
import { PLAN_LIMITS } from './limits';
import { isPlaceholder, placeholderIn, placeholderMessage } from './placeholders';
import type { PlanTask } from './plan';

const SAFE_ID = /^[a-z0-9][\w-]*(\.[a-z]?\d[\w-]*)*$/i;

/**
 * Reports every problem that keeps the tasks from running, and returns the tasks that are still to do. Their `depends`
 * use each id's own spelling, and leave out tasks marked as done. `finished` holds ids from the run's earlier plan.
 */
export function checkTasks(drafts: DraftTask[], finished: string[], report: Report): PlanTask[] {
  const earlier = new Map(finished.map((id) => [id.toLowerCase(), id]));
  const byId = new Map<string, DraftTask>();
  for (const task of drafts) {
    const first = byId.get(task.id.toLowerCase());
    if (!first) byId.set(task.id.toLowerCase(), task);
    else if (!first.done || !task.done) report(task.line, `The id ${task.id} is already used on line ${first.line}.`);
  }
  const open = drafts.filter(({ done }) => !done);
  const needs = new Map<DraftTask, DraftTask[]>();
  const tasks = open.map((draft) => {
    const { done: _, lines, ...task } = draft;
    if (earlier.has(task.id.toLowerCase())) {
      report(task.line, `The id ${task.id} belongs to a finished task. Give this task a new id.`);
    }
    checkHeading(draft, report);
    checkPaths(draft, report);
    const depends = new Set<string>();
    const needed = new Set<DraftTask>();
    for (const name of task.depends) {
      const [other, finishedId] = [byId.get(name.toLowerCase()), earlier.get(name.toLowerCase())];
      if (finishedId) depends.add(finishedId);
      else if (!other) report(lines.depends ?? task.line, `${task.id} depends on ${name}, which is not in the plan.`);
      else if (!other.done) {
        depends.add(other.id);
        needed.add(other);
      }
    }
    needs.set(draft, [...needed]);
    return { ...task, depends: [...depends] };
  });
  checkCycles(needs, report);
  return tasks;
}

function checkHeading({ id, goal, line }: DraftTask, report: Report): void {
  if (id.length > PLAN_LIMITS.idLength || !SAFE_ID.test(id)) {
    report(line, `"${id}" cannot be an id. Use up to ${PLAN_LIMITS.idLength} letters, digits, "-" and "_", as in T1.`);
  }
  const placeholder = isPlaceholder(goal) ? goal : placeholderIn(goal);
  if (goal === '') report(line, `${id} does not say what to do. Write its goal after the id.`);
  else if (placeholder) report(line, placeholderMessage(placeholder, id));
}

function checkPaths({ id, files, scope, readonly, line, lines }: DraftTask, report: Report): void {
  const lists = { files, writable: scope.writable, forbidden: scope.forbidden };
  let valid = true;
  for (const key of ['files', 'writable', 'forbidden'] as const) {
    const refuse = (message: string): void => {
      valid = false;
      report(lines[key] ?? line, message);
    };
    if (lists[key].length > PLAN_LIMITS.paths) {
      refuse(`${id} lists more than ${PLAN_LIMITS.paths} paths, which is the limit. Use a folder or a glob.`);
      continue;
    }
    for (const path of lists[key]) {
      const problem = pathProblem(path);
      // Forbidding .git only says what holds anyway.
      if (problem && !(key === 'forbidden' && problem.includes('.git')))
        refuse(`In ${id}, the path ${path} ${problem}.`);
    }
  }
  if (!valid || readonly || scope.forbidden.length === 0) return;
  const advice =
    lines.writable === lines.files ? ' With no "writable", all of "files" is writable: add "writable".' : '';
  for (const path of scope.writable.filter((entry) => forbidsAllOf(scope.forbidden, entry))) {
    report(lines.forbidden ?? line, `In ${id}, ${path} is both writable and forbidden.${advice}`);
  }
}

/** Reports one cycle for each group of tasks that has any. It does not recurse, so a chain may be of any length. */
function checkCycles(needs: Map<DraftTask, DraftTask[]>, report: Report): void {
  const cleared = new Set<DraftTask>();
  for (const start of needs.keys()) {
    const path = cleared.has(start) ? [] : [{ task: start, next: 0 }];
    const onPath = new Set([start]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const other = needs.get(top.task)?.[top.next++];
      if (!other) {
        cleared.add(top.task);
        onPath.delete(top.task);
        path.pop();
      } else if (onPath.has(other)) {
        const cycle = path.slice(path.findIndex(({ task }) => task === other)).map(({ task }) => task.id);
        const message = `The dependencies form a cycle: ${[...cycle, other.id].join(' → ')}.`;
        report(
          other.lines.depends ?? other.line,
          cycle.length === 1 ? `${other.id} depends on itself, which is a cycle.` : message,
        );
        for (const { task } of path.splice(0)) cleared.add(task);
      } else if (!cleared.has(other)) {
        onPath.add(other);
        path.push({ task: other, next: 0 });
      }
    }
  }
}
