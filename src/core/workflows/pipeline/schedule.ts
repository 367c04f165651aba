import type { Fact } from '../../journal/events';
import type { PlanTask } from '../../plans/plan';
import type { Run } from '../run';
import { implement, workFor } from './implement';
import { type Ground, groundFor, mergeBatch, outOfRepairs, repair, type SentBack } from './merge-queue';
import { byRemainingChain, collide, readyTasks } from './order';
import type { Blocked, Work } from './work';

type Progress = { work: Work; readonly: boolean; blocked?: Blocked } | { batch: Work[]; sentBack: SentBack[] };

/** No task's id has a space. */
const QUEUE = 'merge queue';

/**
 * Runs the pending tasks until each is merged, is blocked, or waits on one that is blocked. All that depends on who
 * finishes first is decided here, one turn at a time, so a replay takes the same turns.
 */
export async function runTasks(run: Run): Promise<void> {
  const tasks = await run.look('tasks', (state) => ({
    pending: state.tasks.filter(({ status }) => status === 'pending').map(({ planned }) => planned),
    done: state.tasks.filter(({ status, reverted }) => status === 'done' && !reverted).map(({ id }) => id),
  }));
  let pending = byRemainingChain(tasks.pending);
  const done = new Set(tasks.done);
  /** Writers that have started and are neither merged nor blocked. They keep others out of their scopes. */
  const open = new Set<Work>();
  const running = new Map<string, Promise<Progress>>();
  let queued: Work[] = [];
  let toRepair: SentBack[] = [];

  const crowded = pending.length > run.settings.limits.maxParallel && run.settings.limits.maxParallel > 1;
  const spare = crowded && run.derive(({ bench, branch }) => bench.addSpare(branch.head));

  const start = (task: PlanTask, work: Work): void => {
    const scope = run.scope(`task-${task.id}`);
    pending = pending.filter((other) => other !== task);
    if (!task.readonly) open.add(work);
    scope.record('started', { kind: 'task.started', subject: task.id, base: work.base });
    running.set(
      task.id,
      implement(scope, task, work).then((blocked) => ({ work, readonly: task.readonly, blocked })),
    );
  };
  const startRepair = (sentBack: SentBack, ground: Ground): void => {
    const { work } = sentBack;
    toRepair = toRepair.filter((other) => other !== sentBack);
    work.scopes = ground.scopes;
    const repaired = repair(run.scope(`task-${work.subject}/repair-${work.repairs + 1}`), sentBack, ground);
    running.set(
      work.subject,
      repaired.then((blocked) => ({ work, readonly: false, blocked })),
    );
  };
  const end = (work: Work, blocked?: Blocked): void => {
    const { subject, report } = work;
    const kept = work.workspace ? `\nIts uncommitted edits are kept in ${work.workspace.dir}.` : '';
    const fact: Fact = blocked
      ? { kind: 'task.blocked', subject, reason: blocked.blocked + kept }
      : { kind: 'task.done', subject, report };
    run.record(`task-${subject}/ended`, fact);
    open.delete(work);
    if (!blocked) done.add(subject);
  };

  for (let number = 1; ; number++) {
    const turn = run.scope(`turn-${number}`);
    if (queued.length > 0 && !running.has(QUEUE)) {
      const batch = queued;
      queued = [];
      running.set(
        QUEUE,
        mergeBatch(turn.scope('merge'), batch).then((sentBack) => ({ batch, sentBack })),
      );
    }
    // A repair writes in other tasks' scopes too, so it waits for whoever is writing there.
    for (const sentBack of toRepair) {
      const ground = await turn.look(`ground-${sentBack.work.subject}`, (state) => groundFor(state, sentBack.work));
      const writing = [...open].filter(({ subject }) => running.has(subject));
      if (!writing.some(({ scopes }) => collide(scopes, ground.scopes))) startRepair(sentBack, ground);
    }
    if (pending.length > 0) {
      const starts = await turn.step('starts', ({ state, branch }) => {
        const { maxParallel } = state.settings.limits;
        const working = running.size - Number(running.has(QUEUE));
        // A task in the merge queue holds no agent, so its place goes to the next, except when strictly serial.
        const places = maxParallel - (maxParallel === 1 ? Math.max(working, open.size) : working);
        const claimed = [...open].flatMap(({ scopes }) => scopes);
        const merging = new Set([...open].map(({ subject }) => subject).filter((id) => !running.has(id)));
        const ready = readyTasks(pending, { done, merging, claimed, places });
        return ready.map((task) => workFor(state, task, branch.head));
      });
      for (const work of starts) start(pending.find(({ id }) => id === work.subject) as PlanTask, work);
    }
    if (running.size === 0) return void (await spare);

    const progress = await turn.first('first', running);
    if ('batch' in progress) {
      for (const work of progress.batch) {
        const sentBack = progress.sentBack.find((entry) => entry.work === work);
        if (sentBack && !outOfRepairs(sentBack)) toRepair.push(sentBack);
        else end(work, sentBack && outOfRepairs(sentBack));
      }
    } else if (progress.blocked || progress.readonly) end(progress.work, progress.blocked);
    else queued.push(progress.work);
  }
}
