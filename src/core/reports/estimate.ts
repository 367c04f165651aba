import { jobOfStep } from '../journal/jobs';
import { runIds, stateIfReadable } from '../journal/runs';
import type { RunState } from '../journal/state';
import type { PlanTask } from '../plans/plan';
import type { Project } from '../project';
import { attemptCount } from '../settings/attempts';
import { count, dollars } from '../wording';
import { sumOf } from './costs';

/** An estimate goes by at most this many runs, among this many of the latest. */
const RUNS_USED = 10;
const RUNS_READ = 50;

export function recentRuns(project: Project): RunState[] {
  return runIds(project)
    .slice(0, RUNS_READ)
    .flatMap((id) => stateIfReadable(project, id) ?? []);
}

/** Says what these tasks may cost, going by `earlier` runs, newest first. With none to go by, it says nothing. */
export function estimateText(run: RunState, tasks: PlanTask[], earlier: RunState[]): string | undefined {
  const usable = earlier.filter((each) => each.id !== run.id && rateOf(each) !== undefined);
  // Another skill may use other models.
  const alike = usable.filter(({ spec }) => spec.skill.name === run.spec.skill.name);
  const rates = (alike.length > 0 ? alike : usable).slice(0, RUNS_USED).flatMap((each) => rateOf(each) ?? []);
  if (rates.length === 0) return undefined;
  const attempts = attemptsAt(run, tasks);
  const costs = rates.map((rate) => rate * attempts).sort((a, b) => a - b);
  const at = (share: number): number => {
    const place = share * (costs.length - 1);
    return ((costs[Math.floor(place)] ?? 0) + (costs[Math.ceil(place)] ?? 0)) / 2;
  };
  const [low, high] = [dollars(at(0)), dollars(at(1))];
  const range = low === high ? '' : ` (${low} to ${high})`;
  const what = attempts > tasks.length ? ` for ${attempts} attempts` : '';
  return `about ${dollars(at(0.5))}${range}${what}, going by ${count(rates.length, 'earlier run')} here`;
}

function attemptsAt({ settings }: RunState, tasks: PlanTask[]): number {
  return tasks.reduce((sum, task) => sum + attemptCount(settings, task), 0);
}

/** Returns what a finished pipeline paid for each attempt at a task, with reviews and fixes and without its planning. */
function rateOf(run: RunState): number | undefined {
  const done = run.tasks.filter(({ status }) => status === 'done').map(({ planned }) => planned);
  if (run.status !== 'done' || done.length === 0) return undefined;
  const calls = run.calls.filter(
    ({ key, role }) => jobOfStep(run, key)?.job.kind === 'work' && role !== 'planner' && role !== 'plan-reviewer',
  );
  const { costUsd, unpriced } = sumOf(calls);
  return unpriced === 0 && costUsd > 0 ? costUsd / attemptsAt(run, done) : undefined;
}
