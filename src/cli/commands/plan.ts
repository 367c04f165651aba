import { resolve } from 'node:path';
import type { Plan, PlanTask } from '../../core/plans/plan';
import { loadPlan } from '../../core/plans/reader';
import { errorsIn, type Problem } from '../../core/problem';
import { count, oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { table } from '../table';
import type { Terminal } from '../terminal';

type CheckedTask = Pick<PlanTask, 'id' | 'goal' | 'depends' | 'readonly' | 'line'> &
  Pick<PlanTask['scope'], 'writable' | 'forbidden'> & { verify: string | null };

export function checkedPlan(
  file: string,
): Pick<Plan, 'title' | 'format'> & { tasks: CheckedTask[]; problems: Problem[] } {
  const { plan, problems } = loadPlan(file);
  const tasks = plan.tasks.map(({ id, goal, depends, scope, verify, readonly, line }) => {
    return {
      id,
      goal,
      depends,
      writable: scope.writable,
      forbidden: scope.forbidden,
      verify: verify ?? null,
      readonly,
      line,
    };
  });
  return { title: plan.title, format: plan.format, tasks, problems };
}

export function check(terminal: Terminal, [file]: [string]): number {
  const plan = checkedPlan(resolve(file));
  const { tasks, problems } = plan;
  const errors = errorsIn(problems).length;
  terminal.listProblems(problems);
  terminal.result(plan, (paint) => {
    if (errors > 0) return [paint('red', `This plan cannot run: it has ${count(errors, 'error')}.`)];
    if (plan.format === 'prose') {
      const verdict = 'This plan can run: it has no tasks, so the planner gets it as the design to follow.';
      return [paint('bold', oneLine(plan.title)), paint('green', verdict)];
    }
    const rows = tasks.map(({ id, goal, depends, writable, verify, readonly }) =>
      [id, goal, depends.join(', '), readonly ? 'nothing' : writable.join(', ') || 'anywhere', verify ?? ''].map(
        (cell, column) => oneLine(cell, column === 4 ? 1000 : 50) || '-',
      ),
    );
    return [
      paint('bold', oneLine(plan.title)),
      ...table([['TASK', 'GOAL', 'AFTER', 'WRITES', 'VERIFY'].map((title) => paint('dim', title)), ...rows]),
      paint('green', `This plan can run: ${count(tasks.length, 'task')} in the ${plan.format} format.`),
    ];
  });
  return errors > 0 ? EXIT.badInput : EXIT.done;
}
