import type { Job, Outcome } from '../journal/events';
import { factsOf, openFindings } from '../journal/state';
import { byHandBrief, byHandReport } from '../prompts/by-hand';
import { oneLine } from '../wording';
import { workOn } from './changes';
import type { Run } from './run';
import { reviewAndFix } from './stages/fix-loop';
import { reopenFindings } from './stages/merge-fixes';
import { mergeAlone } from './stages/merge-queue';
import { verify } from './stages/verify';
import { releaseWorktree, type Work } from './stages/work';
import type { World } from './world';

type EditsJob = Extract<Job, { kind: 'edits' }>;

const KEPT = 'They are kept in the worktree that you opened.';

/** A person's own commits are tested, reviewed, fixed and merged as an agent's are. */
export async function edits(run: Run, job: EditsJob): Promise<Outcome> {
  const work = await run.step('work', (world) => workOf(world, job));
  if ('ok' in work) return work;

  const { head } = work;
  // A worktree that was kept for other work would come without these commits.
  work.worktree = await run.lease('lease', `edits-${head}`, head);
  work.head = work.worktree.head;
  const unfixed = await reviewAndFix(run, work, await verify(run, work));
  await releaseWorktree(run, work);
  const blocked = unfixed ?? (await mergeAlone(run, work));
  if (blocked) {
    await reopenFindings(run, work);
    const why = oneLine(blocked.blocked, 300).replace(/\.$/, '');
    const message = job.range ? `Your edits were not merged: ${why}. ${KEPT}` : `What you left did not pass: ${why}.`;
    return { ok: false, message, cause: blocked.cause };
  }
  const how = work.verify.length > 0 ? 'tested, reviewed and merged' : 'reviewed and merged; no command tests them';
  return { ok: true, message: `Your edits are ${how}${work.head === head ? '' : ', with an agent’s fixes on top'}` };
}

/** Returns the job's outcome instead, if there is no work to do. */
async function workOf({ state, branch }: World, { subject: given, range }: EditsJob): Promise<Work | Outcome> {
  const { base, head } = range ?? { base: state.own.since ?? branch.head, head: branch.head };
  if (range ? (await branch.lacking([head])).length === 0 : base === head)
    return { ok: true, message: 'There are no new edits to test' };
  const status = state.tasks.find(({ id }) => id === given)?.status;
  if (status !== undefined && status !== 'done' && status !== 'superseded')
    return { ok: false, message: `Your edits wait, since ${given} is not merged. ${KEPT} Take them in again.` };

  const subject = status === 'superseded' ? '' : given;
  const work = workOn(state, subject, base);
  const earlier = state.jobs.filter(({ job, outcome }) => job.kind === 'edits' && outcome);
  return {
    ...work,
    ...(range
      ? { brief: byHandBrief(work.brief) }
      : { report: byHandReport(factsOf(state, 'agent.returned').flatMap(({ paths }) => paths)) }),
    label: `edits-${earlier.length + 1}`,
    title: `Edit ${subject || 'the result'} by hand`,
    head,
    // The person may have settled what was open, which only a re-review would see.
    reviewed: openFindings(state, subject).length > 0 ? base : undefined,
  };
}
