import type { Fact } from '../../journal/events';
import { wantedTasks } from '../../journal/words';
import type { PlanTask } from '../../plans/plan';
import type { Scope } from '../../scopes/scope';
import { grantedTo } from '../grants';
import type { Run } from '../run';
import { poseQuestionOf } from '../stages/asking';
import { slowCheck } from '../stages/integration';
import { mergeBatch, outOfRepairs, type RepairBase, repair, repairBaseFor, type SentBack } from '../stages/merge-queue';
import type { Blocked, Work } from '../stages/work';
import { implement, workFor } from './implement';
import { byRemainingChain, collide, readyTasks } from './order';
import { addSpares } from './spares';

/** A task waits like this for paths beyond its scope. `goOn` lets it go on, and returns its next progress. */
interface Wanting {
  work: Work;
  wanted: Scope;
  goOn(): Promise<Progress>;
}

type Progress =
  | { work: Work; readonly: boolean; blocked?: Blocked }
  | Wanting
  | { batch: Work[]; sentBack: SentBack[] }
  | { covered: string[] }
  | typeof WORD;

/** These cannot be a task's id, since no id has a space. */
const QUEUE = 'merge queue';
const WORD = 'a word';

/**
 * Runs the pending tasks until each is merged, is blocked, or waits on one that is blocked. All that depends on who
 * finishes first is decided here, one turn at a time, so a replay takes the same turns. A blocked task that a person
 * sends on starts again at the next turn.
 */
