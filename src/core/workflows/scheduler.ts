import type { Fact, Outcome, QueuedStatus } from '../journal/events';
import { count, oneLine } from '../reports/wording';
import type { Picked } from '../runner/scheduling';
import type { SchedulerSkill } from '../skills/skill';
import { changeBranch } from './integration';
import { land } from './land';
import type { Run } from './run';

const MAX_FAILURES_IN_A_ROW = 3;
const MINUTE = 60_000;

/** legacy: works through the backlog, each task in a run of its own that builds on the scheduler's branch. */
export async function scheduler(run: Run, { config }: SchedulerSkill): Promise<Outcome> {
  let failures = 0;
  for (let turn = 1, taken = 0; config.maxTasks === null || taken < config.maxTasks; turn++) {
    const scope = run.scope(`turn-${turn}`);
    const waitMs = turn === 1 ? config.initialDelaySecs * 1000 : config.intervalMinutes * MINUTE;
    const due = await scope.step('due', ({ scheduling }) => scheduling.timeAfter(waitMs));
    const pick = await scope.step('pick', ({ scheduling }) => scheduling.pick(due, config, turn === 1));
    if (!pick) break;
    if (failures === MAX_FAILURES_IN_A_ROW) {
      await scope.pause('pause', 'failures', `${failures} tasks in a row were blocked. Look at why, then resume.`);
      failures = 0;
      continue;
    }
    if (!(await scope.step('claim', ({ scheduling }) => scheduling.claim(pick)))) continue;
    taken++;
    failures = (await work(scope, pick)) ? 0 : failures + 1;
  }

  const queue = await run.look('queue', (state) => state.queue);
  const having = (status: QueuedStatus): typeof queue => queue.filter((entry) => entry.status === status);
  const [blocked, waiting] = [having('blocked'), having('awaiting-landing')];
  const parts = [
    `${count(having('done').length, 'task')} done`,
    waiting.length > 0 && `${waiting.length} awaiting landing`,
    blocked.length > 0 &&
      `${blocked.length} blocked (${blocked.map(({ task, reason }) => `${task}: ${oneLine(reason ?? '')}`).join('; ')})`,
  ];
  const message = queue.length > 0 ? parts.filter(Boolean).join(', ') : 'The backlog has no task that can be taken';
  return { ok: blocked.length === 0, message };
}

/** Says whether the task succeeded. */
async function work(run: Run, pick: Picked): Promise<boolean> {
  const { title, backlogId: task = '' } = pick.assignment;
  const changed = (status: QueuedStatus, reason?: string): Fact => ({
    kind: 'queue.changed',
    task,
    title,
    run: pick.run,
    status,
    reason,
  });
  run.record('started', changed('running'));
  const result = await run.step('run', ({ scheduling, branch, state }) =>
    scheduling.run(pick, state.spec.base && branch.head),
  );

  let { blocked } = result;
  const { head } = result;
  if (!blocked && head) {
    const candidate = { subject: task, head, message: `Merge ${task}: ${oneLine(title, 80)}`, verify: [] };
    const trial = await changeBranch(run, ({ branch }) => branch.tryMerges([candidate], []));
    if (trial.refused.length > 0) blocked = "its work conflicts with the scheduler's branch";
    else run.record('merged', ...result.checks);
  }
  const status = blocked ? 'blocked' : head ? 'awaiting-landing' : 'done';
  run.record('ended', changed(status, blocked));
  if (status === 'awaiting-landing' && run.spec.land) {
    const landing = await land(run.scope('land'), 'merge');
    if (!landing.ok)
      run.record('not-landed', { kind: 'remark.made', subject: task, text: oneLine(landing.message, 500) });
  }
  await run.step('file', ({ scheduling }) => scheduling.file(pick, blocked));
  return !blocked;
}
