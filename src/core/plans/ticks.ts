import type { Plan, PlanTask } from './plan';
import { readPlan } from './reader';

/** Returns all that a task asks for. Its id, its place, its ticks and the layout of its text make no difference. */
export function wordingOf({ goal, details, accept, verify, readonly, files, scope, rules }: PlanTask): string {
  const plain = (text: string): string =>
    text
      .replace(/\[[ x~/-]?\]|✅|^\s*([-*_])\1{2,}\s*$/gim, '')
      .replace(/\s+/g, ' ')
      .trim();
  return JSON.stringify([[goal, details, accept].map(plain), verify, readonly, files, scope, rules]);
}

/** Ticks these tasks of a plan in its text, and returns that text with the plan that is left. */
export function withTicked(text: string, plan: Plan, done: PlanTask[]): { text: string; plan: Plan } {
  const lines = text.split(/\r\n?|\n/);
  const isList = plan.format === 'checklist' || plan.format === 'spec-kit';
  const left = new Set(plan.tasks.filter((task) => !done.includes(task)).map(({ line }) => line));
  const ticked = new Set<number>();
  // Once its subtasks are ticked, a parent's own box stands for work, so it is ticked in the next round.
  for (let tasks = plan.tasks; ; ) {
    const due = tasks.filter(({ line }) => !left.has(line) && !ticked.has(line));
    if (due.length === 0) return { text: lines.join('\n'), plan: { ...plan, tasks } };
    for (const { line } of due) {
      const source = lines[line - 1] ?? '';
      lines[line - 1] = isList
        ? source.replace(/\[.?\]/, '[x]')
        : source.replace(/^(\s*(?:#+\s+)?)(\[ \]\s*)?/, '$1[x] ');
      ticked.add(line);
    }
    tasks = readPlan(lines.join('\n'), '').plan.tasks;
  }
}
