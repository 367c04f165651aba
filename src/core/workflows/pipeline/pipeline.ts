import type { Cause, Fact, Job, Outcome } from '../../journal/events';
import type { RunState, Task } from '../../journal/state';
import { isUnfinished } from '../../journal/words';
import { count, oneLine } from '../../wording';
import { reviewChange } from '../review-change';
import type { Run } from '../run';
import { finalReview } from '../stages/final-review';
import { standingCommands, usableCheck } from '../stages/integration';
import type { Blocked } from '../stages/work';
import type { World } from '../world';
import { approve } from './approval';
import { checkBase } from './base-check';
import { heed } from './heed';
import { type Draft, draftPlan, recheckPlan } from './planning';
import { planningRoundFor, replan } from './replan';
import { runTasks } from './schedule';
import { addSpares } from './spares';

const MAX_REPLANS = 3;
const RED_BASE = { blocked: 'the check was already red on the base' };

/** Takes a goal to a planned, tested, reviewed branch. A later job goes on from whatever is finished. */
export async function pipeline(run: Run, job: Extract<Job, { kind: 'work' }>): Promise<Outcome> {
  // A review takes its roles from a pipeline's skill, and has nothing to plan or build.
  const { review, base } = run.spec;
  if (review && base) return reviewChange(run, { base: review.base, head: base });

  // Start, plan and approve.
  const planned = await run.read('planned', (state) => state.tasks.length > 0);
  const start = run.nested('plan');
  const unplanned = planned ? !(await checkBase(start)) && RED_BASE : await startAndPlan(start, job.replan === true);
  if (unplanned) return { ok: false, message: `Nothing was built: ${unplanned.blocked}` };

  // Implement, review and merge. When a task is blocked for good, replan what is unfinished.
  let replanFailure: Blocked | undefined;
  if (planned && job.replan) replanFailure = await replan(run.nested('replan-0'));
  else if (planned) run.record('reopened', ...(await run.read('to-reopen', (state) => reopening(state, job.only))));
  for (let replans = 0; !replanFailure; replans++) {
    await runTasks(run.nested(`tasks-${replans}`));
    await heed(run, `heed-${replans}`, `blocked-${replans}`);
    const blocked = await run.read(`blocked-${replans}`, (state) =>
      unfinished(state).flatMap(({ reason, cause }) => (isPersonsToDecide(cause) ? [] : (reason ?? []))),
    );
    // The person decides what follows a plan of their own, and a retry of one task.
    const mayReplan = (!run.spec.plan || job.replan) && job.only === undefined && blocked.length > 0;
    if (!mayReplan || replans === MAX_REPLANS) break;
    const nested = run.nested(`replan-${replans + 1}`);
    nested.record('round', {
      kind: 'remark.made',
      subject: '',
      text: `replan round ${replans + 1}/${MAX_REPLANS}`,
      routine: true,
    });
    replanFailure = await replan(nested);
  }

  // Finish.
  run.record('off-branch', ...(await run.step('on-branch', offBranch)));
  const left = await run.read('left', (state) => unfinished(state).length);
  const unreviewed = left === 0 ? await finalReview(run.nested('final')) : undefined;
  return run.read('outcome', (state) => outcomeOf(state, replanFailure, unreviewed));
}

/** No replan follows by itself on an agent that the person stopped, or on a comment of theirs that is still open. */
function isPersonsToDecide(cause: Cause | undefined): boolean {
  return cause?.kind === 'stopped' || cause?.kind === 'comment';
}

