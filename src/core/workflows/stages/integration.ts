import { whyNotMerged } from '../../git/merge';
import type { CheckResult, Fact, Outcome } from '../../journal/events';
import { factsOf, type RunState } from '../../journal/state';
import { redText } from '../../prompts/retries';
import { short } from '../../wording';
import type { Run } from '../run';
import type { Candidate, Trial, World } from '../world';
import { proveWhole } from './proof';

const SLOW_CHECK_MS = 2500;

export function checkOnBase(state: RunState): CheckResult | undefined {
  const { check } = state.settings;
  return factsOf(state, 'work.checked').findLast(({ of, result }) => of === 'base' && result.command === check)?.result;
}

/** Returns the project's `check`, unless it was red before the run began. */
export function usableCheck(state: RunState): string | undefined {
  return checkOnBase(state)?.green === false ? undefined : state.settings.check;
}

/** A quicker check is simply run when it is needed, since to run it ahead or to remember it would save next to nothing. */
export function isSlow({ ms }: CheckResult): boolean {
  return ms >= SLOW_CHECK_MS;
}

/** Returns the project's `check`, if it was green and slow on the base. */
export function slowCheck(state: RunState): string | undefined {
  const onBase = checkOnBase(state);
  return onBase?.green && isSlow(onBase) ? onBase.command : undefined;
}

/** Lists what must be green for the run's branch to move: `check`, or else the `verify` of the merged tasks. */
export function standingCommands(state: RunState, except?: string): string[] {
  const check = usableCheck(state);
  if (check) return [check];
  const merged = state.tasks.filter(({ id, status, reverted }) => status === 'done' && !reverted && id !== except);
  return [...new Set(merged.flatMap(({ planned }) => (planned.verify && !planned.readonly ? [planned.verify] : [])))];
}

export function checkFacts(subject: string, round: number, of: 'work' | 'merge', result?: CheckResult): Fact[] {
  if (!result) return [];
  const flaky: Fact = { kind: 'remark.made', subject, text: `flaky: \`${result.command}\` failed, then passed` };
  return [{ kind: 'work.checked', subject, round, of, result }, ...(result.flaky ? [flaky] : [])];
}

/** Tries a change to the run's branch, and moves the branch if `accepts` says so. Returns the trial either way. */
export async function changeBranch(
  run: Run,
  attempt: (world: World) => Promise<Trial>,
  accepts: (trial: Trial) => boolean = ({ check }) => check?.green !== false,
): Promise<Trial> {
  for (let tries = 1; ; tries++) {
    const trial = await run.step(`trial-${tries}`, attempt);
    if (trial.merged.length === 0 || !accepts(trial)) return trial;
    if (await run.step(`move-${tries}`, ({ branch }) => branch.move(trial))) return trial;
  }
}

export function mergedFacts({ merged }: Trial): Fact[] {
  return merged.filter(({ before, after }) => before !== after).map((merge) => ({ kind: 'work.merged', ...merge }));
}

/**
 * Merges the commits of a unit, solo, squad or legion, and runs `check` on the result. The branch takes a red
 * result too, so that a person can look at it and ask for changes. Returns what went wrong, if anything did.
 */
export async function integrate(run: Run, commits: Omit<Candidate, 'verify'>[]): Promise<Outcome | undefined> {
  const candidates = commits.map((commit) => ({ ...commit, verify: [] }));
  const trial = await changeBranch(
    run,
    ({ branch, state }) => branch.tryMerges(candidates, state.settings.check ? [state.settings.check] : []),
    () => true,
  );
  const range = { base: trial.merged[0]?.before ?? trial.head, head: trial.head };
  const proofs = await proveWhole(run.nested('proof'), range, trial.check);
  run.record('merged', ...mergedFacts(trial), ...checkFacts('', 0, 'merge', trial.check), ...proofs);

  const problems = trial.refused.map((refusal) => {
    const head = short(commits.find(({ subject }) => subject === refusal.subject)?.head ?? '');
    return `The work of ${refusal.subject || 'the agent'}, kept as commit ${head}, was not merged: ${whyNotMerged(refusal)}`;
  });
  const { check } = trial;
  const { base } = run.spec;
  if (check && !check.green && base) {
    const before = await run.step('base', ({ worktrees }) => worktrees.check(base, [check.command]));
    if (before) run.record('base-checked', { kind: 'work.checked', subject: '', round: 0, of: 'base', result: before });
    problems.push(
      `The check is red${before?.green === false ? ', and was already red before the run' : ''}: ${redText({ ...check, mend: before?.mend })}`,
    );
  }
  return problems.length > 0 ? { ok: false, message: problems.join('\n'), red: trial.refused.length === 0 } : undefined;
}

export function testedText(run: Run): string {
  return run.settings.check ? 'the check is green' : 'untested, since no check is set';
}

/** Returns the result of a command that is known to pass in `ms`, and that has not been run for it. */
export function takenAsGreen(command: string, commit: string, ms: number): CheckResult {
  return { command, commit, green: true, flaky: false, timedOut: false, exitCode: 0, output: '', ms };
}
