import type { Plan } from '../../plans/plan';
import { goalOf } from '../../prompts/building';
import {
  answersPrompt,
  explorerPrompt,
  MAX_PLANNED_TASKS,
  MAX_QUESTIONS,
  plannerPrompt,
  planReviewerPrompt,
  type Replanning,
  revisePrompt,
} from '../../prompts/planning';
import type { Role } from '../../roles';
import { budgetsOf } from '../../skills/skill';
import type { AgentCall, Run } from '../run';
import { type Consulted, consult, continuing } from '../stages/consult';
import { PLAN_REVIEW, PLANNING, REPORT, requiring } from '../stages/replies';
import type { Blocked } from '../stages/work';
import { firstTasks } from './order';
import { withFreshIds, withOnly } from './plan-text';

const MAX_SENT_BACK = 2;
const A_PLAN = requiring(PLANNING, ({ plan }) => (plan?.trim() ? undefined : 'it must hold the plan now'));

/** Every step of one planning round shares this. */
export interface PlanningRound {
  /** The first plan is round 0. */
  round: number;
  head: string;
  check?: string;
  replanning?: Replanning;
  /** Earlier plans have used the ids in `done` and `superseded`. */
  done: string[];
  superseded: string[];
  /** The planner goes on in this conversation. */
  conversation?: string;
}

export interface Draft {
  text: string;
  plan: Plan;
  /** The plan reviewer still objects to these. */
  doubts: string[];
}

function readerCall(planning: PlanningRound, role: Role, prompt: string, log: string = role): AgentCall {
  return {
    role,
    subject: '',
    name: log.replace(/-(?=\d)/, ' '),
    log,
    prompt,
    access: 'read',
    commit: planning.head,
  };
}

/** The planner writes a plan, having first sent explorers if it wants to. */
export async function draftPlan(run: Run, planning: PlanningRound): Promise<Draft | Blocked> {
  const call = readerCall(planning, 'planner', plannerPrompt(run.spec, planning.check, planning.replanning));
  let planned = await consult(run, 'planner', call, PLANNING);
  if ('value' in planned && !planned.value.plan?.trim()) {
    const questions = planned.value.questions?.slice(0, MAX_QUESTIONS) ?? [];
    const answers = await Promise.all(questions.map((question, index) => explore(run, planning, question, index + 1)));
    planned = await consult(
      run,
      'planner-informed',
      continuing(call, planned.conversation, answersPrompt(answers)),
      A_PLAN,
    );
  }
  return checkAndRevise(run, planning, planned);
}

/** The planner changes a plan as it is told, and the result is checked like a new one. */
export async function redraftPlan(
  run: Run,
  planning: PlanningRound,
  text: string,
  problems: string[],
): Promise<Draft | Blocked> {
  return checkAndRevise(run, planning, await revise(run, planning, text, problems));
}

/** Checks a plan that an earlier job wrote and did not get approved. */
export function recheckPlan(run: Run, planning: PlanningRound, plan: string): Promise<Draft | Blocked> {
  return checkAndRevise(run, planning, { value: { plan } });
}

async function explore(
  run: Run,
  planning: PlanningRound,
  question: string,
  number: number,
): Promise<{ question: string; answer: string }> {
  const log = `explorer-${number}`;
  const call = {
    ...readerCall(planning, 'explorer', explorerPrompt(run.spec, question, goalOf(run.spec)), log),
    toolBudget: budgetsOf(run.spec.skill).reading,
  };
  const found = await consult(run, log, call, REPORT);
  const answer = 'value' in found ? found.value.summary : `No answer: ${found.blocked}`;
  const name = `${planning.round > 0 ? `replan-${planning.round}-` : ''}${log}.md`;
  run.record(`${log}-report`, { kind: 'report.written', name, text: `${question}\n\n${answer}` });
  return { question, answer };
}

function revise(
  run: Run,
  planning: PlanningRound,
  text: string,
  problems: string[],
): Promise<Consulted<{ plan?: string }>> {
  const call = readerCall(planning, 'planner', plannerPrompt(run.spec, planning.check, planning.replanning));
  return consult(run, 'revision', continuing(call, planning.conversation, revisePrompt(text, problems)), A_PLAN);
}

/** Code checks the plan, then a reviewer does. Problems go back to the planner, twice at most. */
async function checkAndRevise(
  run: Run,
  planning: PlanningRound,
  first: Consulted<{ plan?: string }>,
): Promise<Draft | Blocked> {
  for (let planned = first, sentBack = 0; ; sentBack++) {
    if ('blocked' in planned) return planned;
    const nested = run.nested(`draft-${sentBack + 1}`);
    planning.conversation = planned.conversation ?? planning.conversation;
    const { text, plan, problems } = await readDraft(nested, planning, planned.value.plan ?? '');
    const runnable = problems.length === 0;
    nested.record('written', { kind: 'report.written', name: 'plan.md', text });
    if (runnable) {
      nested.record('proposed', { kind: 'plan.proposed', text, plan, round: planning.round });
      const prompt = planReviewerPrompt(run.spec, planning.check, text, planning.replanning);
      const call = { ...readerCall(planning, 'plan-reviewer', prompt), toolBudget: budgetsOf(run.spec.skill).reading };
      const reviewed = await consult(nested, 'plan-reviewer', call, PLAN_REVIEW);
      if ('blocked' in reviewed) return reviewed;
      problems.push(...reviewed.value.problems.filter((problem) => problem.trim() !== ''));
    }
    if (runnable && (problems.length === 0 || sentBack === MAX_SENT_BACK)) return { text, plan, doubts: problems };
    if (sentBack === MAX_SENT_BACK) return { blocked: `the plan still cannot run:\n${problems.join('\n')}` };
    planned = await revise(nested, planning, text, problems);
  }
}

/** What a planner writes past the task limit is left out, as a ruling that the summary shows. */
async function readDraft(
  run: Run,
  planning: PlanningRound,
  given: string,
): Promise<{ text: string; plan: Plan; problems: string[] }> {
  const whole = withFreshIds(given, planning.superseded, planning.done);
  const read = await run.step('read', (world) => world.readPlan(whole, planning.done));
  if (read.problems.length > 0 || read.plan.tasks.length <= MAX_PLANNED_TASKS) return { text: whole, ...read };
  const kept = firstTasks(read.plan.tasks, MAX_PLANNED_TASKS, planning.done);
  const left = read.plan.tasks.filter((task) => !kept.includes(task)).map(({ id, goal }) => `${id} (${goal})`);
  run.record('left-over', {
    kind: 'ruling.made',
    ruling: {
      subject: '',
      what: `left for another run: ${left.join(', ')}`,
      why: `a planner's plan has ${MAX_PLANNED_TASKS} tasks at most`,
      costIfWrong: 'the goal is not met until they are done',
      by: 'muster',
    },
  });
  const text = withOnly(whole, read.plan, kept);
  return { text, ...(await run.step('read-again', (world) => world.readPlan(text, planning.done))) };
}
