import type { CheckResult } from '../../journal/events';
import { factsOf, type RunState } from '../../journal/state';
import { fixerRecap, fixPrompt, resolverPrompt } from '../../prompts/building';
import { redText, rejectedPrompt } from '../../prompts/retries';
import { compose } from '../../prompts/sections';
import { inScope, type Scope } from '../../scopes/scope';
import { budgetsOf } from '../../skills/skill';
import { oneLine } from '../../wording';
import type { Run } from '../run';
import { reviewAndFix } from './fix-loop';
import { changeBranch, checkFacts, mergedFacts, standingCommands, usableCheck } from './integration';
import { mergedProofs } from './proof';
import { verify } from './verify';
import { type Blocked, releaseWorktree, takeWorktree, type Work } from './work';
import { type Writing, write } from './write';

const MAX_REPAIRS = 2;

/** The queue sends work back when it conflicts, or when it is red once merged. */
export interface SentBack {
  work: Work;
  why: string;
  conflicts?: string[];
  check?: CheckResult;
}

/** Merges what it can of a batch, and gives the rest back. The run's branch moves only to a green commit. */
export async function mergeBatch(run: Run, batch: Work[]): Promise<SentBack[]> {
  const trial = await changeBranch(run, ({ branch, state }) => {
    const merged = new Set(factsOf(state, 'work.merged').map(({ subject }) => subject));
    const justMerged = state.tasks.filter(({ id, status }) => status === 'running' && merged.has(id));
    const byVerify = usableCheck(state) === undefined;
    const candidates = batch.map(({ subject, label, head, title, verify }) => {
      return { subject, head, name: subject || label, title, verify: byVerify ? verify : [] };
    });
    const earlier = byVerify ? justMerged.flatMap(({ planned }) => planned.verify ?? []) : [];
    return branch.tryMerges(candidates, [...standingCommands(state), ...earlier]);
  });

  const { check } = trial;
  if (check?.green === false && batch.length > 1) {
    const half = Math.ceil(batch.length / 2);
    const sentBack = await mergeBatch(run.nested('first-half'), batch.slice(0, half));
    return [...sentBack, ...(await mergeBatch(run.nested('second-half'), batch.slice(half)))];
  }
  const tested = batch.filter(({ subject }) => trial.merged.some((merge) => merge.subject === subject));
  const proofs = tested.flatMap(({ proofs, head }) => mergedProofs(proofs, head));
  run.record(
    'tried',
    ...tested.flatMap(({ subject, round }) => checkFacts(subject, round, 'merge', check)),
    ...(check?.green === false ? [] : [...mergedFacts(trial), ...proofs]),
  );
  return batch.flatMap((work): SentBack[] => {
    const refusal = trial.refused.find(({ subject }) => subject === work.subject);
    if (!refusal) return check?.green === false ? [{ work, why: `once merged, ${redText(check)}`, check }] : [];
    if ('rejected' in refusal) return [{ work, why: `its merge was rejected:\n${refusal.rejected}` }];
    return [{ work, why: `it conflicts in ${refusal.conflicts.join(', ')}`, conflicts: refusal.conflicts }];
  });
}

export function outOfRepairs({ work, why }: SentBack): Blocked | undefined {
  return work.repairs < MAX_REPAIRS ? undefined : { blocked: `not merged after ${MAX_REPAIRS} repairs: ${why}` };
}

/** A repair builds on this head, and may write in these scopes. */
export interface RepairBase {
  head: string;
  scopes: Scope[];
  /** This describes the tasks that were merged since the work's base. */
  others: string[];
  /** The merge commit gets this subject. */
  message?: string;
}