/** The base is checked while the planner works and the person reads, and no agent is paid before a worktree has been set up. */
async function startAndPlan(run: Run, afresh: boolean): Promise<Blocked | undefined> {
  const { desk: planning, unapproved } = await run.step('start', async ({ state, branch, worktrees }) => {
    const { head } = branch;
    const ready = run.spec.plan?.plan.tasks.filter(({ depends }) => depends.length === 0).length ?? 1;
    // Set-ups are slow, so they run side by side. With none, the most urgent task need not wait for the others' checkouts.
    const ahead = state.settings.worktrees.setup ? Math.min(ready, state.settings.limits.maxParallel) : 1;
    await Promise.all([branch.move({ from: state.head, head }), worktrees.warmUp(head, ahead)]);
    const rejected = state.questions.some(({ kind, answer }) => kind === 'plan' && answer?.choice === 'cancel');
    return { desk: planningRoundFor(state, head), unapproved: afresh || rejected ? undefined : state.plan?.text };
  });
  const drafting = async (): Promise<Draft | Blocked> => {
    if (run.spec.plan && !afresh) return { ...run.spec.plan, doubts: [] };
    return unapproved ? recheckPlan(run, planning, unapproved) : draftPlan(run, planning);
  };
  const checking = checkBase(run);
  const approving = async (): Promise<Blocked | undefined> => {
    if (!run.spec.plan) await addSpares(run);
    const draft = await drafting();
    if ('blocked' in draft) return draft;
    await addSpares(run, draft.plan.tasks);
    // With no one there, the question would pause the run before the check has had its say.
    const isAwaited = await run.derive(async ({ canAsk, yes }) => canAsk && !yes && !run.spec.yes);
    return isAwaited || (await checking) ? approve(run, planning, draft) : RED_BASE;
  };
  const [goOn, unplanned] = await Promise.all([checking, approving()]);
  return goOn ? unplanned : RED_BASE;
}

/** A task is done only if git shows its work on the run's branch, which a person can move. A resume merges it again. */
async function offBranch({ state, branch }: World): Promise<Fact[]> {
  const done = state.tasks.filter(({ status, reverted }) => status === 'done' && !reverted);
  const lacking = await branch.lacking(done.flatMap(({ head }) => head ?? []));
  return done
    .filter(({ head }) => head !== undefined && lacking.includes(head))
    .map(({ id }) => ({ kind: 'task.blocked', subject: id, reason: "its work is no longer on the run's branch" }));
}

function unfinished({ tasks }: RunState): Task[] {
  return tasks.filter(isUnfinished);
}

function reopening(state: RunState, only: string | undefined): Fact[] {
  return unfinished(state)
    .filter(({ id, status }) => status === 'running' || (status === 'blocked' && (only ?? id) === id))
    .map(({ id }) => ({ kind: 'task.reopened', subject: id }));
}

function outcomeOf(state: RunState, replanFailure?: Blocked, unreviewed?: Blocked): Outcome {
  const left = unfinished(state);
  const done = state.tasks.filter(({ status }) => status === 'done').length;
  const tally = `${done} of ${count(done + left.length, 'task')} done`;
  if (left.length === 0 && !unreviewed && !replanFailure) {
    const byVerify =
      standingCommands(state).length > 0 ? 'each verify is green, but the whole is untested' : 'untested';
    const why = state.settings.check ? 'the check was red before the run' : 'no check is set';
    const unchanged = state.tasks.filter(
      ({ status, planned, head }) => status === 'done' && !planned.readonly && head === undefined,
    );
    const noChange = unchanged.length > 0 ? ` (${unchanged.map(({ id }) => id).join(', ')} needed no change)` : '';
    return {
      ok: true,
      message: `${tally}${noChange}; ${usableCheck(state) ? 'the check is green' : `${byVerify}, since ${why}`}`,
    };
  }
  const reasons = [
    ...left.flatMap(({ id, reason }) => (reason ? [`${id} is blocked: ${oneLine(reason, 300)}`] : [])),
    ...(replanFailure ? [`No new plan: ${oneLine(replanFailure.blocked, 300)}`] : []),
    ...(unreviewed ? [`The final review did not pass: ${oneLine(unreviewed.blocked, 300)}`] : []),
  ];
  const message = [tally, ...reasons.map((reason) => reason.replace(/\.$/, ''))].join('. ');
  return { ok: false, message, cause: unreviewed?.cause };
}
