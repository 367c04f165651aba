import { chosenAttempt } from '../../journal/attempts';
import { factsOf, type RunState } from '../../journal/state';
import type { PlanTask } from '../../plans/plan';
import { GO_ON_PROMPT, implementerPrompt } from '../../prompts/building';
import { explorerPrompt } from '../../prompts/planning';
import { attemptCount } from '../../settings/attempts';
import { budgetsOf } from '../../skills/skill';
import type { Run } from '../run';
import { bestOf, orRunnerUp, type Rules } from '../stages/attempts';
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
  holderOf,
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
  const attempt = chosenAttempt(state, task.id);
  const isKept = state.leases.has(holderOf({ subject: task.id, attempt }));
  const goesOn = earlier?.base !== undefined && (earlier.head !== undefined || isKept);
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
    attempt,
  });
}

/** Takes one task from its brief to where it is ready to merge. */
export async function implement(run: Run, task: PlanTask, work: Work): Promise<Blocked | undefined> {
  run.record('brief', { kind: 'report.written', name: `${work.label}-brief.md`, text: work.brief });
  if (task.readonly) return explore(run, task, work);
  const count = attemptCount(run.settings, task);
  if (count === 1) return develop(run, task, work);

  const rules: Rules = {
    count,
    role: 'implementer',
    reviewsGreen: true,
    write: async (nested, own, failedBefore) => {
      const written = await writeFirst(nested, task, own, { failedBefore });
      return 'blocked' in written ? written : reportText(written.report);
    },
  };
  const attempts = run.nested('attempts');
  if (work.attempt === undefined) return bestOf(attempts, work, rules);
  return orRunnerUp(attempts, work, rules, await develop(run, task, work));
}

/** Has the work written, unless an earlier job did that, and then tested, reviewed and fixed. */
async function develop(run: Run, task: PlanTask, work: Work): Promise<Blocked | undefined> {
  const earlier = await run.read('earlier', (state) => earlierWork(state, work));
  const { written } = earlier;
  work.head = (await takeWorktree(run, work)).head;
  Object.assign(work, written);
  const result: Pick<Written, 'rejected'> | Blocked = written ? {} : await writeFirst(run, task, work, earlier);
  const blocked =
    'blocked' in result ? result : await reviewAndFix(run, work, await verify(run, work, result.rejected));
  await releaseWorktree(run, work);
  return blocked;
}

async function writeFirst(run: Run, task: PlanTask, work: Work, earlier: Earlier): Promise<Written | Blocked> {
  const prompt = implementerPrompt(run.spec.skill, work.brief, earlier.failedBefore);
  const { askedIn: conversation } = earlier;
  const written = await write(run.nested('implement'), work, {
    call: {
      role: 'implementer',
      ...(conversation ? { prompt: GO_ON_PROMPT, continues: { conversation, recap: prompt } } : { prompt }),
      toolBudget: task.budget ?? budgetsOf(run.spec.skill).writing,
    },
    message: work.title,
  });
  if (!('blocked' in written)) fileReport(run, work, written.report);
  return written;
}

interface Earlier {
  failedBefore?: string;
  /** The implementer asked its question in this conversation. */
  askedIn?: string;
  written?: Partial<Work>;
}

/** A task that was blocked after its implementer had finished goes on from there, and pays for nothing again. */
function earlierWork(state: RunState, { subject, label, base, head, attempt }: Work): Earlier {
  const blocked = factsOf(state, 'task.blocked').findLast((fact) => fact.subject === subject);
  const askedIn = blocked?.cause?.kind === 'question' ? conversationOf(state, subject) : undefined;
  const report = state.reports.get(`${label}-report.md`);
  if (report === undefined || head === base || state.leases.has(holderOf({ subject, attempt })))
    return { failedBefore: blocked?.reason, askedIn };
  const last = state.history.findLast(
    (fact) =>
      /^(work\.(reviewed|rebased)|attempt\.chosen)$/.test(fact.kind) && 'subject' in fact && fact.subject === subject,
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