export function repairBaseFor(state: RunState, work: Work): RepairBase {
  const merges = factsOf(state, 'work.merged');
  const since = merges.slice(merges.findLastIndex(({ after }) => after === work.base) + 1);
  const others = state.tasks.filter(({ id }) => id !== work.subject && since.some(({ subject }) => subject === id));
  return {
    head: state.head ?? work.base,
    scopes: [...work.scopes, ...others.map(({ planned }) => planned.scope)],
    others: others.map(({ id, planned }) => `${id}: ${planned.goal}. Accepted on: ${planned.accept.slice(0, 1000)}`),
  };
}

/** Rebuilds the work on the new head, and has it reviewed. A conflict goes to a resolver, a red result to a fixer. */
export async function repair(
  run: Run,
  { work, why, check }: SentBack,
  repairBase: RepairBase,
): Promise<Blocked | undefined> {
  const { skill } = run.spec;
  const { subject, head: ownWork } = work;
  const { head: onto, scopes } = repairBase;
  work.repairs++;
  run.record('sent-back', {
    kind: 'remark.made',
    subject,
    text: `merge repair ${work.repairs}/${MAX_REPAIRS}: ${oneLine(why, 300)}`,
  });

  const worktree = await takeWorktree(run, work, onto);
  const conflicts = await run.step('begin-merge', ({ commits }) => commits.beginMerge(worktree, onto, ownWork));
  // A conflict may lie in a file that the other side was granted.
  const outside = conflicts.filter((path) => !scopes.some((scope) => inScope(scope, path)));
  const conflicted = outside.length > 0 ? [{ writable: outside, forbidden: [] }] : [];
  const merge = { ...work, scopes: [...scopes, ...conflicted], base: onto, head: onto, reviewed: undefined, check };
  const red = `Your work is now on top of what was merged meanwhile, and ${why}`;
  const recap = fixerRecap(skill, work.brief, [...work.history, ...repairBase.others]);
  const { brief, conversation } = work;
  const call: Writing['call'] =
    conflicts.length > 0
      ? { role: 'resolver', prompt: resolverPrompt(skill, brief, conflicts, repairBase.others, merge) }
      : { role: 'fixer', prompt: fixPrompt(skill, [], red, merge, false), continues: { conversation, recap } };
  const attempt = (name: string, prompt: string): ReturnType<typeof write> =>
    write(run.nested(name), merge, {
      call: { ...call, prompt, toolBudget: budgetsOf(skill).fixing },
      message: repairBase.message ?? `Merge ${subject || work.label} into the newer head`,
      conflicts,
    });
  let written = await attempt('write', call.prompt);
  if (!('blocked' in written) && written.rejected) {
    written = await attempt('write-again', compose(call.prompt, rejectedPrompt(written.rejected)));
  }
  if ('blocked' in written || written.rejected) {
    // The work itself is safe in its own commit, and half a merge would only mislead the next attempt.
    await run.step('set-aside', ({ commits, key }) => commits.abandonMerge(key, worktree, subject, onto));
    await releaseWorktree(run, work);
    const failure = 'blocked' in written ? written : { blocked: written.rejected };
    return { ...failure, blocked: `${why}, and the repair failed: ${failure.blocked}` };
  }

  Object.assign(work, merge, {
    report:
      `${work.report ?? ''}\n\nA merge was repaired, since ${why}\n\nThe repair: ${written.report.summary}`.trim(),
  });
  run.record('rebased', { kind: 'work.rebased', subject, base: onto });
  const blocked = await reviewAndFix(run, work, await verify(run, work));
  await releaseWorktree(run, work);
  return blocked;
}

/** Merges work that no other work is queued with, and repairs it if need be. */
export async function mergeAlone(run: Run, work: Work): Promise<Blocked | undefined> {
  for (let tries = 1; ; tries++) {
    const nested = run.nested(`merge-${tries}`);
    const [sentBack] = await mergeBatch(nested, [work]);
    if (!sentBack) return undefined;
    const blocked =
      outOfRepairs(sentBack) ??
      (await repair(
        nested.nested('repair'),
        sentBack,
        await nested.read('ground', (state) => repairBaseFor(state, work)),
      ));
    if (blocked) return blocked;
  }
}
