import { resolve } from 'node:path';
import { loadPlan } from '../../core/plans/reader';
import { errorsIn } from '../../core/problem';
import { count, oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { table } from '../table';
import type { Terminal } from '../terminal';

export function check(terminal: Terminal, [file]: [string]): number {
  const { plan, problems } = loadPlan(resolve(file));
  const errors = errorsIn(problems).length;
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
  terminal.listProblems(problems);
  terminal.result({ title: plan.title, format: plan.format, tasks, problems }, (paint) => {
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
