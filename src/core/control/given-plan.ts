import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Assignment } from '../backlog/task';
import type { RunSpec } from '../journal/events';
import { pathWithin } from '../path-within';
import { loadPlan } from '../plans/reader';
import { describeProblem, errorsIn, InputError } from '../problem';
import { designText } from '../prompts/planning';
import { compose } from '../prompts/sections';
import type { Host } from './host';

export type GivenPlan = NonNullable<RunSpec['plan']>;

/** Kiro and OpenSpec keep these beside a `tasks.md`, whose tasks refer to them. */
const DESIGN_DOCUMENTS = ['proposal.md', 'requirements.md', 'design.md'];

/** Reads the plan that a person has named. Throws an `InputError` if it cannot run. */
export function givenPlan(root: string, file: string, host: Host): GivenPlan {
  const { text, plan, problems } = loadPlan(file);
  if (errorsIn(problems).length > 0) throw new InputError('The plan cannot run.', errorsIn(problems));
  for (const problem of problems) host.notify(describeProblem(problem));
  if (plan.format === 'prose')
    host.notify(`${basename(file)} has no tasks, so the planner gets it as the design to follow.`);
  if (plan.format !== 'checklist') return { file, text, plan };
  const beside = DESIGN_DOCUMENTS.map((name) => join(dirname(file), name)).filter((path) => existsSync(path));
  const paths = beside.flatMap((path) => pathWithin(root, path) ?? []);
  const design = paths.length > 0 && `The plan's requirements and design are in ${paths.join(', ')}.`;
  return { file, text, plan: { ...plan, constraints: compose(plan.constraints, design) } };
}

/** A plan with tasks runs as it is. One in prose is only the goal's text, so the run is planned like any other. */
export function withPlan(given: GivenPlan, task: Assignment | undefined): Pick<RunSpec, 'assignment' | 'plan'> {
  const { title, format } = given.plan;
  if (format === 'prose') return { assignment: { title, ...task, text: compose(task?.text, designText(given.text)) } };
  return { plan: given, assignment: task ?? { title, text: `Carry out this plan:\n\n${given.text}` } };
}
