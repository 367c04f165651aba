import { factsOf, type RunState } from '../../journal/state';
import type { PlanTask } from '../../plans/plan';
import { implementerPrompt } from '../../prompts/building';
import { explorerPrompt } from '../../prompts/planning';
import { budgetsOf } from '../../skills/skill';
import type { Run } from '../run';
import { consult } from '../stages/consult';
import { reviewAndFix } from '../stages/fix-loop';
import { usableCheck } from '../stages/integration';
import { REPORT, type Report, requiring } from '../stages/replies';
import { reportText } from '../stages/report-texts';
import { verify } from '../stages/verify';
import {
  type Blocked,
  briefOfTask,
  callOn,
  conversationOf,
  labelOf,
  newWork,
  releaseWorktree,
  roundsSoFar,
  takeWorktree,
  type Work,
} from '../stages/work';
import { type Written, write } from '../stages/write';

/** Makes the work for a task. It starts from `head`, the run's head, or from where an earlier job left it. */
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

/** Takes one task from its brief to where it is ready to merge. */
export async function implement(run: Run, task: PlanTask, work: Work): Promise<Blocked | undefined> {
  run.record('brief', { kind: 'report.written', name: `${work.label}-brief.md`, text: work.brief });
  if (task.readonly) return explore(run, task, work);

  const { failedBefore, written } = await run.read('earlier', (state) => earlierWork(state, work));
  work.head = (await takeWorktree(run, work)).head;
  Object.assign(work, written);
  const result: Pick<Written, 'rejected'> | Blocked = written ? {} : await writeFirst(run, task, work, failedBefore);
  const blocked =
    'blocked' in result ? result : await reviewAndFix(run, work, await verify(run, work, result.rejected));
  await releaseWorktree(run, work);
  return blocked;
}

async function writeFirst(run: Run, task: PlanTask, work: Work, failedBefore?: string): Promise<Written | Blocked> {
  const written = await write(run.nested('implement'), work, {
    call: {
      role: 'implementer',
      prompt: implementerPrompt(run.spec.skill, work.brief, failedBefore),
      toolBudget: task.budget ?? budgetsOf(run.spec.skill).writing,
    },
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
  const stands = last?.kind === 'work.reviewed' && last.spec !== 'cannot_verify' && last.base !== last.head;
  const reviewed = stands ? last.head : undefined;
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
  if ('blocked' in consulted) return consulted;
  fileReport(run, work, consulted.value);
  return undefined;
}

function fileReport(run: Run, work: Work, report: Report): void {
  work.report = reportText(report);
  run.record('report', { kind: 'report.written', name: `${work.label}-report.md`, text: work.report });
}