export async function runTasks(run: Run): Promise<void> {
  const tasks = await run.read('tasks', (state) => ({
    pending: state.tasks.filter(({ status }) => status === 'pending').map(({ planned }) => planned),
    done: state.tasks.filter(({ status, reverted }) => status === 'done' && !reverted).map(({ id }) => id),
    words: state.words,
    checksAhead: slowCheck(state) !== undefined,
  }));
  let pending = byRemainingChain(tasks.pending);
  const done = new Set(tasks.done);
  /** These writers have started and are neither merged nor blocked. They keep others out of their scopes. */
  const open = new Set<Work>();
  const running = new Map<string, Promise<Progress>>();
  let queued: Work[] = [];
  /** The merge of these tasks has just been checked ahead, so they make the next batch. */
  let covered: string[] | undefined;
  let toRepair: SentBack[] = [];
  let wanting: Wanting[] = [];
  /** The paths that a task has been granted keep others out, as its own scope does. */
  const granted = new Map<Work, Scope[]>();
  const heldBy = (work: Work): Scope[] => [...work.scopes, ...(granted.get(work) ?? [])];
  /** Each start of a task has steps of its own. */
  const starts = new Map<string, number>();
  const stepsOf = (id: string): Run => {
    const number = starts.get(id) ?? 1;
    return run.nested(number > 1 ? `task-${id}/start-${number}` : `task-${id}`);
  };
  const listen = (seen = 0): Promise<Progress> => run.nextWord(seen).then(() => WORD);
  let word = listen(tasks.words);

  await addSpares(run, pending);

  const start = (task: PlanTask, work: Work): void => {
    starts.set(task.id, (starts.get(task.id) ?? 0) + 1);
    const nested = stepsOf(task.id);
    pending = pending.filter((other) => other !== task);
    if (!task.readonly) open.add(work);
    nested.record('started', { kind: 'task.started', subject: task.id, base: work.base });
    running.set(
      task.id,
      progressOf(work, task.readonly, () => implement(nested, task, work)),
    );
  };
  const letIn = (waiter: Wanting): void => {
    const { work, wanted } = waiter;
    wanting = wanting.filter((other) => other !== waiter);
    granted.set(work, [...(granted.get(work) ?? []), wanted]);
    running.set(work.subject, waiter.goOn());
  };
  const startRepair = (sentBack: SentBack, repairBase: RepairBase): void => {
    const { work } = sentBack;
    toRepair = toRepair.filter((other) => other !== sentBack);
    work.scopes = repairBase.scopes;
    const nested = stepsOf(work.subject).nested(`repair-${work.repairs + 1}`);
    running.set(
      work.subject,
      progressOf(work, false, () => repair(nested, sentBack, repairBase)),
    );
  };
  const end = async (work: Work, blocked?: Blocked): Promise<void> => {
    const { subject, report } = work;
    const kept = work.worktree ? `\nIts uncommitted edits are kept in ${work.worktree.dir}.` : '';
    const fact: Fact = blocked
      ? { kind: 'task.blocked', subject, reason: blocked.blocked + kept, cause: blocked.cause }
      : { kind: 'task.done', subject, report };
    stepsOf(subject).record('ended', fact);
    if (blocked?.cause?.kind === 'question')
      await stepsOf(subject).step('ask', (world) => poseQuestionOf(subject, world));
    open.delete(work);
    if (!blocked) done.add(subject);
  };

  for (let number = 1; ; number++) {
    const turn = run.nested(`turn-${number}`);
    const next = running.has(QUEUE) ? undefined : queued[0];
    if (next && tasks.checksAhead && !covered) {
      running.set(
        QUEUE,
        turn.step('ahead', async ({ branch }) => ({ covered: await branch.checkedWith(next.subject) })),
      );
    } else if (next) {
      const batch = queued.filter(({ subject }) => !covered?.includes(next.subject) || covered.includes(subject));
      queued = queued.filter((work) => !batch.includes(work));
      covered = undefined;
      running.set(
        QUEUE,
        mergeBatch(turn.nested('merge'), batch).then((sentBack) => ({ batch, sentBack })),
      );
    }
    // A repair writes in other tasks' scopes too, so it waits for whoever is writing there.
    for (const sentBack of toRepair) {
      const repairBase = await turn.read(`ground-${sentBack.work.subject}`, (state) =>
        repairBaseFor(state, sentBack.work),
      );
      const writing = [...open].filter(({ subject }) => running.has(subject));
      if (!writing.some((work) => collide(heldBy(work), repairBase.scopes))) startRepair(sentBack, repairBase);
    }
    for (const waiter of wanting) {
      const others = [...open].filter((work) => work !== waiter.work);
      const widened = await turn.read(`widened-${waiter.work.subject}`, (state) =>
        grantedTo(state, ...others.map(({ subject }) => subject)),
      );
      if (!collide([...others.flatMap(heldBy), ...widened], [waiter.wanted])) letIn(waiter);
    }
    if (pending.length > 0) {
      const started = await turn.step('starts', ({ state, branch }) => {
        const { maxParallel } = state.settings.limits;
        const working = running.size - Number(running.has(QUEUE));
        // A task in the merge queue needs no agent, so its slot goes to the next, except when strictly serial.
        const slots = maxParallel - (maxParallel === 1 ? Math.max(working, open.size) : working);
        const subjects = [...open].map(({ subject }) => subject);
        const claimed = [
          ...[...open].flatMap(heldBy),
          ...wanting.map(({ wanted }) => wanted),
          ...grantedTo(state, ...subjects),
        ];
        const merging = new Set(
          subjects.filter((id) => !running.has(id) && !wanting.some(({ work }) => work.subject === id)),
        );
        const ready = readyTasks(pending, { done, merging, claimed, slots });
        return ready.map((task) => workFor(state, task, branch.head));
      });
      for (const work of started) start(pending.find(({ id }) => id === work.subject) as PlanTask, work);
    }
    // Tasks that wait for each other would wait for good. The first goes on, and the merge queue settles any conflict.
    if (running.size === 0 && wanting[0]) letIn(wanting[0]);
    if (running.size === 0) return;

    const progress = await turn.first('first', running.set(WORD, word));
    running.delete(WORD);
    if (progress === WORD) {
      const heard = await turn.read('heard', (state) => ({
        words: state.words,
        wanted: wantedTasks(state).map(({ planned }) => planned),
      }));
      const wanted = heard.wanted.filter(({ id }) => !pending.some((task) => task.id === id));
      pending = [...wanted, ...pending];
      word = listen(heard.words);
    } else if ('batch' in progress) {
      for (const work of progress.batch) {
        const sentBack = progress.sentBack.find((entry) => entry.work === work);
        if (sentBack && !outOfRepairs(sentBack)) toRepair.push(sentBack);
        else await end(work, sentBack && outOfRepairs(sentBack));
      }
    } else if ('covered' in progress) covered = progress.covered;
    else if ('wanted' in progress) wanting.push(progress);
    else if (progress.blocked || progress.readonly) await end(progress.work, progress.blocked);
    else queued.push(progress.work);
  }
}

/** Starts a stage of a task's work. It has made progress when it ends, and each time that it wants further paths. */
function progressOf(work: Work, readonly: boolean, stage: () => Promise<Blocked | undefined>): Promise<Progress> {
  let report = (_: Progress | Promise<Progress>): void => {};
  const next = (): Promise<Progress> =>
    new Promise((resolve) => {
      report = resolve;
    });
  const first = next();
  work.waitForPaths = (paths) =>
    new Promise((resume) => {
      const goOn = (): Promise<Progress> => {
        resume();
        return next();
      };
      report({ work, wanted: { writable: paths, forbidden: [] }, goOn });
    });
  const ended = stage().then((blocked) => ({ work, readonly, blocked }));
  const reportEnd = (): void => report(ended);
  ended.then(reportEnd, reportEnd);
  return first;
}
