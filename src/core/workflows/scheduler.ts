import type { Cause, Fact, Outcome, QueuedStatus } from '../journal/events';
import { tally } from '../journal/queue';
import { awaitsLanding } from '../journal/state';
import { type SchedulerSkill, writes } from '../skills/skill';
import { oneLine } from '../wording';
import { land } from './land';
import type { Run } from './run';
import { arrivalOf, followTarget } from './stages/catch-up';
import { changeBranch } from './stages/integration';
import type { Picked } from './world';

const MAX_FAILURES_IN_A_ROW = 3;
const MINUTE = 60_000;

/** Runs the legacy formation. Each backlog task gets a run of its own, which builds on the scheduler's branch. */
export async function scheduler(run: Run, { config }: SchedulerSkill): Promise<Outcome> {
  let failures = 0;
  let waitMs = config.initialDelaySecs * 1000;
  for (let turn = 1, taken = 0; config.maxTasks === null || taken < config.maxTasks; turn++) {
    const nested = run.nested(`turn-${turn}`);
    const due = await nested.step('due', ({ scheduling }) => scheduling.timeAfter(waitMs));
    const pick = await nested.step('pick', ({ scheduling }) => scheduling.pick(due, config, turn === 1));
    if (!pick) break;
    waitMs = 0;
    if (failures === MAX_FAILURES_IN_A_ROW) {
      await nested.pause('pause', 'failures', `${failures} tasks in a row were blocked. Look at why, then resume.`);
      failures = 0;
      continue;
    }
    // The claim comes second, so it sees the loss of any dependency that the base lacks.
    const base = await baseForTask(nested);
    if (!(await nested.step('claim', ({ scheduling }) => scheduling.claim(pick)))) continue;
    taken++;
    failures = (await work(nested, pick, base)) ? 0 : failures + 1;
    waitMs = config.intervalMinutes * MINUTE;
  }
  return tally(await run.read('queue', (state) => state.queue));
}

/** Says whether the task succeeded. */
async function work(run: Run, pick: Picked, base: string | null): Promise<boolean> {
  const { title, backlogId: task = '' } = pick.assignment;
  const changed = (status: QueuedStatus, reason?: string, cause?: Cause): Fact => ({
    kind: 'queue.changed',
    task,
    title,
    run: pick.run,
    status,
    reason,
    cause,
  });
  run.record('started', changed('running'));
  const result = await run.step('run', ({ scheduling }) => scheduling.run(pick, base));

  let { blocked } = result;
  const { cause, url } = result;
  // A task with a pull request of its own stays off the scheduler's branch, so that no other one holds its commits.
  const head = url === undefined ? result.head : undefined;
  if (!blocked && head) {
    const candidate = { subject: task, head, name: task, title, verify: [] };
    const trial = await changeBranch(run, ({ branch }) => branch.tryMerges([candidate], []));
    if (trial.refused.length > 0) blocked = "its work conflicts with the scheduler's branch";
    else run.record('merged', ...result.checks);
  }
  // A task may have needed no change only because of earlier tasks' work, and is then done once that has landed.
  const { taskSkill } = run.spec;
  const waits =
    !blocked && (head || url || (taskSkill && writes(taskSkill) && (await run.read('unlanded', awaitsLanding))));
  const status = blocked ? 'blocked' : waits ? 'awaiting-landing' : 'done';
  run.record('ended', changed(status, blocked ?? url, cause));
  if (!blocked && head && run.spec.land) await landTask(run, task);
  await run.step('file', ({ scheduling }) => scheduling.file(pick, blocked, cause));
  return !blocked;
}

/**
 * Brings the scheduler's branch up to the target, which may have gained a dependency that someone else has landed, or
 * lost a commit that no task should build on. Where the two conflict, landing will say so.
 */
function baseForTask(run: Run): Promise<string | null> {
  const { base, target, snapshot } = run.spec;
  return run.step('base', async (world) => {
    if (base === null) return null;
    const { head } = world.branch;
    // Work on a snapshot lands as edits, which must not hold the target's commits.
    if (target === null || snapshot) return head;
    const standing = await world.target.compare(target, head, { asEdits: false, again: false });
    return standing?.moved ? followTarget(world, standing, arrivalOf(run, target, false)) : head;
  });
}

/** A refusal loses nothing, and the scheduler goes on. */
async function landTask(run: Run, task: string): Promise<void> {
  const { ok, message, cause } = await land(run, { form: 'merge', again: false }, run.nested('land-1'));
  if (!ok) run.record('not-landed', { kind: 'remark.made', subject: task, text: oneLine(message, 500), cause });
}
