import { basename } from 'node:path';
import { checkoutGit, currentBranch } from '../git/checkout';
import { withLandings } from '../git/landed';
import type { RunSpec } from '../journal/events';
import { listRuns } from '../journal/runs';
import type { RunState, Task } from '../journal/state';
import { pathWithin } from '../path-within';
import type { PlanTask } from '../plans/plan';
import { withTicked, wordingOf } from '../plans/ticks';
import { InputError } from '../problem';
import type { Project } from '../project';
import { count, oneLine } from '../wording';
import type { GivenPlan } from './given-plan';
import type { Host } from './host';

type Work = Pick<RunSpec, 'assignment' | 'plan'>;

/**
 * Ticks the tasks of a person's plan that an earlier run has landed on the current branch, and says so. Only the run's
 * copy of the plan changes, so the person can untick a task when they approve it. Returns what changes in the spec.
 */
export async function withoutLanded(
  project: Project,
  { assignment, plan: given }: Work,
  host: Host,
): Promise<Partial<Work>> {
  if (!given) return {};
  const done = landedAmong(given.plan.tasks, await earlierRuns(project, given, host));
  if (done.length === 0) return {};
  const { text, plan } = withTicked(given.text, given.plan, done);
  if (plan.tasks.length === 0) {
    throw new InputError(
      `Every task of ${basename(given.file)} has landed, so there is nothing to run. To run one again, change its text.`,
    );
  }
  const ids = (tasks: PlanTask[]): string => oneLine(tasks.map(({ id }) => id).join(', '), 200);
  host.notify(
    `Left out, since an earlier run has landed ${done.length === 1 ? 'it' : 'them'}: ${ids(done)}. ` +
      `That leaves ${count(plan.tasks.length, 'task')}: ${ids(plan.tasks)}.`,
  );
  return {
    assignment: { ...assignment, text: assignment.text.replace(given.text, () => text) },
    plan: { file: given.file, text, plan },
  };
}

/** Returns the runs of this plan, with `landed` as the current branch shows it. */
async function earlierRuns(project: Project, given: GivenPlan, host: Host): Promise<RunState[]> {
  const place = pathWithin(project.root, given.file) ?? given.file;
  const wordings = new Set(given.plan.tasks.map(wordingOf));
  const runs = listRuns(project).runs.filter(({ spec: { plan: earlier, root } }) => {
    if (!earlier || (pathWithin(root, earlier.file) ?? earlier.file) !== place) return false;
    // One file may hold one plan after another, and each may end with "Update the README".
    const { title, tasks } = earlier.plan;
    return (
      title === given.plan.title || tasks.filter((task) => wordings.has(wordingOf(task))).length > tasks.length / 2
    );
  });
  if (runs.length === 0) return [];
  const git = checkoutGit(project.root, host.env);
  const target = await currentBranch(git);
  return withLandings(
    git,
    runs.map((run) => ({ ...run, spec: { ...run.spec, target: target ?? run.spec.target } })),
  );
}

/** Each landed task stands for one task with its wording: the one with its id, or else the first. */
function landedAmong(tasks: PlanTask[], runs: RunState[]): PlanTask[] {
  const worded = tasks.map((task) => ({ task, wording: wordingOf(task) }));
  const done = new Set<PlanTask>();
  for (const run of runs) {
    for (const { id, planned } of landedTasksOf(run)) {
      // The person may have edited the task when they approved it, which leaves their own file as it was.
      const asGiven = run.spec.plan?.plan.tasks.find((task) => task.id === id && task.goal === planned.goal);
      const wordings = [planned, asGiven ?? planned].map(wordingOf);
      const same = worded.filter(({ task, wording }) => wordings.includes(wording) && !done.has(task));
      const found = same.find(({ task }) => task.id === id) ?? same[0];
      if (found) done.add(found.task);
    }
  }
  // A read-only task leaves only a report, so it runs again for a task that needs it.
  const needed = new Set(tasks.filter((task) => !done.has(task)).flatMap(({ depends }) => depends));
  return tasks.filter((task) => done.has(task) && !(task.readonly && needed.has(task.id)));
}

function landedTasksOf(run: RunState): Task[] {
  const { landed, head, history } = run;
  if (!landed || landed.form === 'pr') return [];
  // A run may land in part, and finish more tasks after that.
  const until = landed.head === head ? history.length : history.findLastIndex(({ kind }) => kind === 'run.landed');
  const ids = new Set(history.slice(0, until).flatMap((fact) => (fact.kind === 'task.done' ? fact.subject : [])));
  return run.tasks.filter(({ id, status, reverted }) => status === 'done' && !reverted && ids.has(id));
}
