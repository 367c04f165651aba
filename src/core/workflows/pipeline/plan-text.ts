import type { Plan, PlanTask } from '../../plans/plan';
import { nextNumber } from '../../prompts/planning';

const HEADING = /^(#{2,4}\s+)([\w.-]+)(?=:)/gm;
const DEPENDS = /^\s*[-*]\s+\W*depends\b.*$/gim;

/** Gives new ids to the tasks of a replan that reuse the id of a task which they supersede. */
export function withFreshIds(text: string, superseded: string[], done: string[]): string {
  const ids = [...text.matchAll(HEADING)].map(([, , id = '']) => id);
  const first = nextNumber([...ids, ...superseded, ...done].map((id) => ({ id })));
  const reused = [...new Set(ids)].filter((id) => superseded.includes(id));
  const renamed = (id: string): string => (reused.includes(id) ? `T${first + reused.indexOf(id)}` : id);
  return text
    .replace(HEADING, (_, hashes: string, id: string) => hashes + renamed(id))
    .replace(DEPENDS, (line) => line.replace(/[\w.-]*\w/g, renamed));
}

/** Returns the plan's text with only these of its tasks. */
export function withOnly(text: string, plan: Plan, kept: PlanTask[]): string {
  const ownerOf = (line: number): PlanTask | undefined => plan.tasks.findLast((task) => task.line <= line);
  return text
    .split('\n')
    .filter((_, index) => {
      const owner = ownerOf(index + 1);
      return !owner || kept.includes(owner);
    })
    .join('\n');
}
