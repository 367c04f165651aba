import { whyNotMerged } from '../git/merge';
import type { Cause, CheckResult, LandingForm, Outcome } from '../journal/events';
import { branchOf } from '../journal/paths';
import { factsOf, type RunState } from '../journal/state';
import { redText } from '../prompts/retries';
import { taskSections } from '../prompts/sections';
import { ANYWHERE } from '../scopes/scope';
import { oneLine, short } from '../wording';
import type { Run } from './run';
import { changeBranch, checkFacts, standingCommands, usableCheck } from './stages/integration';
import { mergeAlone, repair } from './stages/merge-queue';
import { type Blocked, newWork, roundsSoFar } from './stages/work';

const MAX_LANDINGS = 5;

/**
 * Brings the run's branch into the branch that it started from. A refusal changes nothing of the user's. It tries again
 * if the target moved meanwhile, as it does when another run lands. The first try takes its steps from `first`.
 */
export async function land(run: Run, form: LandingForm, first = run): Promise<Outcome> {
  const tipAt = (name: string): Promise<string | undefined> =>
    run.step(name, async ({ target, branch }) => (await target.compare(run.spec.target ?? '', branch.head))?.tip);
  for (let tries = 1; ; tries++) {
    const tip = await tipAt(`before-${tries}`);
    const outcome = await landOnce(tries === 1 ? first : run.nested(`land-${tries}`), form);
    // A conflict that no one wants resolved is not asked about again.
    if (outcome.ok || outcome.cause?.kind === 'conflict' || tries === MAX_LANDINGS) return outcome;
    if (tip === (await tipAt(`after-${tries}`))) return outcome;
  }
}

async function landOnce(run: Run, form: LandingForm): Promise<Outcome> {
  const { target, snapshot, assignment } = run.spec;
  const refuse = (why: string, cause?: Cause): Outcome => ({ ok: false, message: `Not landed: ${why}`, cause });
  if (target === null) return refuse(`the run started on a detached HEAD. Merge ${branchOf(run.id)} yourself.`);
  const { own, since, standing, checked } = await run.step('look', async (world) => ({
    own: world.branch.head,
    since: world.state.landed?.form === 'edits' ? world.state.landed.head : snapshot,
    standing: await world.target.compare(target, world.branch.head),
    checked: isKnownGreen(world.state),
  }));
  if (!standing) return refuse(`the branch ${target} no longer exists.`);
  const landed = (how: LandingForm | 'edits', head: string, message: string, url?: string): Outcome => {
    run.record('landed', { kind: 'run.landed', form: how, head, url });
    return { ok: true, message };
  };
  if (standing.holdsWork) return landed('merge', own, `${target} already has the work.`);

  const mustCheck = standing.moved || !checked;
  if (since && form !== 'pr') {
    const refusal =
      (mustCheck ? await tryEdits(run, since, own) : undefined) ??
      (await run.step('edits', (world) => world.target.applyAsEdits(target, since, own)));
    if (refusal) return refuse(refusal);
    return landed('edits', own, 'Landed as uncommitted edits in your checkout, on top of the work that was included.');
  }

  // A target that has moved is merged into the run's branch and checked there first.
  const problem = mustCheck ? await catchUp(run.nested('catch-up'), target, standing.tip) : undefined;
  if (problem) return refuse(problem.blocked, problem.cause);
  const head = await run.step('head', ({ branch }) => branch.head);
  const title = oneLine(assignment.title, 72);

  if (form === 'pr') {
    const opened = await run.step('pull-request', (world) => world.target.openPullRequest(target, title));
    return 'url' in opened ? landed('pr', head, `Opened ${opened.url}`, opened.url) : refuse(opened.refusal);
  }
  const message = `${title}\n\nMuster-Run: ${run.id}\n`;
  const result =
    form === 'squash'
      ? await run.step('squash', (world) => world.target.squash(standing.tip, head, message))
      : { head };
  if (!('head' in result)) return refuse(whyNotMerged(result));
  const refusal = await run.step('advance', (world) => world.target.advance(target, standing.tip, result.head));
  if (refusal) return refuse(refusal);
  const tied = form === 'squash' ? await run.step('tie', ({ branch }) => branch.tieTo(head, result.head)) : head;
  return landed(form, tied, `Landed on ${target} as ${short(result.head)}.`);
}

/** Checks what the checkout would be with the edits. The branch stays: it must not come to hold the target's commits. */
async function tryEdits(run: Run, since: string, head: string): Promise<string | undefined> {
  const tried = await run.step('try-edits', ({ target, state }) =>
    target.tryEdits(since, head, standingCommands(state)),
  );
  return (
    tried.refusal ?? (tried.check?.green === false ? `together with your checkout, ${redText(tried.check)}` : undefined)
  );
}

function isKnownGreen(state: RunState): boolean {
  const check = usableCheck(state);
  const holds = ({ commit, green, command }: CheckResult): boolean =>
    commit === state.head && green && command === (check ?? command);
  return (
    standingCommands(state).length === 0 ||
    factsOf(state, 'work.checked').some(({ of, result }) => of === 'merge' && holds(result))
  );
}

/** Merges the target into the run's branch and checks the result. Returns what is in the way, if anything is. */
async function catchUp(run: Run, target: string, tip: string): Promise<Blocked | undefined> {
  const candidate = { subject: '', head: tip, name: `branch '${target}'`, verify: [] };
  const trial = await changeBranch(run, ({ branch, state }) => branch.tryMerges([candidate], standingCommands(state)));
  run.record('checked', ...checkFacts('', 0, 'merge', trial.check));
  const [refusal] = trial.refused;
  if (!refusal)
    return trial.check?.green === false ? { blocked: `together with ${target}, ${redText(trial.check)}` } : undefined;
  if ('rejected' in refusal) return { blocked: refusal.rejected };

  const why = `it conflicts with ${target} in ${refusal.conflicts.join(', ')}`;
  const resolve = await run.step('resolve', async ({ yes, canAsk, answer, ask }) => {
    // A run's own `--yes` covers its landing only if the run was also told to land.
    const agreed = yes || (run.spec.yes === true && run.spec.land);
    if (!answer() && (agreed || !canAsk)) return agreed;
    const choices = [
      { id: 'resolve', label: 'Have an Agent Resolve It' },
      { id: 'cancel', label: 'Do Not Land' },
    ];
    return (
      (await ask({ kind: 'conflict', subject: '', text: `The work cannot land: ${why}.`, choices })).choice ===
      'resolve'
    );
  });
  if (!resolve) return { blocked: `${why}.`, cause: { kind: 'conflict', target } };

  const { assignment: task, constraints } = run.spec;
  const { verify, round } = await run.read('terms', (state) => ({
    verify: standingCommands(state),
    round: roundsSoFar(state, ''),
  }));
  const brief = taskSections({ task, constraints });
  const work = newWork({
    subject: '',
    label: 'landing',
    title: task.title,
    brief,
    scopes: [ANYWHERE],
    verify,
    base: tip,
    head: trial.head,
    round,
  });
  const repairBase = { head: tip, scopes: work.scopes, others: [`The commits that ${target} has gained.`] };
  return (await repair(run.nested('repair'), { work, why }, repairBase)) ?? (await mergeAlone(run, work));
}
