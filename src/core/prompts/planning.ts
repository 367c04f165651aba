import type { RunSpec } from '../journal/events';
import type { Task } from '../journal/state';
import { rolePrompt } from './pipeline-roles';
import { bullets, compose, fenced, section, taskSections } from './sections';

export const MAX_QUESTIONS = 5;
export const MAX_PLANNED_TASKS = 20;

const FORMAT = `# A title for the whole change

## Global Constraints
What holds for every task: conventions, names that tasks share, what must not change.

### T1: What this task achieves, as a commit subject
- files: the files to read first, with commas between
- accept: what is observably true when it is done, with exact names and values
- verify: one shell command that passes once the task is done, and fails before it if behaviour changes
- readonly: false
- writable: every path or glob that it may create or change, its tests too
- forbidden: paths that it must leave alone, or -
- depends: the ids of tasks whose results it needs, or -

Anything else that the implementer needs: signatures, edge cases, an example to follow.`;

const PLANNER = `You turn a goal into a plan that other agents will carry out. You change nothing.

Each task goes to an implementer that sees only the goal, that task, the global constraints and the reports of the tasks it depends on. Muster holds it to \`writable\`, runs \`verify\` itself, and has the result reviewed against \`accept\`. So:

- Read the code before you plan. Name real files, and use the project's own test runner in \`verify\`. It runs in a freshly set-up folder, so a tool that it needs must be one that the set-up installs. What \`accept\` says of a check, such as that the types pass, is shown only if \`verify\` runs it.
- A task is about ten minutes of work and can be accepted by itself. A small goal is one task. Plan ${MAX_PLANNED_TASKS} at most.
- Tasks run side by side when neither depends on the other and their \`writable\` sets cannot overlap. Keep scopes narrow but complete, and add a dependency only where one task needs another's result.
- An implementer can ask for a path that you missed, but never gets a \`forbidden\` one, so forbid only what must not change. Test and lint configuration can be changed only where \`writable\` names it.
- A task that adds a dependency needs the manifest in \`writable\`. The lockfile follows by itself.
- Spell out any name or signature that two tasks share, the same way in both.
- \`readonly: true\` makes a task an investigation whose report goes to the tasks that depend on it. It needs no \`verify\`.
- A refactoring or a document needs no new test: the existing tests are its \`verify\`.
- If the code already meets the goal, plan one task that checks that. Its implementer can report that no change is needed, and a reviewer judges the claim.
- Plan what was asked and no more. Leave no placeholder such as TBD.

Write the plan in exactly this form:

${fenced(FORMAT, 'markdown')}

Reply with \`plan\`, the whole text. If the repository is too large to learn what you need yourself, you may first reply once with \`questions\` instead: up to ${MAX_QUESTIONS}, each about the code, and explorers will answer them.`;

const PLAN_REVIEWER = `You check a plan before any work is paid for. Each task will go to an implementer that sees only the goal, that task, the global constraints and the reports of the tasks it depends on. Muster has already checked the plan's form, ids, dependencies and paths. You check what code cannot:

- Every requirement of the goal is covered by some task, and no task goes beyond the goal.
- Names, signatures and file paths agree across tasks, and with the code as it is.
- Each \`accept\` can be decided as true or false, and its \`verify\` would show any change of behaviour in it.
- Each task is about ten minutes of work, and its \`writable\` has every file that it must touch. A lockfile comes with its manifest.

A problem is something that would make a task fail or the goal be missed. Taste and wording are not problems. Reply with \`problems\`, each naming its task and what to change. An empty list passes the plan.`;

const EXPLORER = `You answer one question about this repository for another agent, who will rely on you without checking. You change nothing.

Give the answer first, then the evidence as \`path:line\`, with exact names and signatures. Say what you looked for and did not find. Put all of it in \`summary\`, with \`status\` DONE, or BLOCKED if the repository cannot answer it.`;

/** Returns the goal of a run that was given a plan in prose. */
export function designText(design: string): string {
  return compose(
    'Carry out this design. The person has chosen it, so keep to its approach, its names and its order, and leave out ' +
      'what it marks as done or as for later. A task that is planned from it must repeat the details that it needs.',
    fenced(design, 'markdown'),
  );
}

export interface Replanning {
  plan: string;
  tasks: Task[];
}

function goalSections(spec: RunSpec, check: string | undefined, replanning?: Replanning): string {
  return compose(
    taskSections({ task: spec.assignment, constraints: spec.constraints }),
    section('The Project’s Check', check && `Muster runs \`${check}\` on each merged result, and it must stay green.`),
    replanning && replanSections(replanning),
  );
}

function replanSections({ plan, tasks }: Replanning): string {
  const lines = (wanted: (task: Task) => boolean, note: (task: Task) => string | undefined): string[] =>
    tasks.filter(wanted).map((task) => `${task.id}: ${task.planned.goal}. ${note(task) ?? ''}`.trim());
  return compose(
    section('The Plan So Far', fenced(plan, 'markdown')),
    section(
      'Finished, and in the Files',
      lines(
        ({ status, reverted }) => status === 'done' && !reverted,
        ({ report }) => report?.slice(0, 1000),
      ),
    ),
    section(
      'Unfinished, and Not in the Files',
      lines(
        ({ status, reason }) => status !== 'done' && (status !== 'superseded' || reason !== undefined),
        ({ reason }) => (reason ? `It was blocked: ${reason.slice(0, 4000)}` : 'It did not get to run.'),
      ),
    ),
    section(
      'Replanning',
      'The new plan covers only what is unfinished, and what the person asks for below, if anything. It must not fail ' +
        `in the same way: split a task, give it the scope that it lacked, or take another approach. Its ids start at T${nextNumber(tasks)}. It may depend on finished tasks.`,
    ),
  );
}

export function nextNumber(tasks: { id: string }[]): number {
  return Math.max(0, ...tasks.map(({ id }) => Number(/\d+/.exec(id)?.[0] ?? 0))) + 1;
}

export function plannerPrompt(spec: RunSpec, check: string | undefined, replanning?: Replanning): string {
  return rolePrompt(spec.skill, 'planner', PLANNER, goalSections(spec, check, replanning));
}

export function answersPrompt(answers: { question: string; answer: string }[]): string {
  return compose(
    ...answers.map(({ question, answer }, index) =>
      section(`Question ${index + 1}`, compose(question, fenced(answer))),
    ),
    'Now reply with `plan`. There are no more explorers.',
  );
}

export function revisePrompt(plan: string, problems: string[]): string {
  return compose(
    section('The Plan as It Stands', fenced(plan, 'markdown')),
    section('What Must Change', bullets(problems)),
    'Change that and keep the rest. Reply with `plan`, the whole text again.',
  );
}

export function planReviewerPrompt(
  spec: RunSpec,
  check: string | undefined,
  plan: string,
  replanning?: Replanning,
): string {
  const own = [goalSections(spec, check, replanning), section('The Plan to Check', fenced(plan, 'markdown'))];
  return rolePrompt(spec.skill, 'plan-reviewer', PLAN_REVIEWER, ...own);
}

export function explorerPrompt(spec: RunSpec, question: string, goal?: string): string {
  const purpose = section('The Goal That It Serves', goal && fenced(goal));
  return rolePrompt(spec.skill, 'explorer', EXPLORER, purpose, section('Question', question));
}
