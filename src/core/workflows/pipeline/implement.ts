import { factsOf, type RunState } from '../../journal/state';
import type { PlanTask } from '../../plans/plan';
import { briefText, goalOf, implementerPrompt } from '../../prompts/building';
import { explorerPrompt } from '../../prompts/planning';
import { budgetsOf } from '../../skills/skill';
import { consult } from '../consult';
import { conversationOf } from '../contribution';
import { usableCheck } from '../integration';
import { REPORT, requiring } from '../replies';
import type { Run } from '../run';
import { reviewAndFix } from './fix-loop';
import { type Blocked, callOn, labelOf, leaveWorkspace, newWork, takeWorkspace, type Work } from './work';
import { fileReport, verify, type Written, write } from './write';

/** The fix rounds that a subject has had in earlier jobs. */
export function roundsSoFar(state: RunState, subject: string): number {
  const facts = [...factsOf(state, 'work.committed'), ...factsOf(state, 'round.ended')];
  return Math.max(0, ...facts.filter((fact) => fact.subject === subject).map(({ round }) => round));
}

export function briefOfTask(state: RunState, task: PlanTask): string {
  const constraints = [state.plan?.plan.constraints ?? '', state.spec.constraints ?? ''];
  const dependencies = state.tasks.filter(({ id }) => task.depends.includes(id));
  return briefText(
    task,
    { goal: goalOf(state.spec, state.plan?.plan), constraints, check: usableCheck(state) },
    dependencies,
  );
}

/** A task as work that starts from `head`, the run's head, or from where an earlier job left it. */
export function workFor(state: RunState, task: PlanTask, head: string): Work {
  const earlier = state.tasks.find(({ id }) => id === task.id);
  const goesOn = earlier?.base !== undefined && (earlier.head !== undefined || state.leases.has(`work-${task.id}`));
  const base = (goesOn && earlier.base) || head;
  const command = task.verify ?? usableCheck(state);
  return newWork({
    subject: task.id,
    label: labelOf(task.id),
    title: task.goal,
    brief: briefOfTask(state, task),
    scopes: [task.scope],
    verify: command && !task.readonly ? [command] : [],
    base,
    head: (goesOn && earlier.head) || base,
    round: roundsSoFar(state, task.id),
  });
}

/** One task, from its brief to where it is ready to merge. */
export async function implement(run: Run, task: PlanTask, work: Work): Promise<Blocked | undefined> {
  run.record('brief', { kind: 'report.written', name: `${work.label}-brief.md`, text: work.brief });
  if (task.readonly) return explore(run, task, work);

  const { failedBefore, written } = await run.look('earlier', (state) => earlierWork(state, work));
  work.head = (await takeWorkspace(run, work)).head;
  Object.assign(work, written);
  const result: Pick<Written, 'rejected'> | Blocked = written ? {} : await writeFirst(run, task, work, failedBefore);
  const blocked = 'blocked' in result ? result : await reviewAndFix(run, work, await verify(run, work, result));
  await leaveWorkspace(run, work);
  return blocked;
}

async function writeFirst(run: Run, task: PlanTask, work: Work, failedBefore?: string): Promise<Written | Blocked> {
  const written = await write(run.scope('implement'), work, {
    role: 'implementer',
    prompt: implementerPrompt(run.spec.skill, work.brief, failedBefore),
    toolBudget: task.budget ?? budgetsOf(run.spec.skill).writing,
    message: work.title,
  });
  if (!('blocked' in written)) fileReport(run, work, written.report);
  return written;
}

/** A task that was blocked after its implementer had finished goes on from there, and pays for nothing again. */
function earlierWork(
  state: RunState,
  { subject, label, base, head }: Work,
): { failedBefore?: string; written?: Partial<Work> } {
  const failedBefore = factsOf(state, 'task.blocked').findLast((fact) => fact.subject === subject)?.reason;
  const report = state.reports.get(`${label}-report.md`);
  if (report === undefined || head === base || state.leases.has(`work-${subject}`)) return { failedBefore };
  const last = state.history.findLast(
    (fact) => /^work\.(reviewed|rebased)$/.test(fact.kind) && 'subject' in fact && fact.subject === subject,
  );
  const reviewed = last?.kind === 'work.reviewed' && last.spec !== 'cannot_verify' ? last.head : undefined;
  return { written: { report, reviewed, conversation: conversationOf(state, subject) } };
}

/** A read-only task has no review: its report is its result. */
async function explore(run: Run, task: PlanTask, work: Work): Promise<Blocked | undefined> {
  const consulted = await consult(
    run,
    'explorer',
    {
      ...callOn(work, 'explorer'),
      access: 'read',
      toolBudget: task.budget ?? budgetsOf(run.spec.skill).reading,
      prompt: explorerPrompt(run.spec, work.brief),
    },
    requiring(REPORT, ({ status, summary }) =>
      status.startsWith('DONE') ? undefined : `it replied ${status}: ${summary}`,
    ),
  );
  if (!consulted.ok) return { blocked: consulted.reason };
  fileReport(run, work, consulted.value);
  return undefined;
}
